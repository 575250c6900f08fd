file(GLOB supportSources CONFIGURE_DEPENDS reference/*.cpp support/*.cpp)
add_library(opnum_test_support STATIC ${supportSources} ../cli/array.cpp ../cli/npy.cpp)
target_include_directories(opnum_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opnum_test_support PUBLIC opnum $<$<PLATFORM_ID:Windows>:quadmath>)

file(GLOB testSources CONFIGURE_DEPENDS *_test.cpp *_test.c)
if(NOT WIN32)
  list(APPEND testSources linux/process_test.cpp)
endif()
add_executable(opnum_tests ${testSources} call_counts.cpp)
target_compile_definitions(opnum_test_support PUBLIC OPNUM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(opnum_tests PRIVATE
  opnum_test_support GTest::gtest_main nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

add_executable(opnum_accuracy accuracy.cpp)
target_link_libraries(opnum_accuracy PRIVATE opnum_test_support OpenMP::OpenMP_CXX)

add_executable(opnum_digests digests.cpp)
target_link_libraries(opnum_digests PRIVATE opnum_test_support)

# Other builds only list them, for the linter.
if(OPNUM_SANITIZE STREQUAL address)
  add_subdirectory(fuzz)
else()
  add_subdirectory(fuzz EXCLUDE_FROM_ALL)
endif()

# Tests are not worth the time that -O3 takes to compile.
foreach(target opnum_test_support opnum_tests)
  target_compile_options(${target} PRIVATE -O1)
endforeach()

add_test(NAME core COMMAND opnum_tests --gtest_brief=1)
if(NOT OPNUM_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME accuracy COMMAND opnum_accuracy)
  # GCC builds the packages. clang's code is a tenth larger.
  set(mostBytes 12000000)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(mostBytes 13500000)
  endif()
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/check.sh ${PROJECT_BINARY_DIR} ${mostBytes})
endif()
