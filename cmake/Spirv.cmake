# Compiles kernels to SPIR-V: clang reads them as HIP, and Khronos's translator takes LLVM's code on.
# The three programs must be of one version of LLVM.

set(OPNUM_LLVM_VERSION 19 CACHE STRING "Of the programs that make SPIR-V")
foreach(program clang++ opt llvm-spirv)
  string(MAKE_C_IDENTIFIER ${program} name)
  string(TOUPPER OPNUM_${name} variable)
  string(REGEX REPLACE "_+$" "" variable ${variable})
  find_program(${variable} ${program}-${OPNUM_LLVM_VERSION})
  if(NOT ${variable})
    message(FATAL_ERROR "There is no ${program}-${OPNUM_LLVM_VERSION}. Set ${variable}, or let "
      "scripts/test.sh opencl install it.")
  endif()
endforeach()

# Sets `result` to an object with the host's side of the sources, and their kernels as one module.
function(opnum_compile_spirv result)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/kernels)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
  string(JOIN "" includes ${includes})
  file(CONFIGURE OUTPUT ${stem}.cu CONTENT "${includes}")
  set(clang ${OPNUM_CLANG} -x hip --offload=spirv64 -nogpuinc -nogpulib -std=c++20 -ffp-contract=off
    -fno-math-errno -DNDEBUG -Wall -Wextra $<$<BOOL:${OPNUM_WARNINGS_ARE_ERRORS}>:-Werror>
    -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/opencl/kernels
    -include kernel_language.cuh -c ${stem}.cu)
  # The drivers optimise. These passes only inline and tidy, since others make code that SPIR-V lacks.
  set(tidy sroa,early-cse,instsimplify,simplifycfg)
  set(passes "function(lower-expect,${tidy}),cgscc(inline,function(${tidy},loop(loop-rotate,loop-deletion),${tidy})),globaldce")
  add_custom_command(OUTPUT ${stem}.spv.gz
    COMMAND ${clang} --cuda-device-only -O1 -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers
      -emit-llvm -o ${stem}.bc -MD -MF ${stem}.d -MT ${stem}.spv.gz
    COMMAND ${OPNUM_OPT} -discard-value-names -passes=${passes} ${stem}.bc -o ${stem}.bc
    COMMAND ${OPNUM_LLVM_SPIRV} --spirv-max-version=1.2 ${stem}.bc -o ${stem}.spv
    COMMAND gzip --best --force --keep --no-name ${stem}.spv
    DEPENDS ${stem}.cu DEPFILE ${stem}.d COMMENT "Compiling the kernels to SPIR-V"
    VERBATIM COMMAND_EXPAND_LISTS)
  # Optimised, clang takes an argument of one byte to fill its register, which a caller that GCC
  # compiled does not ensure. This side only chooses kernels, so it need not be fast.
  add_custom_command(OUTPUT ${stem}.o
    COMMAND ${clang} --cuda-host-only -O0 -fPIC -fvisibility=hidden
      -Xclang -fcuda-include-gpubinary -Xclang ${stem}.spv.gz -o ${stem}.o
    DEPENDS ${stem}.spv.gz COMMENT "Compiling the host's side of the kernels" VERBATIM COMMAND_EXPAND_LISTS)
  set(${result} ${stem}.o PARENT_SCOPE)
endfunction()
