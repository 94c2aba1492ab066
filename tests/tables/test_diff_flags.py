"""cgci diff, a flag at a time."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from projects import program

from cgci.cli.main import cgci
from cgci.errors import CgciError

RUNS = {
    "one": {"alpha": 1000, "beta": 200, "same": 50, "old": 7},
    "two": {"alpha": 900, "beta": 2400, "same": 50, "fresh": 30},
    "three": {"alpha": 1100, "beta": 100, "same": 50, "fresh": 30},
}
ANNOTATED = """\
--------------------------------------------------------------------------------
Profile data file 'x' (creator: callgrind-3.19.0)
--------------------------------------------------------------------------------
Events recorded:  Ir
Events shown:     Ir

--------------------------------------------------------------------------------
Ir
--------------------------------------------------------------------------------
1,257 (100.0%)  PROGRAM TOTALS

--------------------------------------------------------------------------------
Ir              file:function
--------------------------------------------------------------------------------
1,000 (79.55%)  a.c:alpha [/x/bench]

"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, costs in RUNS.items():
        write(tmp_path / name, costs)


def write(file, costs, events="Ir D1mr"):
    file.write_text(
        f"events: {events}\n" + "".join(f"fn={name}\n1 {n} {n // 10}\n" for name, n in costs.items())
    )


def diff(arguments):
    done = CliRunner().invoke(cgci, ["diff", *arguments.split()], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def rows(arguments):
    """The table's body, by each row's name."""
    lines = diff(arguments).partition("\n\n")[0].splitlines()[2:]
    return {cells[0]: cells[1:] for cells in (re.split(r" {2,}", line) for line in lines)}


def test_a_total_comes_first_and_rows_that_never_change_are_hidden():
    assert list(rows("one two").items()) == [
        ("Total Ir", ["1,257", "+2,123", "+168.894%", "3,380"]),
        ("alpha", ["1,000", "-100", "-10.000%", "900"]),
        ("beta", ["200", "+2,200", "12.000x", "2,400"]),
        ("fresh", ["0", "+30", "new", "30"]),
        ("old", ["7", "-7", "gone", "0"]),
    ]
    assert "same" in rows("one two -a") and "same" in rows("--all one two")


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("-symbol", "old fresh beta alpha"),
        ("+first-ir", "fresh old beta alpha"),
        ("-last-ir", "alpha beta fresh old"),
        ("column1", "old fresh alpha beta"),
        ("-delta", "alpha fresh old beta"),
    ],
)
def test_sort_by(order, expected):
    assert list(rows(f"one two three --sort-by {order}"))[1:] == expected.split()


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("first", ["1,000", "-100", "+100"]),
        ("last", ["-100", "-200", "1,100"]),
        ("previous", ["1,000", "-100", "+200"]),
        ("column1", ["+100", "900", "+200"]),
    ],
)
def test_relative_to(reference, expected):
    assert rows(f"one two three --show ircountdiff --relative-to {reference}")["alpha"] == expected


def test_show_keeps_the_order_given():
    assert rows("one two --show ircount,percentagediff,ircount")["alpha"] == ["1,000", "900", "-10.000%"]
    assert rows("one two --show ircount,all") == rows("one two")


def test_colour(monkeypatch):
    assert "\x1b[" not in diff("one two") + diff("one two -c never")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[32m-100" in diff("one two --color always") and "\x1b[31m+30" in diff("one two -c always")


def test_names_that_become_equal_are_summed():
    table = rows("one two --string-replace alpha/both --string-replace beta/both --show ircount")
    assert table["both"] == ["1,200", "3,300"]


def test_filter_limit_and_event():
    assert list(rows("one two --filter ^(al|be)")) == ["Total Ir", "alpha", "beta"]
    assert list(rows("one two --limit 1")) == ["Total Ir", "beta"]
    assert list(rows("one two -n 1 --sort-by symbol")) == ["Total Ir", "alpha"]
    assert rows("one two --event D1mr --show ircount")["alpha"] == ["100", "90"]


def test_one_file_lists_its_hot_spots():
    assert list(rows("two").items())[1:3] == [("beta", ["2,400", "71.006%"]), ("alpha", ["900", "26.627%"])]


def test_a_csv_grows_run_by_run(tmp_path):
    diff("one --csv-export runs.csv --csv-names 1")
    diff("runs.csv two --csv-export runs.csv --csv-names second")
    assert (tmp_path / "runs.csv").read_text("utf-8-sig").splitlines()[:2] == [
        "name,run 1,second",
        "alpha,1000,900",
    ]
    assert rows("three runs.csv one -a") == rows("three one two one -a")


def test_an_export_remembers_its_event():
    diff("one --event D1mr --csv-export misses.csv")
    assert rows("misses.csv two") == rows("one two --event D1mr")


def test_a_function_below_a_cut_off_is_unknown_and_no_cause(tmp_path):
    (tmp_path / "text").write_text(ANNOTATED)
    assert rows("one text")["beta"] == ["200", "?", "?", "unknown"]
    assert json.loads(diff("one text --format json"))["causes"] == []
    diff("one text --csv-export runs.csv")
    assert rows("runs.csv") == rows("one text")


def test_json_has_every_row_and_event():
    document = json.loads(diff("one two --format json --names a,b"))
    assert document["runs"][1] == {"name": "b", "events": ["Ir", "D1mr"], "totals": {"Ir": 3380, "D1mr": 338}}
    assert sum(function["costs"][1] for function in document["functions"]) == 3380
    assert (document["causes"][0]["function"], document["causes"][0]["delta"]) == ("beta", 2200)


def test_a_rename_is_no_cause(tmp_path):
    write(tmp_path / "renamed", {name.replace("alpha", "omega"): cost for name, cost in RUNS["one"].items()})
    assert json.loads(diff("one renamed --format json"))["causes"] == []


def test_the_graph_is_svg_and_names_are_text(tmp_path):
    write(tmp_path / "odd", {"a<b>&\x01c": 9000})
    diff("one odd two --export-graph graph.svg --names x,<y>,z")
    texts = [element.text for element in ElementTree.parse(tmp_path / "graph.svg").iter()]
    assert {"Total Ir", "<y>", "<y>: 9,000", "z: 3,380"} <= set(texts)


def test_markdown_keeps_the_largest_changes_that_fit(tmp_path):
    write(tmp_path / "many", {f"function|{n}": n for n in range(1, 5000)})
    text = diff("one many --format markdown")
    assert len(text.encode()) < 65_000 and "`function\\|4999`" in text and "more rows are not shown" in text


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("one absent", 2, "Cannot read absent"),
        ("one two --relative-to column2", 2, "numbered from 0 to 1"),
        ("one two --event Dr", 2, "They share Ir, D1mr"),
        ("one two --csv-names a", 2, "1 name for 2 runs"),
        ("one two --export-graph graph.png", 2, "draws SVG"),
        ("one two --inclusive", 2, "no call graph"),
        ("one two --csv-export two", 2, "would overwrite the profile"),
        ("one timed", 1, "no event in common"),
    ],
)
def test_bad_input(tmp_path, arguments, status, message):
    write(tmp_path / "timed", {"alpha": 1}, "Time Memory")
    with pytest.raises(CgciError, match=message) as raised:
        diff(arguments)
    assert raised.value.exit_status == status


def test_real_profiles_give_inclusive_cost_cycles_and_the_cause(tmp_path):
    fib = '__attribute__((noipa)) int fib(int n) { free(strdup("x")); return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n'
    for side, calls in (("base", 1), ("head", 2)):
        (tmp_path / "a.c").write_text(
            program("run();", f"{fib}__attribute__((noipa)) void run(void) {{ {'fib(18); ' * calls}}}")
        )
        subprocess.run(["cc", "-O1", "-fno-builtin", "-g", "a.c", "-o", side], check=True)
        subprocess.run(
            [
                "valgrind",
                "-q",
                "--tool=callgrind",
                "--cache-sim=yes",
                f"--callgrind-out-file={side}.out",
                f"./{side}",
            ],
            check=True,
        )
    inclusive = {
        name: int(cells[0].replace(",", "")) for name, cells in rows("base.out --inclusive --all").items()
    }
    assert inclusive["Total Ir"] > inclusive["run"] > inclusive["fib"] > 0.99 * inclusive["run"]
    cause, *_ = json.loads(diff("base.out head.out --format json --event cycles"))["causes"]
    assert (cause["function"], cause["reason"].partition(",")[0]) == ("run", "calls `fib` more often (1 → 2)")
    assert "Only profiles were compared" in diff("base.out head.out")
    assert diff("base.out head.out --format html").startswith("<!doctype html>")


def test_unmarked_recursion_gives_only_a_bound(tmp_path):
    calls = [("main", "even", 30), ("even", "odd", 50), ("odd", "even", 40)]
    body = "".join(
        f"fn={caller}\n1 15\ncfn={callee}\ncalls=1 1\n1 {cost}\n" for caller, callee, cost in calls
    )
    (tmp_path / "cycle").write_text(f"events: Time\n{body}")
    assert [cells[0] for cells in rows("cycle --inclusive").values()] == ["45", "45", "≤30", "≤30"]


def test_runs_without_functions_have_totals(tmp_path):
    for name, count in (("before", 100), ("after", 200)):
        (tmp_path / name).write_text(f"{count},,instructions:u,1000,100.00,,\n")
    assert rows("before after") == {"Total instructions:u": ["100", "+100", "+100.000%", "200"]}
    write(tmp_path / "empty", {})
    assert rows("empty one")["alpha"] == ["0", "+1,000", "new", "1,000"]
    assert rows("one empty")["alpha"] == ["1,000", "-1,000", "gone", "0"]


def test_a_function_that_cost_nothing_gets_a_count_and_no_percentage(tmp_path):
    write(tmp_path / "more", RUNS["one"] | {"audit": 70})
    (cause,) = json.loads(diff("one more --format json"))["causes"]
    assert (cause["function"], cause["reason"]) == ("audit", "takes 70 more instructions")


def test_a_gap_is_no_change_and_a_table_needs_no_debug_information(tmp_path):
    (tmp_path / "runs.csv").write_text("name,a,b,c\nTotal Ir,10,,14\nsame,5,,5\nmoved,5,,9\n")
    assert list(rows("runs.csv")) == ["Total Ir", "moved"]
    assert "Why instructions moved" in diff("runs.csv") and "debug information" not in diff("runs.csv")


def test_costs_too_large_for_a_cause_are_still_tabled(tmp_path):
    (tmp_path / "huge").write_text("events: Ir\nfn=alpha\n" + f"1 {2**80 - 1}\n" * 2)
    assert rows("one huge")["alpha"][-1] == f"{2**81 - 2:,}"


def test_cycles_that_another_profiler_counted_are_explained(project):
    project.write({side: f"events: Ir cycles\nfn=f\n1 100 {n}\n" for side, n in (("a", 1000), ("b", 9000))})
    outcome = project.cgci("diff", "a", "b", "--event=cycles")
    assert outcome.status == 0 and "f does 800.0% more work" in outcome.stdout
