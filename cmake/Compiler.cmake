if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(OPNUM_CCACHE ccache)
if(OPNUM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With relative paths, other checkouts and pip's builds share the results.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${OPNUM_CCACHE})
endif()

# Only an explicit fma is fused, so every instruction set gives the same bits. The other two flags
# change no value: they drop errno and the exception flags, which would stop loops from vectorising.
set(options -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra)
if(OPNUM_WARNINGS_ARE_ERRORS)
  list(APPEND options -Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It takes any reference from a call with a temporary argument for one into that argument.
  list(APPEND options -Wno-dangling-reference)
endif()
if(WIN32)
  # GCC spills AVX's registers with aligned moves, but cannot align the stack for them here.
  list(APPEND options -Wa,-muse-unaligned-vector-move -Wa,-mbig-obj)
  # Windows looks for a program's libraries beside it.
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

# -O3 would unroll the kernels' fixed-length loops before it vectorises them, and do it worse.
set(OPNUM_KERNEL_OPTIONS -O2)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 fuses scalar complex products as it pairs them up, whatever -ffp-contract says.
  list(APPEND OPNUM_KERNEL_OPTIONS -ftree-loop-vectorize -fno-tree-slp-vectorize -fvect-cost-model=dynamic -Wno-psabi)
else()
  # Loops are marked as safe to vectorise, whether or not that can be done.
  list(APPEND OPNUM_KERNEL_OPTIONS -Wno-pass-failed)
endif()

set(OPNUM_PLANNING_OPTIONS -O2)

if(OPNUM_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow,fuzzer-no-link -fno-sanitize-recover=all)
  list(APPEND options -D_GLIBCXX_ASSERTIONS)
  # Python loads the runtime as a shared library, so the programs that it starts must too.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET runtime PARENT_PATH runtimeFolder)
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -shared-libasan -Wl,-rpath,${runtimeFolder}")
  # Kernels inline thousands of lane temporaries, and checking those is very slow to compile. Every
  # access to an array, and all arithmetic, is still checked.
  set(OPNUM_KERNEL_OPTIONS -g0 -fno-sanitize-address-use-after-scope -fno-sanitize=null,object-size,vptr,fuzzer-no-link)
elseif(OPNUM_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
  set(OPNUM_KERNEL_OPTIONS -g0)
elseif(OPNUM_SANITIZE)
  message(FATAL_ERROR "OPNUM_SANITIZE is '${OPNUM_SANITIZE}'; use address or thread")
endif()
if(OPNUM_SANITIZE)
  # AVX-512 takes a third of the time to compile, and is the same source.
  list(APPEND options ${sanitizers} -O1 -g1 -DOPNUM_SANITIZED -DHWY_BROKEN_TARGETS=HWY_AVX3)
  add_link_options(${sanitizers})
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")

# Each folder's share of those sources becomes one unit, so that the headers are parsed once.
function(opnum_join_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${OPNUM_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()
