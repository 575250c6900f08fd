# Finds what the chosen parts need, and names every Debian or Ubuntu package that is missing.

set(missing)
macro(opnum_require found package)
  if(NOT ${found})
    list(APPEND missing ${package})
  endif()
endmacro()

find_package(OpenMP COMPONENTS CXX)
opnum_require(OpenMP_CXX_FOUND libomp-dev)

find_package(PkgConfig)
opnum_require(PKG_CONFIG_FOUND pkg-config)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(Highway IMPORTED_TARGET libhwy>=1.0.3 libhwy-contrib)
endif()
opnum_require(Highway_FOUND libhwy-dev)

# The reference versions, as archives: their BLAS calls must reach ours, whatever else a host loads.
find_library(OPNUM_LAPACK liblapack_pic.a)
opnum_require(OPNUM_LAPACK liblapack-dev)
find_library(OPNUM_BLAS NAMES libblas_pic.a blas/libblas.a)
opnum_require(OPNUM_BLAS libblas-dev)

if(PKG_CONFIG_FOUND)
  pkg_check_modules(Minizip IMPORTED_TARGET minizip)
endif()
opnum_require(Minizip_FOUND libminizip-dev)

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

if(OPNUM_BUILD_CLI)
  find_path(OPNUM_CLI11_INCLUDE CLI/CLI.hpp)
  opnum_require(OPNUM_CLI11_INCLUDE libcli11-dev)
endif()
if(OPNUM_BUILD_TESTS)
  find_package(GTest QUIET)
  opnum_require(GTest_FOUND libgtest-dev)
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
