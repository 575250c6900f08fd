# The sources of the CUDA backend, which the tests also build for their emulator.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
list(APPEND kernels ${OPNUM_GPU_KERNELS})
file(GLOB sources CONFIGURE_DEPENDS *.cpp kernels/*.cpp runtime/*.cpp)
set(OPNUM_CUDA_KERNELS ${kernels} PARENT_SCOPE)
set(OPNUM_CUDA_SOURCES ${sources} PARENT_SCOPE)
if(NOT OPNUM_BUILD_CUDA)
  return()
endif()

include(../cmake/Nvcc.cmake)
opnum_compile_cuda(objects ${kernels})
opnum_add_device_library(opnum_cuda ${sources} ${objects})
target_link_libraries(opnum_cuda PRIVATE opnum_cuda_toolkit)
