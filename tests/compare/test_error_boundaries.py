"""What goes wrong in one benchmark, or in explaining it, goes no further."""

from projects import config, program

BASE, HEAD = program("spin(500000);"), program("spin(600000);")


def test_an_argument_too_long_for_a_file_name_is_only_an_argument(project):
    word = "語" * 90
    toml = config(bench={"run": f"./bench {word} {'x' * 5000}", "env": {"WORD": word}})
    assert project.change(BASE, HEAD, toml).verdicts == {"bench": "regression"}
    # Where base has no configuration, the words are also searched for files that only head has.
    options = "--build", "cc -O2 -g -o bench bench.c", "--run", f"./bench {word}"
    assert project.compare(*options).result["verdict"] == "regression"
    assert project.cgci("log", "HEAD").status == 0


def test_a_failure_while_explaining_costs_a_note(project):
    toml = config(bench={"run": "./bench", "setup": f"rm -rf {project.out}/profiles"})
    outcome = project.change(BASE, HEAD, toml)
    assert (outcome.status, outcome["bench"]["verdict"]) == (3, "regression")
    assert outcome["bench"]["causes"] and "could not save its profiles" in outcome.comment


def test_the_folders_of_finished_benchmarks_are_removed(project, tmp_path):
    # Each run writes down how many runs' folders exist as it starts.
    count = f'ls "$(dirname "$PWD")"/*/pins | wc -l >> {tmp_path}/counts'
    project.change(BASE, BASE, config(**{f"bench{n}": {"run": "./bench", "setup": count} for n in range(10)}))
    counts = [int(line) for line in (tmp_path / "counts").read_text().split()]
    assert len(counts) == 20 and max(counts) < 12
