#include "gpu/gpu_backend.h"

#include <atomic>

#include "gpu/drivers/drivers.h"
#include "ops/backend/algorithm_task.h"

namespace opnum::gpu {
namespace {

// The CPU's codes are not negative. Each vendor's library counts for itself, so the type tells
// their codes apart.
int32_t nextRoutineCode(opnumDeviceType type) {
  constexpr uint32_t kTypes = 8;
  static std::atomic<uint32_t> count = 0;
  return static_cast<int32_t>(((count++ * kTypes) + type) | 0x80000000U);
}

}  // namespace

GpuBackend::GpuBackend(const Backend& host, opnumDeviceType type, int32_t index)
    : Device(host, type, index), routineCode_(nextRoutineCode(type)) {}

Memory GpuBackend::copyOf(std::span<const std::byte> host) const {
  Memory memory = scratch(std::ssize(host));
  upload(memory.get(), host.data(), std::ssize(host));
  return memory;
}

void GpuBackend::transform(const ElementwiseTask& task) const { runTransform(*this, task); }

void GpuBackend::transformEach(const ElementwiseTask& task,
                               std::span<const PerOperand<int64_t>> items, bool independent) const {
  runTransformEach(*this, task, items, independent);
}

void GpuBackend::moveSlices(const IndexedTask& task) const { runIndexed(*this, task); }
void GpuBackend::sort(const SortTask& task) const { runSort(*this, task); }
void GpuBackend::random(const RandomTask& task) const { runRandom(*this, task); }
void GpuBackend::reduce(const ReductionTask& task) const { runReduction(*this, task); }
void GpuBackend::alongAxis(const LineTask& task) const { runLines(*this, task); }

void GpuBackend::matmul(const MatmulTask& task) const {
  multiply(*this, productOf(task), task.batch.data);
}

bool GpuBackend::tryToMultiplyHalves(const MatmulTask& task) const {
  return tryToMultiply(productOf(task), task.batch.data);
}

void GpuBackend::runAlgorithm(const AlgorithmTask& task) const {
  fail(OPNUM_UNSUPPORTED, nameOf(task.call.algorithm), " has no ", kindOf(type()).title,
       " kernel; move its arrays to the CPU");
}

std::unique_ptr<Routine> GpuBackend::compile(const FusedTask& task) const {
  return compileFused(*this, task);
}

std::unique_ptr<Routine> GpuBackend::compile(const ContractionTask& task) const {
  return compileContraction(task);
}

void GpuBackend::forEachBlock(int64_t count, int /*workers*/, BlockWork work) const {
  for (int64_t block = 0; block < count; ++block) work(*this, block, 0);
}

}  // namespace opnum::gpu
