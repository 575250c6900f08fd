// Preloaded, it makes OpenCL's devices deny what the variable OPNUM_DEVICE_LACKS names.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

extern "C" __attribute__((visibility("default"))) cl_int
clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                void* param_value, size_t* param_value_size_ret) {
  static const auto kReal = reinterpret_cast<decltype(&clGetDeviceInfo)>(
      dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetDeviceInfo"));
  const cl_int status =
      kReal(device, param_name, param_value_size, param_value, param_value_size_ret);
  const char* lacks = std::getenv("OPNUM_DEVICE_LACKS");
  if (status != CL_SUCCESS || param_value == nullptr || lacks == nullptr) return status;
  const auto denies = [&](std::string_view name, cl_device_info question) {
    return name == lacks && question == param_name;
  };
  if (denies("spirv", CL_DEVICE_IL_VERSION) || denies("float64", CL_DEVICE_DOUBLE_FP_CONFIG) ||
      denies("atomics", CL_DEVICE_EXTENSIONS))
    std::memset(param_value, 0, param_value_size);
  if (denies("division", CL_DEVICE_SINGLE_FP_CONFIG))
    *static_cast<cl_device_fp_config*>(param_value) &= ~CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  if (denies("memory", CL_DEVICE_GLOBAL_MEM_SIZE)) *static_cast<cl_ulong*>(param_value) = 64 << 20;
  return status;
}
