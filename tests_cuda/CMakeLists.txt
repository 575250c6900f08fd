find_path(OPNUM_BOOST_INCLUDE boost/context/fiber.hpp)
find_library(OPNUM_BOOST_CONTEXT boost_context)
if(NOT OPNUM_BOOST_INCLUDE OR NOT OPNUM_BOOST_CONTEXT)
  message(FATAL_ERROR "The emulator needs Boost.Context: sudo apt-get install libboost-context-dev")
endif()

# The backend's own sources over the emulator's headers. It is never installed.
file(GLOB emulator CONFIGURE_DEPENDS emulator/*.cpp)
add_library(opnum_cuda_emulated MODULE ${emulator} ${OPNUM_CUDA_KERNELS} ${OPNUM_CUDA_SOURCES})
target_include_directories(opnum_cuda_emulated PRIVATE emulator/include ../cuda/kernels)
target_include_directories(opnum_cuda_emulated SYSTEM PRIVATE ${OPNUM_BOOST_INCLUDE})
target_link_libraries(opnum_cuda_emulated PRIVATE opnum_gpu ${OPNUM_BOOST_CONTEXT})
target_link_options(opnum_cuda_emulated PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/emulator/exports.map LINKER:--no-undefined)
set_source_files_properties(../cuda/plugin.cpp PROPERTIES COMPILE_DEFINITIONS ${OPNUM_BUILD_ID_DEFINITION})
set(itself \"${CMAKE_CURRENT_BINARY_DIR}/libopnum_cuda_emulated.so\")
set_source_files_properties(../cuda/runtime/driver.cpp PROPERTIES
  COMPILE_DEFINITIONS "OPNUM_DRIVER_LIBRARY=${itself};OPNUM_NVML_LIBRARY=${itself}")
set_source_files_properties(${OPNUM_CUDA_SOURCES} PROPERTIES COMPILE_OPTIONS -O1)
# An index beyond a shared array ends the test.
set_source_files_properties(${OPNUM_CUDA_KERNELS} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS
  "-Og;-fno-strict-aliasing;-fsanitize=bounds;-fsanitize-undefined-trap-on-error;-Wno-unknown-pragmas;-Wno-psabi")
