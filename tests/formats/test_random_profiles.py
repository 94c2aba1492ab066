"""Each writer makes a random profile, spells it with its format's quirks, and says what should be read."""

import csv
import gzip
import io
import json
import re
from collections import Counter
from fractions import Fraction
from random import Random

import pytest

from cgci.errors import ProfileError
from cgci.formats.load import load
from cgci.model.result import BenchmarkResult, FunctionCosts, Result
from cgci.report.comparison import csv_files
from cgci.report.render import spreadsheet

NAMES = [
    "main", "operator+=", "(below main)", "ns::f<int, char>(a const&)", "f()::{lambda()#1}", "größe",
    "g [clone .cold]", "<[u8; 4] as T>::fmt", "-[View draw]", "'quoted", 'say "hi"', "name",
]  # fmt: skip
RULE = "-" * 80


def some_costs(random, events):
    names = random.sample(NAMES, random.randint(2, len(NAMES)))
    return {name: [random.randrange(1, 10 ** random.randint(1, 13)) for _ in events] for name in names}


def flat(costs, events):
    return {
        (name, event): cost for name, row in costs.items() for event, cost in zip(events, row, strict=True)
    }


def some_stack(random):
    return random.choices(NAMES, k=random.randint(1, 5))


def saved(random, rows):
    """As a spreadsheet might save it."""
    delimiter, separator = random.choice([",,", ";.", "; ", "\t,", ";'", ";\u00a0"])
    grouping = random.choice(["d", ",d"])
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    text.write(random.choice(["", "\ufeff"]) + random.choice(["", f"sep={delimiter}\r\n"]))
    padding = [""] * random.randint(0, 2)
    writer.writerows(random.choice([[], [["Nightly runs", *padding], []]]))
    for row in rows:
        cells = [format(int(c), grouping).replace(",", separator) if c.isdigit() else c for c in row]
        writer.writerows([cells + padding, *random.choice([[], [], [padding]])])
    return text.getvalue()


def callgrind(random):
    events = random.sample(["Ir", "Dr", "Time_(µs)", "cpu(ms)"], random.randint(1, 4))
    lines, expected, ids = ["version: 1", "creator: callgrind-3.19.0"], Counter(), {}

    def spelt(name):
        if name in ids:
            return random.choice([name, f"({ids[name]})"])
        ids[name] = 7 * len(ids) + 1
        return f"({ids[name]}) {name}"

    for _ in range(random.randint(1, 3)):
        positions = random.choice(["line", "instr line", "instr bb line"])
        random.shuffle(order := events.copy())
        lines += [f"positions: {positions}", f"events: {' '.join(order)}"]
        totals = Counter()
        for name in random.choices(NAMES, k=20):
            place = [random.choice(["12", "0x1f", "+3", "*"]) for _ in positions.split()]
            costs = [random.randint(-5, 2 ** random.randint(1, 70)) for _ in order][: random.randint(0, 4)]
            cells = [hex(cost) if random.random() < 0.2 else str(cost) for cost in costs]
            row = random.choice([" ", "\t", "  "]).join(place + cells)
            call = [f"cfn={random.choice(NAMES)}", f"calls={random.randint(0, 3)} 1 0", row]
            extra = random.choice([[], [""], ["# note"], ["fi=a.h"], ["jcnd=1/2 +1", " ".join(place)], call])
            lines += [f"fn={spelt(name)}", *extra, row]
            for event, cost in zip(order, costs, strict=False):
                expected[name, event] += cost
                totals[event] += cost
        lines.append(f"totals: {' '.join(str(totals[event]) for event in order)}")
    return random.choice(["\n", "\r\n"]).join(lines), [expected]


def annotate(random):
    events = random.sample(["Ir", "Dr", "D1mw"], random.randint(1, 3))
    costs = some_costs(random, events)
    totals = [sum(column) + 9 for column in zip(*costs.values(), strict=True)]
    percent = random.choice(["", " ( 1.25%)", "  (0.1%, 22.7%)"])
    is_new = random.random() < 0.5

    def cells(row):
        return " ".join(f"{cost:>20,}{percent}" for cost in row)

    lines = [RULE, "Invocation: cg_annotate x" if is_new else "Profiled target: x"]
    lines += [f"Events shown:  {' '.join(events)}", "Thresholds: 99", "", f"{cells(totals)}  PROGRAM TOTALS"]
    lines += ["", RULE, "Ir  file:function", RULE]
    if is_new:
        lines += [f"< {cells(totals)}  a.c:", "", RULE, "Ir  function:file", ""]
    for name, row in costs.items():
        file, place = random.choice(["a.c", "???", "/x y/b.h"]), random.choice(["", " [/lib/a.so]", " [???]"])
        if is_new:
            lines += random.choice(
                [[f"> {cells(row)}  {name}:{file}"], [f"> {cells(row)}  {name}:", f"  {cells(row)}  {file}"]]
            )
        else:
            lines.append(f"{cells(row)}  {file}:{name}{place}")
    lines += ["", RULE, "-- Auto-annotated source: a.c", RULE, f"{cells(totals)}  label: x;", ""]
    return "\n".join(lines), [flat(costs, events) | {(None, event): 9 for event in events}]


def collapsed(random):
    lines, expected = [], Counter()
    for _ in range(20):
        stack, count = some_stack(random), random.choice(["1", "12345", "0.25"])
        lines.append(f"{';'.join(stack)} {count}")
        expected[stack[-1], "samples"] += Fraction(count)
    return random.choice(["\n", "\r\n"]).join(lines), [expected]


def perf_script(random):
    lines, expected = random.choice([[], ["# ========", "# captured on: today"]]), Counter()
    task = random.choice(["bench 12", "V8 Worker 12/13 [002]", "   :-1    -1"])
    has_period, has_stacks = random.random() < 0.7, random.random() < 0.7
    for _ in range(20):
        stack = some_stack(random)
        event, period = random.choice(["cycles:ppp", "page-faults"]), random.randint(1, 10**7)
        frames = [
            f"  7f3a {name}{random.choice(['', '+0x1c'])} (/lib/a.so{random.choice(['', ' (deleted)'])})"
            for name in stack
        ]
        heading = f"{task} 136.798940: " + (f"{period:10} {event}: " if has_period else "cycles: ")
        lines += [heading, *(f"\t{frame}" for frame in frames), ""] if has_stacks else [heading + frames[0]]
        expected[stack[0], event if has_period else "samples"] += period if has_period else 1
    return "\n".join(lines) + "\n", [expected]


def perf_stat(random):
    gap, mark = random.choice([",.", ";.", ";,", ",,", "\t."])
    scopes = random.choice(
        [[[]], [["CPU0"], ["CPU1"]], [["S0-C0", "2"]], [["  1.000000001"], ["  2.000000001"]]]
    )
    variance = random.choice([[], [f"0{mark}04%"]])
    lines, expected = ["# started on Monday", ""], Counter()
    for scope in scopes:
        time, count = random.randrange(1, 10**6), random.randrange(1, 10**12)
        for value, unit, event in [
            (f"{time // 100}{mark}{time % 100:02}", "msec", "task-clock:u"),
            (str(count), "", "cpu/event=0x3c,umask=0/"),
            (random.choice(["<not counted>", "<not supported>"]), "", "cycles"),
        ]:
            lines.append(gap.join([*scope, value, unit, event, *variance, "21448", f"100{mark}00", "", ""]))
        lines.append(gap.join([*scope, "", "", "", "", f"0{mark}5", "stalled cycles per insn"]))
        expected[None, "task-clock:u"] += Fraction(time, 100)
        expected[None, "cpu/event=0x3c,umask=0/"] += count
    return "\n".join(lines), [expected]


def vtune(random):
    gap, is_tree = random.choice(",;\t"), random.random() < 0.5
    event = "CPU Time:Self" if is_tree else "CPU Time"
    lines = [
        gap.join(["Function Stack" if is_tree else "Function", "CPU Time:Total", event, "CPI Rate", "Module"])
    ]
    expected, depth = Counter(), -1
    for name in random.choices(NAMES, k=20):
        depth, time = random.randint(0, depth + 1) * is_tree, f"{random.random() * 20:.6f}"
        lines.append(
            " " * depth + gap.join(['"' + name.replace('"', '""') + '"', "99.0", time, "1.5", "a.exe"])
        )
        expected[name, event] += Fraction(time)
    return "\n".join(lines), [expected]


def run_table(random):
    runs = ["v1", "v2", "v3"][: random.randint(1, 3)]
    costs = some_costs(random, runs)
    totals = [sum(column) + 7 for column in zip(*costs.values(), strict=True)]
    text = spreadsheet.write(
        ["name", *runs], [["Total Dr", *totals], *([name, *row] for name, row in costs.items())]
    )
    rows = list(csv.reader(io.StringIO(text)))[random.randint(0, 1) :]
    expected = [
        {(name, "Dr"): row[run] for name, row in costs.items()} | {(None, "Dr"): 7}
        for run in range(len(runs))
    ]
    return saved(random, rows), expected


def some_result(random):
    events, benchmarks, expected = ["Ir", "cycles"], [], [{}, {}]
    for name in ["parse", "=print"]:
        sides = [some_costs(random, events) for _ in expected]
        functions = [
            FunctionCosts(f, "a.c", *(dict(zip(events, side.get(f, [0, 0]), strict=True)) for side in sides))
            for f in NAMES
        ]
        base, head = (
            dict(zip(events, map(sum, zip(*side.values(), strict=True)), strict=True)) for side in sides
        )
        benchmarks.append(
            BenchmarkResult(name=name, verdict="unchanged", base=base, head=head, functions=functions)
        )
        for wanted, side in zip(expected, sides, strict=True):
            wanted |= flat({f"{name}: {f}": row for f, row in side.items()}, events)
    only_head = [FunctionCosts("f", "", None, {"Ir": 5})]
    benchmarks.append(BenchmarkResult(name="new", verdict="new", head={"Ir": 5}, functions=only_head))
    return Result(benchmarks=benchmarks), expected


def result_json(random):
    result, expected = some_result(random)
    return json.dumps(json.loads(result.to_json()), indent=random.choice([None, 2])), expected


def functions_csv(random):
    result, expected = some_result(random)
    return saved(random, csv.reader(io.StringIO(csv_files.functions(result)))), expected


def summary_csv(random):
    result, _ = some_result(random)
    expected = [
        {(b.name, event): cost for b in result.benchmarks[:2] for event, cost in getattr(b, side).items()}
        for side in ("base", "head")
    ]
    return saved(random, csv.reader(io.StringIO(csv_files.summary(result)))), expected


WRITERS = [callgrind, annotate, collapsed, perf_script, perf_stat, vtune, run_table, result_json, functions_csv, summary_csv]  # fmt: skip


def by_name(profile):
    """The costs that are not zero. What is unlisted has no name."""
    costs = Counter()
    rows = [(function.name, row) for function, row in profile.self_costs.items()]
    for name, row in rows + ([(None, profile.unlisted)] if profile.unlisted else []):
        for event, cost in profile.named(row).items():
            assert type(cost) is int
            costs[name, event] += Fraction(cost, 10 ** profile.decimals.get(event, 0))
    return {key: cost for key, cost in costs.items() if cost}


@pytest.mark.parametrize("write", WRITERS)
def test_what_is_written_is_read_back(write):
    for seed in range(60):
        random = Random(seed)
        text, expected = write(random)
        data = random.choice([bytes, gzip.compress])(text.encode())
        columns = load(io.BytesIO(data), "in", detailed=random.random() < 0.5)
        wanted = [{key: cost for key, cost in run.items() if cost} for run in expected]
        assert [by_name(column.profile) for column in columns] == wanted, f"seed {seed}"


def damaged(random, data):
    for _ in range(random.randint(1, 3)):
        start = random.randint(0, len(data))
        end = start + random.choice([0, 1, 5, 80, len(data)])
        junk = [
            b"",
            b"\n",
            b"\r",
            b'"',
            b",",
            b"-",
            b" ",
            b"\xff",
            "²".encode(),
            b"9" * 5000,
            b"e99",
            data[start:end] * 2,
        ]
        data = data[:start] + random.choice(junk) + data[end:]
    return data


@pytest.mark.parametrize("write", WRITERS)
def test_damage_gives_a_profile_or_an_error_with_line_and_remedy(write):
    refused = 0
    for seed in range(200):
        random = Random(seed)
        data = write(random)[0].encode()
        data = damaged(random, gzip.compress(data, mtime=0) if seed % 10 == 0 else data)
        try:
            columns = load(io.BytesIO(data), "in", detailed=seed % 2 == 0)
        except ProfileError as error:
            assert re.match(r"in, line [1-9]\d*: ", error.problem) and error.remedy, f"seed {seed}"
            refused += 1
        else:
            for profile in filter(None, (column.profile for column in columns)):
                assert list(profile.totals()) == profile.events, f"seed {seed}"
    assert refused > 20
