add_executable(opnum_benchmarks large_graphs.cpp small_calls.cpp)
target_link_libraries(opnum_benchmarks PRIVATE opnum benchmark::benchmark benchmark::benchmark_main)

find_package(Threads REQUIRED)
add_executable(opnum_latency latency.cpp)
target_include_directories(opnum_latency PRIVATE ${PROJECT_SOURCE_DIR})
target_sources(opnum_latency PRIVATE ../cli/array.cpp)
target_link_libraries(opnum_latency PRIVATE opnum Threads::Threads)

# The scoreboard builds its own copy. This one is for the linter.
add_library(opnum_machine_limits OBJECT EXCLUDE_FROM_ALL machine_limits.cpp)
target_link_libraries(opnum_machine_limits PRIVATE OpenMP::OpenMP_CXX)
