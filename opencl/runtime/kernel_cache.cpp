#include "opencl/runtime/kernel_cache.h"

#include "opencl/runtime/features.h"
#include "opencl/runtime/registry.h"

namespace opnum::opencl {
namespace {

const char* nameOfFirst(unsigned features) {
  if ((features & kFloat64) != 0) return "float64";
  return (features & kRoundedDivision) != 0 ? "correctly rounded division and square root"
                                            : "64-bit atomics";
}

}  // namespace

const CompiledKernel& KernelCache::kernelFor(const gpu::Launch& launch) {
  const gpu::Branches::Set& taken = launch.branches.taken();
  const CompiledKernel* chosen = nullptr;
  if (launch.branches.isShared() && isBetterShared(launch.kernel, taken))
    chosen = &variant(launch.kernel, gpu::Branches::Set().set());
  // What is missing may be needed only by branches that this launch does not take.
  if (chosen == nullptr || chosen->missingFeatures != 0) chosen = &variant(launch.kernel, taken);
  if (chosen->missingFeatures != 0)
    fail(OPNUM_UNSUPPORTED, "it needs ", nameOfFirst(chosen->missingFeatures), ", which ",
         deviceName_, " lacks");
  if (launch.grid.threads > chosen->mostThreads)
    fail(OPNUM_UNSUPPORTED, "it needs work-groups of ", launch.grid.threads, ", but ", deviceName_,
         " allows ", chosen->mostThreads);
  return *chosen;
}

// A kernel with all its branches takes as long to compile as many with one, so the first few uses
// get their own.
bool KernelCache::isBetterShared(const void* kernel, const gpu::Branches::Set& branches) {
  constexpr size_t kFewVariants = 4;
  const std::scoped_lock lock(mutex_);
  const Variants& variants = kernels_[kernel];
  return variants.size() >= kFewVariants && !variants.contains(branches);
}

const CompiledKernel& KernelCache::variant(const void* kernel, const gpu::Branches::Set& branches) {
  std::unique_lock finding(mutex_);
  Entry& entry = kernels_[kernel][branches];
  finding.unlock();
  const std::scoped_lock compiling(entry.compiling);
  if (!entry.compiled) entry.compiled = compile(kernel, branches);
  return *entry.compiled;
}

CompiledKernel KernelCache::compile(const void* kernel, const gpu::Branches::Set& branches) const {
  const char* name = kernelName(kernel);
  const SpirvModule::Excerpt excerpt = kernelModule().excerpt(name, branches, hardware_.isPocl);
  CompiledKernel compiled{.missingFeatures = excerpt.features & ~hardware_.features};
  if (compiled.missingFeatures != 0) return compiled;
  const auto program = make(clReleaseProgram, "reading a kernel", [&](cl_int* status) {
    return clCreateProgramWithIL(context_, excerpt.words.data(),
                                 excerpt.words.size() * sizeof(uint32_t), status);
  });
  const char* options =
      (excerpt.features & kRoundedDivision) != 0 ? "-cl-fp32-correctly-rounded-divide-sqrt" : "";
  const cl_int built = clBuildProgram(program.get(), 1, &hardware_.id, options, nullptr, nullptr);
  if (built == CL_BUILD_PROGRAM_FAILURE) {
    fail(OPNUM_DEVICE_ERROR, deviceName_, " cannot compile ", name, ": ",
         textFrom([&](size_t size, void* value, size_t* needed) {
           return clGetProgramBuildInfo(program.get(), hardware_.id, CL_PROGRAM_BUILD_LOG, size,
                                        value, needed);
         }));
  }
  check(built, "compiling a kernel");
  compiled.kernel = make(clReleaseKernel, "finding a kernel", [&](cl_int* status) {
    return clCreateKernel(program.get(), name, status);
  });
  size_t mostThreads = 0;
  check(clGetKernelWorkGroupInfo(compiled.kernel.get(), hardware_.id, CL_KERNEL_WORK_GROUP_SIZE,
                                 sizeof(mostThreads), &mostThreads, nullptr),
        "describing a kernel");
  compiled.mostThreads = static_cast<int64_t>(mostThreads);
  return compiled;
}

}  // namespace opnum::opencl
