#include "ranking.h"

int rank_of(int score, const std::vector<int>& scores) {
    int rank = 1;
    for (int other : scores)
        rank += other > score;
    return rank;
}
