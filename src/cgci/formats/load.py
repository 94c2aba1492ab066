"""Read any input. A reader is imported only when it is needed, because start-up time counts."""

from collections.abc import Iterable
from importlib import import_module
from itertools import chain
from typing import BinaryIO, Protocol, cast

from cgci.formats import recognition, source
from cgci.formats.malformed import Malformed
from cgci.model.profile import Column, Profile

_REMEDY = (
    "cgci reads Callgrind and Cachegrind files and their annotate reports, collapsed stacks, `perf script`, "
    "`perf stat -x`, VTune CSV, a CSV of names and costs, and its own result.json and CSV files."
)


class _TextReader(Protocol):
    """The module of a format that holds one run as lines of text."""

    REMEDY: str

    def parse(self, text: source.Text, detailed: bool) -> Profile: ...


def load(
    stream: BinaryIO, origin: str, *, detailed: bool = False, benchmark: str | None = None
) -> list[Column]:
    """The runs in a file: one named `origin`, or one for each column of a table.

    `detailed` adds lines, calls and stacks, but no addresses. `benchmark` selects from cgci's own artefacts.
    """
    try:
        chunks = source.chunks(stream)
        start = next(chunks, b"")
        chunks = chain([start], chunks)
        if recognition.is_json(start):
            from cgci.formats import result_json

            return result_json.parse(source.document(chunks), benchmark)
        rest, head = source.batches(chunks), list[bytes]()
        while len(head) < recognition.LINES and (batch := next(rest, None)) is not None:
            head += batch
        name, batches = recognition.recognise(head[: recognition.LINES]), chain([head], rest)
        if name == "table":
            return _read_table(source.document(map(b"".join, batches)), origin, detailed, benchmark)
        return [Column(origin, _read_run(name, batches, origin, detailed))]
    except Malformed as error:
        raise error.located(origin, 1, _REMEDY) from None


def _read_run(
    name: recognition.Format, batches: Iterable[list[bytes]], origin: str, detailed: bool
) -> Profile:
    if name == "callgrind":
        from cgci.formats import callgrind

        return callgrind.parse(batches, origin, detailed=detailed, addresses=False)
    reader = cast(_TextReader, import_module(f"cgci.formats.{name}"))
    text = source.Text(chain.from_iterable(batches))
    try:
        return reader.parse(text, detailed)
    except Malformed as error:
        raise error.located(origin, text.number, reader.REMEDY) from None


def _read_table(data: bytes, origin: str, detailed: bool, benchmark: str | None) -> list[Column]:
    from cgci.formats import result_csv, run_table, sheets, vtune

    sheet = sheets.read(data)
    if table := sheet.under(result_csv.is_header):
        return result_csv.parse(table.without_sum(), benchmark)
    if table := sheet.under(vtune.is_header):
        return [Column(origin, vtune.parse(table.without_sum(), detailed))]
    return run_table.parse(sheet, origin)
