# The sources of the CUDA backend, which tests_cuda also builds for its emulator.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
file(GLOB drivers CONFIGURE_DEPENDS *.cpp drivers/*.cpp runtime/*.cpp)
set(OPNUM_CUDA_KERNELS ${kernels} PARENT_SCOPE)
set(OPNUM_CUDA_DRIVERS ${drivers} PARENT_SCOPE)

# It needs nothing from libopnum.so, so it has its own copy of these.
add_library(opnum_cuda_support STATIC
  ../helpers/array_view.cpp ../helpers/dtype.cpp ../helpers/error.cpp ../helpers/iteration_plan.cpp
  ../helpers/value.cpp ../ops/backend/fused_axes.cpp ../ops/backend/reduce_geometry.cpp)
target_include_directories(opnum_cuda_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
set_target_properties(opnum_cuda_support PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(NOT OPNUM_BUILD_CUDA)
  return()
endif()

include(../cmake/Nvcc.cmake)
opnum_compile_cuda(objects ${kernels})
add_library(opnum_cuda MODULE ${drivers} ${objects})
set_source_files_properties(plugin.cpp PROPERTIES COMPILE_DEFINITIONS ${OPNUM_BUILD_ID_DEFINITION})
target_link_libraries(opnum_cuda PRIVATE opnum_cuda_support opnum_cuda_toolkit)
target_link_options(opnum_cuda PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:--no-undefined)
set_target_properties(opnum_cuda PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  BUILD_RPATH $ORIGIN
  INSTALL_RPATH $ORIGIN
  INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
  install(TARGETS opnum_cuda DESTINATION opnum)
else()
  install(TARGETS opnum_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
