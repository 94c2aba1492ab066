"""An edit to `build`, a benchmark's settings or the harness is named, with what it alone does."""

import re

from projects import CC, config, program

SOURCE = program('spin(N * (argc + !!getenv("MORE")));', '#include "size.h"')
SIZE = "#ifndef N\n#define N {}\n#endif\n"
HARNESS = 'harness = ["size.h"]'


def note_and_effects(outcome):
    [note] = outcome.result["notes"]
    return note, {name: round(int(percent), -2) for name, percent in re.findall(r"`(\S+)` by \+(\d+)", note)}


def test_each_kind_of_edit_is_named_and_measured(project):
    benchmarks = {"a": "./bench", "b": "./bench", "c": "./bench"}
    project.commit(
        {"bench.c": SOURCE, "size.h": SIZE.format(300000), "cgci.toml": config(CC, HARNESS, **benchmarks)}
    )

    benchmarks |= {"a": "./bench 2 3", "b": {"run": "./bench", "env": {"MORE": "1"}}}
    project.commit({"cgci.toml": config(CC, HARNESS, **benchmarks)})
    note, effects = note_and_effects(project.compare())
    assert "`run` of `a` and `env` of `b`" in note and effects == {"a": 200, "b": 100}

    # The change also triples the work in the source, which is no part of the edit.
    project.commit({"size.h": SIZE.format(600000), "bench.c": SOURCE.replace("N *", "3 * N *")})
    note, effects = note_and_effects(project.compare("--benchmark=c"))
    assert "the harness (`size.h`)" in note and effects == {"c": 100}

    project.commit({"bench.c": SOURCE})
    assert "unedited" not in project.compare("--benchmark=c").stderr

    project.commit({"cgci.toml": config(f"{CC} -DN=1200000", HARNESS, **benchmarks)})
    note, effects = note_and_effects(project.compare("--shard=1/3"))
    assert "edits `build`." in note and effects == dict.fromkeys("abc", 100)
    assert not project.compare("--shard=2/3").result["notes"]


def test_an_edit_that_cannot_be_measured_is_still_named(project):
    project.commit({"bench.c": program("spin(9000);"), "cgci.toml": config("false")})
    project.commit({"cgci.toml": config()})
    outcome = project.compare()
    note, _ = note_and_effects(outcome)
    assert outcome.status == 0 and "edits `build`" in note and "By itself" not in note
