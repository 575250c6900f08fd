add_executable(opnum_benchmarks large_graphs.cpp small_calls.cpp)
target_link_libraries(opnum_benchmarks PRIVATE opnum benchmark::benchmark benchmark::benchmark_main)
