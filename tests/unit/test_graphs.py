import random

import pytest

from cgci.profiles import graphs


@pytest.mark.parametrize("seed", range(30))
def test_cycles_are_the_nodes_that_reach_each_other_and_come_callees_first(seed):
    chance = random.Random(seed)
    edges = {node: chance.sample(range(25), chance.randint(0, 2)) for node in range(20)}
    rank = {
        node: index for index, cycle in enumerate(graphs.components_callees_first(edges)) for node in cycle
    }

    def reached(start):
        return graphs.reachable(lambda node: edges.get(node, ()), [start])

    for a in edges:
        for b in reached(a):
            assert rank[b] == rank[a] if a in reached(b) else rank[b] < rank[a]
