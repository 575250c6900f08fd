if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 90)
endif()
enable_language(CUDA)

add_executable(opnum_cuda_check functor_check.cu)
target_link_libraries(opnum_cuda_check PRIVATE opnum_test_support)
# CMake 3.25 does not know C++20 for CUDA.
set_target_properties(opnum_cuda_check PROPERTIES CUDA_STANDARD_REQUIRED OFF)
set_property(TARGET opnum_cuda_check PROPERTY CUDA_STANDARD)
target_compile_options(opnum_cuda_check PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20 --fmad=false --expt-relaxed-constexpr>)
