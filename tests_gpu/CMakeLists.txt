# The command line names their device, so scripts/test.sh runs them, and not CTest.
file(GLOB testSources CONFIGURE_DEPENDS *.cpp)
add_executable(opnum_gpu_tests ${testSources})
target_link_libraries(opnum_gpu_tests PRIVATE
  opnum_test_support opnum_gpu_support GTest::gtest nlohmann_json::nlohmann_json)
target_compile_options(opnum_gpu_tests PRIVATE -O1)
