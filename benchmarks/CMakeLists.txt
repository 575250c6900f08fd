add_executable(opnum_benchmarks small_calls.cpp)
target_link_libraries(opnum_benchmarks PRIVATE opnum benchmark::benchmark benchmark::benchmark_main)
