"""Files large enough to be shared among processes read as they do in one."""

import gzip
import random

import pytest

from cgci.errors import ProfileError, UsageError
from cgci.pipeline.diff import inputs

FUNCTIONS = 20_000


def profile(seed):
    bits = random.Random(seed).getrandbits
    body = (
        f"fn=f{n}\n{n} {bits(70)} -{bits(70)}\ncfn=g\ncalls=2 0\n+1 {bits(70)}\n" for n in range(FUNCTIONS)
    )
    return f"events: A B\nfl=a.c\n{''.join(body)}".encode()


@pytest.fixture
def files(tmp_path):
    for name, data in {"a": profile(1), "b": gzip.compress(profile(2), 1), "c": profile(3)}.items():
        (tmp_path / name).write_bytes(data)
    return [str(tmp_path / name) for name in "abc"]


def test_the_runs_are_the_same(files):
    alone, shared = (inputs.read(files, [], None, None, cores) for cores in (1, 2))
    assert shared == alone
    assert [len(column.profile.call_costs) for column in shared] == [FUNCTIONS] * 3


def test_a_workers_error_has_its_file_and_line(files, tmp_path):
    (tmp_path / "b").write_bytes(profile(2) + b"1 x\n")
    with pytest.raises(ProfileError, match=f"b, line {5 * FUNCTIONS + 3}: 'x' is not a number"):
        inputs.read(files, [], None, None, 2)


def test_a_missing_file_is_a_usage_error(files):
    with pytest.raises(UsageError, match="Cannot read nowhere"):
        inputs.read([*files, "nowhere"], [], None, None, 2)
