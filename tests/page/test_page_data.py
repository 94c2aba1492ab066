"""Test the numbers that the page is given."""

import random
import subprocess

import pytest
from page.page_inputs import counted, flat, make_input, page_data, sampled
from projects import program

from cgci.formats import callgrind
from cgci.model.profile import Function, ProfileRow, Site
from cgci.model.result import Cause
from cgci.model.rows import NO_ROWS
from cgci.model.source import Change, Codebase, Frame
from cgci.process import graphviz


def inclusive(data):
    return dict(zip(data["names"], data["trace"]["calls"]["inclusive"]["Ir"][-1], strict=True))


def bounded(data):
    return {data["names"][number] for number in data["trace"]["calls"]["atMost"]}


def random_stacks(seed):
    generator = random.Random(seed)
    paths = (["main", *generator.choices("abcdef", k=generator.randint(1, 6))] for _ in range(8))
    return {";".join(path): generator.randint(1, 1000) for path in paths}


def cost_under(name, stacks):
    return sum(cost for stack, cost in stacks.items() if name in stack.split(";"))


@pytest.mark.parametrize("make", [sampled, counted])
def test_inclusive_cost_counts_recursion_once(make):
    for stacks in map(random_stacks, range(100)):
        data = page_data(make_input(make(stacks)))
        assert inclusive(data) == {name: cost_under(name, stacks) for name in data["names"]}
        assert not bounded(data)
        calls = data["trace"]["calls"]
        edges = list(zip(calls["callees"], calls["costs"]["Ir"][0], strict=True))
        for number, name in enumerate(data["names"]):
            paid = sum(cost or 0 for callee, cost in edges if callee == number)
            assert paid == (0 if name == "main" else cost_under(name, stacks))


def test_without_recursion_marks_a_cycle_has_only_a_bound():
    for stacks in map(random_stacks, range(100)):
        data = page_data(make_input(counted(stacks, marks_recursion=False)))
        for name, cost in inclusive(data).items():
            assert cost_under(name, stacks) <= cost <= sum(stacks.values())
            assert cost == cost_under(name, stacks) or name in bounded(data)


def test_callgrind_agrees_on_mutual_recursion(tmp_path):
    """Told to count only inside a function, callgrind measures its inclusive cost by other means."""
    recursion = """
    void odd(int n);
    void even(int n) { spin(100); if (n) odd(n - 1); }
    void odd(int n) { spin(300); if (n) even(n - 1); }
    """
    (tmp_path / "bench.c").write_text(program("even(9); odd(4); spin(5000);", recursion))
    subprocess.run(["cc", "-g", "-o", "bench", "bench.c"], cwd=tmp_path, check=True)

    def profile(*flags):
        command = ["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=out", *flags, "./bench"]
        subprocess.run(command, cwd=tmp_path, check=True)
        return callgrind.parse([(tmp_path / "out").read_bytes().splitlines()], "out", detailed=True)

    data = page_data(make_input(profile()))
    assert "odd" not in bounded(data)
    assert inclusive(data)["odd"] == profile("--toggle-collect=odd").totals()["Ir"]


def test_a_split_off_part_is_neither_a_call_nor_counted_twice():
    data = page_data(make_input(counted({"main;f": 10, "main;f;f.part.0": 90, "main": 50})))
    assert inclusive(data) == {"main": 150, "f": 100}
    assert len(data["trace"]["calls"]["callers"]) == 1


def test_same_named_functions_that_cachegrind_joins_make_no_cycle():
    traced = counted({"start;run;other;work": 10})
    inner = Function("libc.so", "", "start")
    calls, traced.rows = traced.call_costs, NO_ROWS
    for (site, callee), costs in calls.items():
        site = site._replace(function=inner) if site.function.name == "other" else site
        traced.add_entries([ProfileRow(site, costs, inner if callee.name == "other" else callee, 1)])
    data = page_data(make_input(flat({"start": 1, "work": 10}), traced=[traced]))
    assert data["trace"]["calls"]["cycles"] == []
    assert inclusive(data)["work"] == 10 and data["names"].count("work") == 1


def test_sides_share_their_events_and_units():
    base = flat({"f": [7, 15]}, ["Dr", "ms"], decimals={"ms": 1})
    head = flat({"f": [175, 9]}, ["ms", "Ir"], decimals={"ms": 2})
    data = page_data(make_input(base, head))
    assert data["events"] == [["ms", "ms", 2]]
    assert data["self"] == {"ms": [[150], [175]]}


def change(base, head, paths):
    return Change(
        *(Codebase("", frozenset(files), lambda p, f=files: f.get(p, "")) for files in (base, head)), paths
    )


def test_only_the_change_and_its_causes_are_read():
    files = {"bench.c": "int f() {\n  g();\n}\n", ".env": "secret\n", "old.c": "int unused;\n"}
    edited = change(files, files | {".env": "other\n", "old.c": ""}, {".env": ".env", "old.c": "old.c"})
    profile = counted({"f;g": 5})

    def titles(*causes):
        source = page_data(make_input(profile, profile, change=edited, causes=list(causes)))["trace"][
            "source"
        ]
        return [listing["title"] for listing in source["listings"]]

    assert titles() == ["old.c"]
    assert titles(Cause(function="f", file="/etc/hostname", line=1, delta=1)) == ["old.c"]
    assert titles(Cause(function="f", file="bench.c", line=2, delta=1)) == ["bench.c", "old.c"]


def test_a_huge_edit_is_cut_but_keeps_its_cause():
    text = "".join(f"int v{number};\n" for number in range(3000))
    profile, cause = counted({"f;g": 5}), Cause(function="f", file="bench.c", line=2900, delta=1)
    edited = change({}, {"bench.c": text}, {"bench.c": "bench.c"})
    (listing,) = page_data(make_input(profile, profile, change=edited, causes=[cause]))["trace"]["source"][
        "listings"
    ]
    assert [listing["texts"][row] for row in listing["causes"]] == ["int v2899;"]
    assert len(listing["texts"]) + listing["leftOut"] == 3000 and listing["leftOut"] > 2000


def test_a_line_that_recurs_has_no_cost_in_calls():
    source = page_data(make_input(counted({"main;f;f;f": 5, "main": 1})))["trace"]["source"]
    assert [listing["title"] for listing in source["listings"]] == ["f · bench.c", "main · bench.c"]
    assert [listing["calls"]["Ir"] for listing in source["listings"]] == [[[0, None]], [[0, 5]]]


def test_a_line_includes_what_it_inlines():
    profile = counted({"main;f": 5, "main": 1})
    profile.add_entries(
        [ProfileRow(Site(Function("bench", "bench.c", "main"), "/usr/include/vector", 900, 64), [70])]
    )
    chain = (Frame("main", "bench.c", 2), Frame("push_back", "/usr/include/vector", 900))
    edited = change({}, {"bench.c": "int main() {\n  v.push_back(f());\n}\n"}, {"bench.c": "bench.c"})
    data = page_data(make_input(profile, profile, change=edited, frames=[{("bench", 64): chain}] * 2))
    (listing,) = data["trace"]["source"]["listings"]
    assert listing["calls"]["Ir"][1] == [0, 75, 0]


def test_graphviz_is_optional(monkeypatch, tmp_path):
    assert "<svg" in graphviz.render_svg("digraph { a }")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert graphviz.render_svg("digraph { a }") is None
