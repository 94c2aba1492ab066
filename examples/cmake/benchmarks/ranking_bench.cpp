#include <benchmark/benchmark.h>

#include "ranking.h"

static void rank(benchmark::State& state) {
    std::vector<int> scores(10000);
    for (std::size_t i = 0; i < scores.size(); i++)
        scores[i] = i * 7919 % 1000;
    for (auto _ : state)
        benchmark::DoNotOptimize(rank_of(500, scores));
}
BENCHMARK(rank);
