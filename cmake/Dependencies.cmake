# Finds what the chosen parts need, and names every Debian or Ubuntu package that is missing.

set(missing)
macro(opnum_require found package)
  if(NOT ${found})
    list(APPEND missing ${package})
  endif()
endmacro()

find_package(OpenMP COMPONENTS CXX)
opnum_require(OpenMP_CXX_FOUND libomp-dev)
find_package(Threads REQUIRED)
# Linux's archive cannot go into a shared library, so the packages carry a copy of the shared one.
if(WIN32)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libgomp.a
    OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_target_properties(OpenMP::OpenMP_CXX PROPERTIES INTERFACE_LINK_LIBRARIES "${archive};Threads::Threads")
endif()

find_path(OPNUM_HIGHWAY_INCLUDE hwy/contrib/sort/vqsort-inl.h)
opnum_require(OPNUM_HIGHWAY_INCLUDE libhwy-dev)

# There are no builds of these for MinGW to be had. docs/platforms.md says what that costs.
if(NOT WIN32)
  # The reference versions, as archives: their BLAS calls must reach ours, whatever else a host loads.
  find_library(OPNUM_LAPACK liblapack_pic.a)
  opnum_require(OPNUM_LAPACK liblapack-dev)
  find_library(OPNUM_BLAS NAMES libblas_pic.a blas/libblas.a)
  opnum_require(OPNUM_BLAS libblas-dev)
endif()

find_path(OPNUM_ZLIB_INCLUDE zlib.h)
if(OPNUM_PLATFORM)
  find_library(OPNUM_ZLIB libz.a)
else()
  find_library(OPNUM_ZLIB z)
endif()
opnum_require(OPNUM_ZLIB zlib1g-dev)

find_path(OPNUM_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h)
opnum_require(OPNUM_FLATBUFFERS_INCLUDE libflatbuffers-dev)
find_program(OPNUM_FLATC flatc)
opnum_require(OPNUM_FLATC flatbuffers-compiler)

find_path(OPNUM_PROTOZERO_INCLUDE protozero/pbf_reader.hpp)
opnum_require(OPNUM_PROTOZERO_INCLUDE libprotozero-dev)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  find_path(OPNUM_XBYAK_INCLUDE xbyak/xbyak.h)
  opnum_require(OPNUM_XBYAK_INCLUDE libxbyak-dev)
endif()

if(OPNUM_BUILD_OPENCL)
  find_package(OpenCL)
  opnum_require(OpenCL_FOUND ocl-icd-opencl-dev)
  find_path(OPNUM_SPIRV_INCLUDE spirv/unified1/spirv.hpp)
  opnum_require(OPNUM_SPIRV_INCLUDE spirv-headers)
endif()

if(OPNUM_BUILD_PYTHON)
  find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  opnum_require(Python_FOUND python3-dev)
endif()

if(OPNUM_BUILD_CLI)
  find_path(OPNUM_CLI11_INCLUDE CLI/CLI.hpp)
  opnum_require(OPNUM_CLI11_INCLUDE libcli11-dev)
endif()
if(OPNUM_BUILD_TESTS)
  if(OPNUM_PLATFORM)
    # Debian's package has the sources too, for other compilers.
    set(BUILD_GMOCK OFF CACHE BOOL "")
    add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)
  else()
    find_package(GTest QUIET)
    opnum_require(GTest_FOUND libgtest-dev)
  endif()
  find_package(nlohmann_json QUIET)
  opnum_require(nlohmann_json_FOUND nlohmann-json3-dev)
endif()
if(OPNUM_BUILD_BENCHMARKS)
  find_package(benchmark QUIET)
  opnum_require(benchmark_FOUND libbenchmark-dev)
endif()

if(missing)
  list(REMOVE_DUPLICATES missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Packages are missing. On Debian or Ubuntu:\n  sudo apt-get install ${missing}")
endif()
