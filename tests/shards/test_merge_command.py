"""`cgci compare --shard` and `cgci merge`, on real measurements."""

import json
import re

from projects import Outcome, config, program

SUITE = {"steady": "./bench", "slower": "./bench x", "fresh": "./bench x x x"}


def measure_shard(project, text):
    out = project.root.with_name(text.replace("/", "-of-"))
    done = project.cgci("compare", "HEAD~1", "HEAD", f"--shard={text}", f"--out={out}", "--jobs=2")
    return Outcome(done.status, done.stdout, done.stderr, out)


def test_real_shards_make_one_whole_output_folder(project):
    before = config(steady=SUITE["steady"], slower=SUITE["slower"], gone="./bench x x")
    project.commit({"bench.c": program("spin(argc == 2 ? 10000 : 1000);"), "cgci.toml": before})
    after = config(top="limits.Ir = 2", **SUITE)
    project.commit(
        {"bench.c": program("spin(argc == 2 ? 20000 : 1000);"), "cgci.toml": after}, "cgci-accept: what"
    )
    shards = [measure_shard(project, f"{index}/4") for index in (1, 2, 3, 4)]
    folders = [outcome.out for outcome in shards]
    on_other_cpu = shards[1].result
    on_other_cpu["environment"]["cpu"] = "Other"
    (folders[1] / "result.json").write_text(json.dumps(on_other_cpu))
    cpu = shards[0].result["environment"]["cpu"]

    whole = project.cgci("merge", *folders[::-1], "--out", project.out, "--format=markdown")

    assert [list(outcome.verdicts) for outcome in shards] == [["steady", "gone"], ["slower"], ["fresh"], []]
    assert [outcome.status for outcome in shards] == [0, 3, 0, 0]
    assert whole.status == 3
    assert list(whole.verdicts.items()) == [
        ("steady", "unchanged"),
        ("slower", "regression"),
        ("fresh", "new"),
        ("gone", "removed"),
    ]
    assert whole.result["shard"] is None and whole.result["head"] == shards[0].result["head"]
    assert whole.stdout == whole.comment
    assert whole.comment.count("loosens") == whole.comment.count("was ignored") == 1
    assert [whole[name]["environment"]["cpu"] for name in SUITE] == [cpu, "Other", cpu]
    assert whole.result["environment"] == shards[0].result["environment"] | {"cpu": f"{cpu} | Other | {cpu}"}

    def sections(folder):
        return set(re.findall(r'data-packed="(.+?)"', (folder / "report.html").read_text()))

    def names(folder):
        return {file.name for file in folder.iterdir()}

    assert len(sections(whole.out)) == 3 and sections(whole.out) == set().union(*map(sections, folders))
    for kind in ("logs", "profiles"):
        assert names(whole.out / kind / "shard-2") == names(folders[1] / kind) != set()

    # A shard with nothing to run counts nothing, and does not call that a failure.
    assert not any((shards[3].out / "profiles").iterdir())
    assert "No benchmark was left" in shards[3].stdout and "No benchmark was left" in shards[3].comment


def test_a_bad_shard_is_wrong_usage(project):
    done = project.cgci("compare", "--shard=0/4")

    assert done.status == 2
    assert "I from 1 to N" in done.stderr
