cmake_minimum_required(VERSION 3.22)

file(STRINGS include/opnum/NativeOps.h versionLine REGEX "^#define OPNUM_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${versionLine}")
project(opnum VERSION ${version} DESCRIPTION "A native array backend" LANGUAGES C CXX)

option(OPNUM_BUILD_CLI "Build the opnum command" ON)
option(OPNUM_BUILD_TESTS "Build the tests and the accuracy tool" OFF)
option(OPNUM_BUILD_BENCHMARKS "Build the native benchmarks" OFF)
option(OPNUM_BUILD_PYTHON "Build the Python extension" OFF)
option(OPNUM_BUILD_CUDA_CHECK "Build the check of the functors on CUDA" OFF)
option(OPNUM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(OPNUM_WARNINGS_ARE_ERRORS "Stop at the first warning" OFF)

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

set(schema ${PROJECT_SOURCE_DIR}/graph/flat_graph.fbs)
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/flat_graph_generated.h
  COMMAND ${OPNUM_FLATC} --cpp -o ${generated} ${schema}
  DEPENDS ${schema})
add_library(opnum_schema INTERFACE ${generated}/flat_graph_generated.h)
target_include_directories(opnum_schema SYSTEM INTERFACE ${generated} ${OPNUM_FLATBUFFERS_INCLUDE})

file(GLOB kernels CONFIGURE_DEPENDS loops/simd/*.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS blas/*.cpp graph/*.cpp helpers/*.cpp loops/*.cpp ops/*.cpp)
list(REMOVE_ITEM sources ${kernels})
add_library(opnum SHARED ${kernels} ${sources})
add_library(opnum::opnum ALIAS opnum)
target_include_directories(opnum
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(opnum PRIVATE opnum_schema PkgConfig::Highway opnum_cblas OpenMP::OpenMP_CXX)
# nodelete: unloading would take code away from under threads that have yet to exit.
target_link_options(opnum PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:-z,nodelete LINKER:-Bsymbolic)
set_target_properties(opnum PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "${OPNUM_KERNEL_OPTIONS}")
# Code that runs once for each plan is not worth twice the time to compile.
set(planning ${sources})
list(FILTER planning INCLUDE REGEX "/(graph|graph/passes|ops/named|ops/program)/[a-z_]+\\.cpp$|/blas/(graph|graph_builder|named_ops)\\.cpp$")
list(FILTER planning EXCLUDE REGEX "/(delivery|engine|interpreter|plan|step_runner|source_file)\\.cpp$")
set_source_files_properties(${planning} PROPERTIES COMPILE_OPTIONS "${OPNUM_PLANNING_OPTIONS}")
if(NOT SKBUILD)
  set_target_properties(opnum PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  include(cmake/Install.cmake)
endif()

if(OPNUM_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(OPNUM_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(OPNUM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests_cpu)
endif()
if(OPNUM_BUILD_CUDA_CHECK)
  add_subdirectory(tests_cuda)
endif()
if(OPNUM_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
