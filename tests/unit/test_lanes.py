from itertools import product

import pytest

from cgci.errors import ProfileError
from cgci.model.lanes import lane, pack, unpack

EDGES = (0, 1, -1, 2**111, -(2**111))


def test_packed_rows_add_up_column_by_column_whatever_their_signs():
    for one, other in product(product(EDGES, repeat=3), repeat=2):
        total = pack(one) + pack(other)
        expected = tuple(a + b for a, b in zip(one, other, strict=True))
        assert unpack(total, 3) == tuple(lane(total, column) for column in range(3)) == expected


def test_a_number_that_could_spill_into_the_next_lane_is_refused():
    with pytest.raises(ProfileError, match="33 digits"):
        pack([1, -(2**112)])
