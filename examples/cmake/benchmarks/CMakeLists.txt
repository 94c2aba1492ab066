find_package(benchmark REQUIRED)

add_executable(ranking_bench ranking_bench.cpp)
target_link_libraries(ranking_bench PRIVATE ranking benchmark::benchmark_main)
