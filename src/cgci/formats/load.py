"""Reads a file of any format. A reader is imported only when it is needed, because start-up time counts."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import chain
from typing import BinaryIO, Protocol, cast

from cgci.formats import recognition, streams
from cgci.formats.malformed import Malformed
from cgci.model.profile import Column, Profile

_REMEDY = (
    "cgci reads Callgrind and Cachegrind files and their annotate reports, collapsed stacks, `perf script`, "
    "`perf stat -x`, VTune CSV, a CSV of names and costs, and its own result.json and CSV files."
)
_TEXT_READERS: dict[recognition.Format, str] = {
    "annotate": "cgci.formats.profilers.annotate",
    "collapsed": "cgci.formats.profilers.collapsed",
    "perf_script": "cgci.formats.profilers.perf_script",
    "perf_stat": "cgci.formats.profilers.perf_stat",
}


class _TextReader(Protocol):
    """Describes the module of a format that holds one run as lines of text."""

    REMEDY: str

    def parse(self, text: streams.NumberedLines, detailed: bool) -> Profile: ...


def load(
    stream: BinaryIO, origin: str, *, detailed: bool = False, benchmark: str | None = None
) -> list[Column]:
    """Return the runs in a file: one named `origin`, or one for each column of a table.

    `detailed` adds lines, calls and stacks, but no addresses. `benchmark` selects from cgci's own artefacts.
    """
    try:
        chunks = streams.read_chunks(stream)
        first_chunk = next(chunks, b"")
        chunks = chain([first_chunk], chunks)
        if recognition.is_json(first_chunk):
            from cgci.formats.tables import result_json

            return result_json.parse(streams.read_whole(chunks), benchmark)
        format_name, batches = _recognise(streams.line_batches(chunks))
        if format_name == "table":
            data = streams.read_whole(map(b"".join, batches))
            return _read_csv(data, origin, detailed=detailed, benchmark=benchmark)
        return [Column(origin, _read_profile(format_name, batches, origin, detailed=detailed))]
    except Malformed as error:
        raise error.located(origin, 1, _REMEDY) from None


def _recognise(batches: Iterator[list[bytes]]) -> tuple[recognition.Format, Iterator[list[bytes]]]:
    """Return a file's format, and all its lines, including those that were read to recognise it."""
    first_lines: list[bytes] = []
    for batch in batches:
        first_lines += batch
        if len(first_lines) >= recognition.LINES_NEEDED:
            break
    return recognition.recognise(first_lines[: recognition.LINES_NEEDED]), chain([first_lines], batches)


def _read_profile(
    format_name: recognition.Format, batches: Iterable[list[bytes]], origin: str, *, detailed: bool
) -> Profile:
    """Read a format that holds one run, and can be read without holding the whole file."""
    if format_name == "callgrind":
        from cgci.formats import callgrind

        return callgrind.parse(batches, origin, detailed=detailed, addresses=False)
    reader = cast(_TextReader, import_module(_TEXT_READERS[format_name]))
    text = streams.NumberedLines(chain.from_iterable(batches))
    try:
        return reader.parse(text, detailed)
    except Malformed as error:
        raise error.located(origin, text.line_number, reader.REMEDY) from None


def _read_csv(data: bytes, origin: str, *, detailed: bool, benchmark: str | None) -> list[Column]:
    """Read one of cgci's CSV files, a VTune report or a table of runs, as its header shows."""
    from cgci.formats.profilers import vtune
    from cgci.formats.tables import csv_table, result_csv, run_table

    whole_file = csv_table.read(data)
    if table := whole_file.under_header(result_csv.is_header):
        return result_csv.parse(table.without_sum_row(), benchmark)
    if table := whole_file.under_header(vtune.is_header):
        return [Column(origin, vtune.parse(table.without_sum_row(), detailed))]
    return run_table.parse(whole_file, origin)
