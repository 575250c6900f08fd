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

find_path(OPNUM_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h)
opnum_require(OPNUM_FLATBUFFERS_INCLUDE libflatbuffers-dev)
find_program(OPNUM_FLATC flatc)
opnum_require(OPNUM_FLATC flatbuffers-compiler)

# OpenBLAS's OpenMP build starts no threads of its own. Debian keeps it in a folder apart.
find_library(OPNUM_CBLAS_LIBRARY openblas PATH_SUFFIXES openblas-openmp)
find_path(OPNUM_CBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas-openmp openblas)
opnum_require(OPNUM_CBLAS_LIBRARY libopenblas-openmp-dev)
opnum_require(OPNUM_CBLAS_INCLUDE libopenblas-openmp-dev)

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

add_library(opnum_cblas INTERFACE)
target_include_directories(opnum_cblas SYSTEM INTERFACE ${OPNUM_CBLAS_INCLUDE})
target_link_libraries(opnum_cblas INTERFACE ${OPNUM_CBLAS_LIBRARY})
