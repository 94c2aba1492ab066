import io
import re
import subprocess

import pytest
from formats.calls import call_counts

from cgci.errors import ProfileError
from cgci.formats.load import load

PROGRAM = """
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
int main(void) { return fib(18) == 0; }
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("valgrind")
    (folder / "fib.c").write_text(PROGRAM)
    subprocess.run(["gcc", "-g", "-static", "fib.c", "-o", "fib"], cwd=folder, check=True)
    return folder / "fib"


def profiled(program, tool, flags):
    out = program.with_name(f"{tool}{''.join(flags)}.out")
    if not out.exists():
        command = ["valgrind", f"--tool={tool}", f"--{tool}-out-file={out}", *flags, program]
        subprocess.run(command, check=True, capture_output=True)
    return out


def read(data, **options):
    [column] = load(io.BytesIO(data), "in", **options)
    return column.profile


def hottest(profile):
    function, row = max(profile.self_costs.items(), key=lambda item: item[1])
    return function.name, row


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--cache-sim=yes --branch-sim=yes",
        "--dump-instr=yes --collect-jumps=yes --separate-callers=2",
        "--compress-strings=no --compress-pos=no --dump-instr=yes --dump-bb=yes",
        "--combine-dumps=yes --dump-every-bb=5000",
    ],
)
def test_the_parser_agrees_with_valgrinds_totals(program, flags):
    data = profiled(program, "callgrind", flags.split()).read_bytes()
    stated = [map(int, line.split()) for line in re.findall(rb"^totals:(.*)", data, re.MULTILINE)]
    brief, detailed = read(data), read(data, detailed=True)
    assert list(brief.totals().values()) == [sum(column) for column in zip(*stated, strict=True)]
    assert detailed.self_costs == brief.self_costs
    assert detailed.summed(detailed.site_costs.values()) == brief.totals()
    assert (
        sum(count for call, count in call_counts(detailed).items() if call.callee.name.startswith("fib"))
        == 8361
    )
    assert {site.line for site in detailed.site_costs if site.function.name.startswith("fib")} == {2}
    with pytest.raises(ProfileError, match=r"in, line \d+"):
        read(data[:-30])


@pytest.mark.parametrize(
    ("tool", "command", "is_whole"),
    [
        ("callgrind", "callgrind_annotate --threshold=90", False),
        ("callgrind", "callgrind_annotate --threshold=100 --tree=both --show-percs=no", True),
        ("cachegrind", "cg_annotate", False),
    ],
)
def test_a_report_agrees_with_its_profile(program, tool, command, is_whole):
    out = profiled(program, tool, [])
    text = subprocess.check_output([*command.split(), out])
    report, profile = read(text), read(out.read_bytes())
    assert report.totals() == profile.totals()
    assert hottest(report) == hottest(profile)
    assert (report.unlisted is None) == is_whole
    with pytest.raises(ProfileError, match="cut short"):
        read(text[: text.index(b"fib.c") + 3])


def test_an_inclusive_report_is_refused(program):
    text = subprocess.check_output(
        ["callgrind_annotate", "--inclusive=yes", profiled(program, "callgrind", [])]
    )
    with pytest.raises(ProfileError, match="without --inclusive=yes"):
        read(text)
