include(../cmake/Spirv.cmake)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
opnum_compile_spirv(object ${kernels} ${OPNUM_GPU_KERNELS})

file(GLOB sources CONFIGURE_DEPENDS *.cpp runtime/*.cpp)
opnum_add_device_library(opnum_opencl ${sources} ${object})
target_include_directories(opnum_opencl SYSTEM PRIVATE ${OPNUM_SPIRV_INCLUDE})
target_link_libraries(opnum_opencl PRIVATE OpenCL::OpenCL ${OPNUM_ZLIB})
target_compile_options(opnum_opencl PRIVATE ${OPNUM_PLANNING_OPTIONS})
