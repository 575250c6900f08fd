#include "opencl/runtime/api.h"

#include <pthread.h>

#include "helpers/error.h"

namespace opnum::opencl {

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
    fail(OPNUM_OUT_OF_MEMORY, "out of memory: OpenCL failed in ", action);
  fail(OPNUM_DEVICE_ERROR, "OpenCL failed in ", action, ", with error ", status, " of CL/cl.h");
}

bool isForkedChild() {
  static bool isChild = false;
  [[maybe_unused]] static const int kOnce =
      pthread_atfork(nullptr, nullptr, [] { isChild = true; });
  return isChild;
}

void refuseForkedChild() {
  if (isForkedChild())
    fail(OPNUM_DEVICE_ERROR,
         "a process cannot use OpenCL if it was forked from one that had listed or used its "
         "devices, so spawn it instead");
}

}  // namespace opnum::opencl
