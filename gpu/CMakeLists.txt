# What the vendors' libraries share. Each compiles the kernels with its own compiler.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
set(OPNUM_GPU_KERNELS ${kernels} PARENT_SCOPE)

# They need nothing from libopnum.so, so they have their own copy of these.
add_library(opnum_gpu_support STATIC
  ../helpers/array_view.cpp ../helpers/dtype.cpp ../helpers/error.cpp ../helpers/iteration_plan.cpp
  ../helpers/value.cpp ../ops/backend/fused_axes.cpp ../ops/backend/reduce_geometry.cpp)
target_include_directories(opnum_gpu_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

file(GLOB drivers CONFIGURE_DEPENDS *.cpp drivers/*.cpp)
add_library(opnum_gpu OBJECT ${drivers})
target_link_libraries(opnum_gpu PUBLIC opnum_gpu_support)
target_compile_options(opnum_gpu PRIVATE ${OPNUM_PLANNING_OPTIONS})
set_target_properties(opnum_gpu opnum_gpu_support PROPERTIES POSITION_INDEPENDENT_CODE ON)

# A vendor's library, which libopnum.so loads from beside itself.
function(opnum_add_device_library name)
  add_library(${name} MODULE ${ARGN})
  set_source_files_properties(plugin.cpp PROPERTIES COMPILE_DEFINITIONS ${OPNUM_BUILD_ID_DEFINITION})
  target_link_libraries(${name} PRIVATE opnum_gpu)
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:--no-undefined)
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    BUILD_RPATH $ORIGIN
    INSTALL_RPATH $ORIGIN
    INSTALL_RPATH_USE_LINK_PATH ON)
  if(SKBUILD)
    install(TARGETS ${name} DESTINATION opnum)
  else()
    install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endfunction()
