import gzip
import io
import itertools
import subprocess
import sys

import pytest
from formats.calls import call_counts

from cgci.errors import ProfileError
from cgci.formats import limits
from cgci.formats.load import load
from cgci.model.profile import UNLABELLED
from cgci.model.result import BenchmarkResult, FunctionCosts, Result
from cgci.report.comparison import csv_files


def columns(data, **options):
    return load(io.BytesIO(data.encode() if isinstance(data, str) else data), "in", **options)


def costs(profile):
    return {function.name: row[0] for function, row in profile.self_costs.items()}


def test_stacks_count_an_edge_once():
    [column] = columns("a;b;a;b 3\na;b 1\na 2\n", detailed=True)
    profile = column.profile
    edges = {(call.site.function.name, call.callee.name): row for call, row in profile.call_costs.items()}
    assert (column.name, costs(profile), len(profile.stacks)) == ("in", {"b": 4, "a": 2}, 3)
    assert edges == {("a", "b"): [4], ("b", "a"): [3]}
    assert set(call_counts(profile).values()) == {0}


@pytest.mark.parametrize(
    "text",
    [
        "p 1 2.000001: 5 cycles:\n\t1f leaf+0x1 (/p)\n\t2f main (/p)\n\n",
        'Function Stack,CPU Time:Self\nTotal,0.0\n main,0.0\n  other,0.0\n  "leaf",0.5\n',
    ],
)
def test_stacks_are_root_first(text):
    [column] = columns(text, detailed=True)
    assert [[function.name for function in stack] for stack in column.profile.stacks] == [["main", "leaf"]]


def test_perf_stat_leaves_out_what_was_not_counted_and_its_summary():
    rows = [
        "1.000000001,2.50,msec,task-clock",
        "1.000000001,<not counted>,,cycles",
        "summary,2.50,msec,task-clock",
    ]
    [column] = columns("".join(f"{row},1,100.00,,\n" for row in rows))
    assert (column.profile.totals(), column.profile.decimals) == ({"task-clock": 25}, {"task-clock": 1})


def test_a_table_tells_zero_from_unknown_and_from_a_gap():
    whole, gap, partial = columns("name,a,b,c\nf,1,,0\ng,0,,\nh,2,,3\n")
    assert (whole.name, costs(whole.profile), whole.profile.unlisted) == ("a", {"f": 1, "h": 2}, None)
    assert (gap.name, gap.profile) == ("b", None)
    assert (costs(partial.profile), partial.profile.unlisted) == ({"f": 0, "h": 3}, [0])
    assert whole.profile.events == [UNLABELLED]


def test_a_table_without_a_header_numbers_its_columns():
    first, second = columns("Total IR,3,9\nname,3,4\n")
    assert (first.name, first.profile.totals(), first.profile.unlisted) == ("in:1", {"Ir": 3}, None)
    assert (second.name, costs(second.profile), second.profile.unlisted) == ("in:2", {"name": 4}, [5])


@pytest.mark.parametrize(
    ("text", "cost", "decimals"),
    [
        ("f,1.234", 1234, 3),
        ('f,"1,234"', 1234, 0),
        ("f;1,234\ng;0,5", 1234, 3),
        ("f;1.234\ng;1.000.000", 1234, 0),
        ("f;1 234", 1234, 0),
        ("f;1.234,50", 12345, 1),
        ('f,"12,34,567"', 1234567, 0),
        ("f, 1.234E+03", 1234, 0),
        ("f,2.5e-05", 25, 6),
    ],
)
def test_numbers(text, cost, decimals):
    [column] = columns(text)
    assert (costs(column.profile)["f"], column.profile.decimals.get(UNLABELLED, 0)) == (cost, decimals)


@pytest.mark.parametrize("write", [Result.to_json, csv_files.functions, csv_files.summary])
def test_a_benchmark_can_be_selected(write):
    def benchmark(name, base, head):
        functions = [FunctionCosts(name, "", base, head)]
        return BenchmarkResult(name=name, verdict="new", base=base, head=head, functions=functions)

    text = write(Result(benchmarks=[benchmark("a", {"Ir": 1}, {"Ir": 2}), benchmark("b", None, {"Ir": 4})]))
    assert [(c.name, costs(c.profile)) for c in columns(text, benchmark="a")] == [
        ("base", {"a": 1}),
        ("head", {"a": 2}),
    ]
    assert [c.profile and c.profile.totals() for c in columns(text, benchmark="b")] == [None, {"Ir": 4}]
    with pytest.raises(ProfileError, match="Its benchmarks are 'a', 'b'"):
        columns(text, benchmark="c")


@pytest.mark.parametrize(
    ("text", "event"),
    [
        ("Benchmark,Function,Base IR,Head IR\nb,f,3,3\nTotal,,3,3\n", "Ir"),
        ("benchmark,event,base,head\nf,Ir,3,3\nTotal,,3,3\n", "Ir"),
        ("Module,CPU Time,Function\na.exe,3,f\nTotal,3,\n", "CPU Time"),
        ("f,3\nTotal,3\n", UNLABELLED),
        ("Total\u00a0Ir,3\nf,3\n", "Ir"),
    ],
)
def test_a_row_of_sums_is_not_a_function(text, event):
    profile = columns(text)[-1].profile
    assert (costs(profile), profile.totals()) == ({"f": 3}, {event: 3})


REFUSALS = [
    ("a,name\n1,f", "line 1: `name` is not the first column"),
    ("", "line 1: the file is empty"),
    ("\n<html>\n", "line 2: '<html>' does not start any format"),
    (b"a 1\n\x7fELF\0", "line 2: this is binary data"),
    ("name,a\nf,1".encode("utf-16"), "not UTF-8"),
    ("name,a\ngröße,1".encode("cp1252"), "line 2: the text is not UTF-8"),
    (gzip.compress(b"a 1\n")[:-4], "line 1: the gzip data is damaged or cut short"),
    ('{"schema": 2}', "not a cgci result"),
    ('{"runs": []}', "no measured benchmark"),
    ("name;a\nf;1,234", "line 2: '1,234' is ambiguous"),
    ("name;a\nf;1,5\ng;1.5", "line 3: '1.5' has another decimal mark"),
    ("name,a\nf,1.23457E+11", "line 2: '1.23457E+11' has lost digits"),
    ("name,a\nf,n/a", "line 2: 'n/a' is not a number"),
    ("name,a\nf,1,234", "line 2: '234' is in a column that has no heading"),
    ('name,a\n"f,1\n', "line 2: this is not well-formed CSV"),
    ("Total Ir,1\nf,2", "line 1: the rows add up to more"),
    ("a;b 1 2\na;c 3 4\n", "two counts"),
    ("a;b 1\na;c 3\na;d\n", "line 3: 'a;d' does not end in a count"),
    ("p 1 2.000001: 5 cycles:\n\t1f lea", "line 2: the file is cut short"),
    ("5,,cycles,1,100.00,,\n" * 2, "line 2: 'cycles' was counted twice"),
    ("events: " + " ".join(f"e{n}" for n in range(limits.MAX_EVENTS + 1)), "more than 256 events"),
]


@pytest.mark.parametrize(("data", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_refusals(data, message):
    with pytest.raises(ProfileError) as raised:
        columns(data)
    assert raised.value.problem.startswith("in, line ") and message in raised.value.problem


class Endless:
    """A pipe: it cannot seek, and never ends."""

    def __init__(self, start, unit):
        self.blocks = itertools.chain([start], itertools.repeat(unit * (2**16 // len(unit) + 1)))
        self.waiting = b""

    def read(self, size):
        while len(self.waiting) < size:
            self.waiting += next(self.blocks)
        data, self.waiting = self.waiting[:size], self.waiting[size:]
        return data


@pytest.mark.parametrize(
    ("start", "unit", "message"),
    [
        (b"", b"\0", "line 1: this is binary data"),
        (b"events: A\n", b"x", "line 2: the line is longer"),
        (gzip.compress(b"events: A\n"), gzip.compress((b"#" * 999 + b"\n") * 1000), "expands more than"),
        (b'{"a": [', b"1,", "CSV or JSON file may not be over"),
        (b"name,a\n", b"f,1\n", "CSV or JSON file may not be over"),
        (b"events: A\n", b"#" * 999 + b"\n", "the input is over"),
    ],
    ids=["zeros", "line", "bomb", "json", "csv", "size"],
)
def test_endless_input_is_refused(start, unit, message, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 128 * limits.MIB)
    with pytest.raises(ProfileError, match=message):
        load(Endless(start, unit), "in")


def test_a_profile_from_a_pipe_loads_no_other_reader():
    script = (
        "import sys; from cgci.formats.load import load; load(sys.stdin.buffer, '-'); print(*sys.modules)"
    )
    modules = subprocess.check_output(
        [sys.executable, "-c", script], input=gzip.compress(b"events: A\n")
    ).split()
    assert b"cgci.formats.callgrind" in modules and not {b"pydantic", b"cgci.formats.tables"} & set(modules)
