# Finds a CUDA toolkit and compiles with its nvcc. CMake's own CUDA language is not used: 3.25 knows
# neither C++20 for it, nor the layout of NVIDIA's wheels.

set(OPNUM_CUDA_ARCHITECTURES 90 CACHE STRING
  "Compute capabilities to build for, as in 80;90, or 'release'. The last is also kept as PTX")
find_program(OPNUM_NVCC NAMES $ENV{CUDACXX} nvcc PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
if(NOT OPNUM_NVCC)
  message(FATAL_ERROR "There is no nvcc. Set OPNUM_NVCC, or let scripts/test.sh cuda install one.")
endif()
execute_process(COMMAND ${OPNUM_NVCC} --version OUTPUT_VARIABLE banner)
string(REGEX MATCH "release ([0-9]+)\\.[0-9]+" release "${banner}")
set(major ${CMAKE_MATCH_1})
if(NOT major GREATER_EQUAL 12)
  message(FATAL_ERROR "opnum needs CUDA 12 or later, but ${OPNUM_NVCC} is ${release}")
endif()

file(REAL_PATH ${OPNUM_NVCC} toolkit)
cmake_path(GET toolkit PARENT_PATH toolkit)
cmake_path(GET toolkit PARENT_PATH toolkit)
file(GLOB roots ${toolkit}/targets/*)
list(APPEND roots ${toolkit})
find_path(OPNUM_CUDA_INCLUDE cuda_runtime.h HINTS ${roots} PATH_SUFFIXES include REQUIRED)
find_library(OPNUM_CUDART cudart_static HINTS ${roots} PATH_SUFFIXES lib64 lib REQUIRED)
find_library(OPNUM_CUBLAS NAMES libcublas.so.${major} HINTS ${roots} PATH_SUFFIXES lib64 lib REQUIRED)
find_package(Threads REQUIRED)
add_library(opnum_cuda_toolkit INTERFACE)
target_include_directories(opnum_cuda_toolkit SYSTEM INTERFACE ${OPNUM_CUDA_INCLUDE})
target_link_libraries(opnum_cuda_toolkit INTERFACE ${OPNUM_CUDART} ${OPNUM_CUBLAS} Threads::Threads ${CMAKE_DL_LIBS} rt)

set(architectures ${OPNUM_CUDA_ARCHITECTURES})
if(architectures STREQUAL release)
  # Machine code also runs on later GPUs of the same major number. CUDA 12.8 added the last two.
  set(architectures 75 80 90 100 120)
endif()
set(targets)
foreach(architecture IN LISTS architectures)
  list(APPEND targets -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
list(GET architectures -1 newest)
list(APPEND targets -gencode=arch=compute_${newest},code=compute_${newest})

# Sets `result` to the objects. Device functions are linked, so that each is compiled only once.
function(opnum_compile_cuda result)
  set(nvcc ${OPNUM_NVCC} ${targets} -ccbin ${CMAKE_CXX_COMPILER} -Xcompiler=-fPIC,-fvisibility=hidden
    -Xfatbin=-compress-all)
  # With nvcc's defaults for division, roots and subnormals, --fmad=false gives the CPU's bits.
  set(options -std=c++20 -rdc=true --fmad=false --expt-relaxed-constexpr -DNDEBUG -DCUB_DISABLE_CDP -Xcompiler=-Os
    -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/cuda/kernels)
  set(objects)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM name)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${nvcc} ${options} -MD -MF ${object}.d -MT ${object} -c ${source} -o ${object}
      DEPENDS ${source} DEPFILE ${object}.d COMMENT "Compiling ${name}.cu with nvcc" VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  set(linked ${CMAKE_CURRENT_BINARY_DIR}/device_link.o)
  add_custom_command(OUTPUT ${linked}
    COMMAND ${nvcc} --cudadevrt=none -dlink ${objects} -o ${linked}
    DEPENDS ${objects} COMMENT "Linking the device code" VERBATIM)
  set(${result} ${objects} ${linked} PARENT_SCOPE)
endfunction()
