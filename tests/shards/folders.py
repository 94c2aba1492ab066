"""Shards' output folders, written without measuring."""

from pathlib import Path

from cgci.model.result import BenchmarkResult, Result, Revision, Shard
from cgci.pipeline import output
from cgci.report.page import Section

BASE, HEAD = "a" * 40, "b" * 40


def write_shard(folder: Path, text: str, suite=("a", "b", "c"), verdict="unchanged", **fields) -> Path:
    """Write a valid folder for the shard `text`, such as "1/2". `fields` replace those of its result."""
    shard = Shard.parse(text).model_copy(update={"suite": list(suite)})
    names = shard.share(suite)
    benchmarks = [
        BenchmarkResult(name=name, verdict=verdict, base={"Ir": 10}, head={"Ir": 20}) for name in names
    ]
    defaults = {
        "base": Revision(commit=BASE),
        "head": Revision(commit=HEAD),
        "shard": shard,
        "benchmarks": benchmarks,
    }
    output.prepare_folder(folder)
    output.write_output(Result(**defaults | fields), folder, [Section(name, "", "AAAA") for name in names])
    return folder
