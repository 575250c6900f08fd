#include "opencl/runtime/hardware.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <cstdio>

#include "gpu/drivers/indexer.h"
#include "opencl/runtime/features.h"

namespace opnum::opencl {
namespace {

// 0 if the device is too old to know the question.
template <class T>
T numberOf(cl_device_id device, cl_device_info question) {
  T value{};
  return clGetDeviceInfo(device, question, sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

std::string textOf(cl_device_id device, cl_device_info question) {
  return textFrom([&](size_t size, void* value, size_t* needed) {
    return clGetDeviceInfo(device, question, size, value, needed);
  });
}

std::string whatIsLacking(const Hardware& device) {
  constexpr cl_device_fp_config kIeee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
  const std::initializer_list<std::pair<bool, std::string_view>> needs = {
      {textOf(device.id, CL_DEVICE_IL_VERSION).find("SPIR-V") != std::string::npos, "SPIR-V"},
      {numberOf<cl_device_svm_capabilities>(device.id, CL_DEVICE_SVM_CAPABILITIES) != 0,
       "shared virtual memory"},
      {device.major == 2 ||
           numberOf<cl_bool>(device.id, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT) != 0,
       "generic address space"},
      {numberOf<cl_uint>(device.id, CL_DEVICE_ADDRESS_BITS) == 64, "64-bit addresses"},
      {(numberOf<cl_device_fp_config>(device.id, CL_DEVICE_SINGLE_FP_CONFIG) & kIeee) == kIeee,
       "subnormal numbers"},
      {device.blockThreads >= gpu::kBlockThreads, "work-groups of 256"}};
  std::string lacking;
  for (const auto& [isMet, name] : needs) {
    if (!isMet) lacking += concat(lacking.empty() ? "" : ", ", name);
  }
  return lacking;
}

std::vector<Hardware> findHardware() {
  cl_uint platformCount = 0;
  const cl_int status = clGetPlatformIDs(0, nullptr, &platformCount);
  if (status != CL_PLATFORM_NOT_FOUND_KHR) check(status, "listing the platforms");
  if (status != CL_SUCCESS || platformCount == 0)
    fail(OPNUM_DEVICE_ERROR,
         "there is no OpenCL platform on this machine; install your GPU's driver, or PoCL");
  std::vector<cl_platform_id> platforms(platformCount);
  check(clGetPlatformIDs(platformCount, platforms.data(), nullptr), "listing the platforms");

  std::vector<Hardware> found;
  for (cl_platform_id platform : platforms) {
    // A platform that fails must not hide the others.
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> ids(count);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr) != CL_SUCCESS)
      continue;
    for (cl_device_id id : ids) found.emplace_back(id);
  }
  if (found.empty()) fail(OPNUM_DEVICE_ERROR, "no OpenCL platform of this machine has a device");
  std::ranges::stable_sort(found, {}, [](const Hardware& device) {
    return std::pair(!device.lacking.empty(), !device.isGpu);
  });
  return found;
}

}  // namespace

Hardware::Hardware(cl_device_id device)
    : id(device),
      name(textOf(id, CL_DEVICE_NAME)),
      isGpu((numberOf<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0),
      isPocl(textOf(id, CL_DEVICE_VERSION).find("PoCL") != std::string::npos),
      memoryBytes(numberOf<cl_long>(id, CL_DEVICE_GLOBAL_MEM_SIZE)),
      mostAllocationBytes(numberOf<cl_long>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      blockThreads(std::bit_floor(numberOf<size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE))),
      sharedBytes(numberOf<cl_long>(id, CL_DEVICE_LOCAL_MEM_SIZE)) {
  // The version stays 0 if the text is malformed.
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion,cert-err34-c)
  std::sscanf(textOf(id, CL_DEVICE_VERSION).c_str(), "OpenCL %d.%d", &major, &minor);
  if (numberOf<cl_device_fp_config>(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0) features |= kFloat64;
  if ((numberOf<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) &
       CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
    features |= kRoundedDivision;
  if (textOf(id, CL_DEVICE_EXTENSIONS).find("cl_khr_int64_extended_atomics") != std::string::npos)
    features |= kAtomics64;
  lacking = whatIsLacking(*this);
}

std::string Hardware::title(int32_t number) const {
  return concat("OpenCL device ", number, " (", name, ")");
}

const std::vector<Hardware>& allHardware() {
  refuseForkedChild();
  static const std::vector<Hardware>& found = *new std::vector(findHardware());
  return found;
}

}  // namespace opnum::opencl
