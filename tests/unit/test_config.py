import pytest

from cgci.config import Config
from cgci.errors import UsageError

BENCHMARK = '[[benchmark]]\nname = "a"\nrun = "./a"\n'


def parse(text):
    return Config.parse(text if isinstance(text, bytes) else text.encode(), "cgci.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BENCHMARK + "exit_code = 1", "benchmark 1: unknown key 'exit_code'; did you mean 'exit-code'?"),
        ("[[benchmarks]]", "did you mean 'benchmark'?"),
        ('[benchmark]\nname = "a"', "double brackets"),
        ("[limits]\nir = 2", "unknown event 'ir'; did you mean 'Ir'?"),
        ('[limits]\nIr = "2%"', "limits, Ir, percent: Input should be a valid number"),
        ("[limits]\nIr = nan", "limits, Ir, percent"),
        (BENCHMARK * 2, "2 benchmarks are named 'a'"),
        ('[[benchmark]]\nname = "a"', "benchmark 1, run: Field required"),
        (BENCHMARK + 'cwd = "../x"', "leaves the repository"),
        (BENCHMARK + 'valgrind-args = ["--tool=massif"]', "cgci sets '--tool=massif' itself"),
        (BENCHMARK + "timeout = 0", "greater than 0"),
        (BENCHMARK.encode("utf-16"), "Save it as UTF-8"),
        pytest.param("#" * 2**21, "larger than 1 MiB", id="huge"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(UsageError) as raised:
        parse(text)
    assert message in str(raised.value)


def test_a_file_saved_on_windows_reads_the_same():
    assert parse("\ufeff" + BENCHMARK.replace("\n", "\r\n")) == parse(BENCHMARK)


def test_limits_are_merged_key_by_key():
    config = parse(f"[limits]\nIr = {{floor = 50}}\ncycles = 3\nBcm = 9\n{BENCHMARK}limits = {{Bcm = false}}")
    config = config.overridden(None, [], 2.5, [])
    limits = config.limits_for(config.benchmarks[0])
    assert {metric.key: (limit.percent, limit.floor) for metric, limit in limits.items()} == {
        "Ir": (2.5, 50),
        "cycles": (3, 10_000),
    }


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ('# ü\r\nbuild =\u00a0"make"', "Replace the no-break space"),
        ("build = \u201cmake\u201d", "Replace the left double quotation mark"),
        ("build = make # ü", "Correct it"),
    ],
)
def test_a_pasted_lookalike_is_named(text, remedy):
    with pytest.raises(UsageError, match=remedy):
        Config.parse(text.encode(), "cgci.toml")
