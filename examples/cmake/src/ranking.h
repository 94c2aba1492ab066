#pragma once
#include <vector>

// One more than the number of scores that beat this one.
int rank_of(int score, const std::vector<int>& scores);
