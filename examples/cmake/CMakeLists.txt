cmake_minimum_required(VERSION 3.16)
project(ranking CXX)

option(RANKING_BUILD_BENCHMARKS "Build the benchmarks, which need Google Benchmark" OFF)

add_library(ranking src/ranking.cpp)
target_include_directories(ranking PUBLIC src)

if(RANKING_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
