"""Read a program or library with binutils. Its debug information, which is most of its size, stays unread."""

import os
import re
import tempfile
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from cgci.errors import CgciError
from cgci.model.source import Instruction
from cgci.process.commands import capture

_SECTION = re.compile(r"\] (\S+) +\w+ +([0-9a-f]{16}) ([0-9a-f]+) ([0-9a-f]+) [0-9a-f]+ +([A-Za-z]*) ")
_FUNCTION = re.compile(r"^([0-9a-f]+) ([0-9a-f]+) [TtWw] (.*)", re.MULTILINE)
_INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t(?:(?:cs|ds|data16|notrack|bnd) +)*(\S+) *(\S*)", re.MULTILINE)
_DEBUG_SECTIONS = {".debug_line", ".zdebug_line", ".gnu_debuglink"}


class Binary:
    """One that cannot be read, as when its run deleted it, has no sections, functions or instructions."""

    def __init__(self, path: str) -> None:
        self.path = path

    @cached_property
    def sections(self) -> set[str]:
        return {name for name, *_ in _SECTION.findall(self._headers)}

    @property
    def has_debug_sections(self) -> bool:
        return not self.sections.isdisjoint(_DEBUG_SECTIONS)

    @cached_property
    def functions(self) -> dict[str, list[range]]:
        """Where the functions of each name lie. A stripped library still has those that it exports."""
        table = [] if ".symtab" in self.sections else ["--dynamic"]
        listing = _ask("nm", "--defined-only", "--print-size", "--demangle", "--no-sort", *table, self.path)
        functions = defaultdict(list)
        for symbol in _FUNCTION.finditer(listing):
            start = int(symbol[1], 16)
            functions[symbol[3]].append(range(start, start + int(symbol[2], 16)))
        return dict(functions)

    def disassemble(self, span: range) -> list[Instruction]:
        """Only x86-64 is understood."""
        code = self._code(span) if "X86-64" in self._headers else b""
        if not code:
            return []
        # Given the whole file, objdump would sort all its symbols first.
        with tempfile.NamedTemporaryFile() as excerpt:
            Path(excerpt.name).write_bytes(code)
            flags = ["--target=binary", "--architecture=i386:x86-64", f"--adjust-vma={span.start}"]
            listing = _ask("objdump", "--disassemble-all", "--no-show-raw-insn", *flags, excerpt.name)
        return [Instruction(int(address, 16), *text) for address, *text in _INSTRUCTION.findall(listing)]

    @cached_property
    def _headers(self) -> str:
        return _ask("readelf", "--file-header", "--section-headers", "--wide", self.path)

    def _code(self, span: range) -> bytes:
        for _, *numbers, flags in _SECTION.findall(self._headers):
            address, offset, size = (int(number, 16) for number in numbers)
            if "X" in flags and address <= span.start < address + size:
                with suppress(OSError), Path(self.path).open("rb") as file:
                    file.seek(offset + span.start - address)
                    return file.read(len(span))
        return b""


def _ask(*argv: str) -> str:
    try:
        return capture(argv, env=os.environ | {"LC_ALL": "C"})
    except CgciError:
        return ""
