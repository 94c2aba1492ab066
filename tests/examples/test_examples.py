"""Each example, as it is shipped, names the function and line of a planted regression."""

import shutil
from pathlib import Path

import cargo
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
# The benchmark, the function, its file, and the edit.
PLANTED = {
    "make": ("wrap-bench", "wrap", "src/wrap.c", "*at == ' '", '__builtin_strspn(at, " \\t")'),
    "cmake": (
        "ranking_bench/rank",
        "rank_of",
        "src/ranking.cpp",
        "other > score",
        "other / (rank % 2 + 1) > score",
    ),
    "cargo": ("checksum/adler", "adler", "src/lib.rs", "high += low", "high = (high + low) % MODULUS"),
    "python-extension": (
        "count",
        "count_vowels",
        "vowels.c",
        "text[i] | 0x20",
        "text[i] % (size % 7 + 128) | 0x20",
    ),
}


@pytest.mark.parametrize("name", sorted(folder.name for folder in EXAMPLES.iterdir()))
def test_a_planted_regression_is_traced_to_its_line(project, tmp_path_factory, name):
    benchmark, function, file, old, new = PLANTED[name]
    shutil.copytree(EXAMPLES / name, project.root, dirs_exist_ok=True)
    source = (project.root / file).read_text()
    project.commit({})
    project.commit({file: source.replace(old, new)})

    *build, env = cargo.with_criterion(tmp_path_factory) if name == "cargo" else [None]
    outcome = project.compare(*build, env=env)

    assert (outcome.status, outcome.verdicts) == (3, {benchmark: "regression"}), outcome.stderr
    cause = outcome[benchmark]["causes"][0]
    assert function in cause["function"]
    assert (cause["file"], cause["line"]) == (file, source[: source.index(old)].count("\n") + 1)


@pytest.mark.parametrize("name", ["make", "cmake", "cargo"])
def test_init_writes_the_configuration_that_is_shipped(project, name):
    shutil.copytree(EXAMPLES / name, project.root, dirs_exist_ok=True)
    project.commit({"cgci.toml": None})
    project.cgci("init", "--yes")
    assert (project.root / "cgci.toml").read_text() == (EXAMPLES / name / "cgci.toml").read_text()
