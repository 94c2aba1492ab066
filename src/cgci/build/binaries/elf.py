"""Read a program or library with binutils. Its debug information, which is most of its size, stays unread."""

import os
import re
import tempfile
from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from cgci.errors import CgciError
from cgci.model.source import Instruction
from cgci.process.commands import capture

# These match a line of the output of readelf, nm and objdump, in that order.
_SECTION = re.compile(
    r"\] (?P<name>\S+) +\w+ +(?P<address>[0-9a-f]{16}) (?P<offset>[0-9a-f]+) (?P<size>[0-9a-f]+)"
    r" [0-9a-f]+ +(?P<flags>[A-Za-z]*) "
)
_FUNCTION = re.compile(r"^(?P<address>[0-9a-f]+) (?P<size>[0-9a-f]+) [TtWw] (?P<name>.*)", re.MULTILINE)
_INSTRUCTION = re.compile(
    r"^ *(?P<address>[0-9a-f]+):\t(?:(?:cs|ds|data16|notrack|bnd) +)*(?P<mnemonic>\S+) *(?P<operands>\S*)",
    re.MULTILINE,
)
_DEBUG_SECTIONS = {".debug_line", ".zdebug_line", ".gnu_debuglink"}


class Binary:
    """Reads one ELF file, each part when it is first needed.

    A file that cannot be read, as when its run deleted it, has no sections, functions or instructions.
    """

    def __init__(self, path: str) -> None:
        self.path = path

    @cached_property
    def sections(self) -> set[str]:
        """Return the names of the file's sections."""
        return {section["name"] for section in _SECTION.finditer(self._headers)}

    @property
    def has_debug_sections(self) -> bool:
        """Tell whether the file holds a table of source lines, or links to a file that does."""
        return not self.sections.isdisjoint(_DEBUG_SECTIONS)

    @property
    def is_stripped(self) -> bool:
        """Tell whether the file lacks a symbol table."""
        return ".symtab" not in self.sections

    @property
    def is_rust(self) -> bool:
        """Tell whether Rust's runtime is linked into the file."""
        return "rust_eh_personality" in self.functions or "std::rt::lang_start_internal" in self.functions

    @cached_property
    def functions(self) -> dict[str, list[range]]:
        """Map each demangled name to the addresses of every function that has that name."""
        flags = ["--defined-only", "--print-size", "--demangle", "--no-sort"]
        if self.is_stripped:
            flags.append("--dynamic")  # A stripped library still names the functions that it exports.
        functions = defaultdict(list)
        for symbol in _FUNCTION.finditer(_tool_output("nm", *flags, self.path)):
            start, size = int(symbol["address"], 16), int(symbol["size"], 16)
            functions[symbol["name"]].append(range(start, start + size))
        return dict(functions)

    def function_at(self, address: int) -> str:
        """Return the name of the function that holds an address, or an empty text."""
        starts, places = self._by_address
        span, name = places[bisect_right(starts, address) - 1] if places else (range(0), "")
        return name if address in span else ""

    @cached_property
    def _by_address(self) -> tuple[list[int], list[tuple[range, str]]]:
        places = [(span, name) for name, spans in self.functions.items() for span in spans]
        places.sort(key=lambda place: place[0].start)
        return [span.start for span, _ in places], places

    def disassemble(self, addresses: range) -> list[Instruction]:
        """Return the instructions at `addresses`, or none unless the file is for x86-64."""
        code = self.code_at(addresses)
        if not code:
            return []
        # Given the whole file, objdump would sort all its symbols first.
        with tempfile.NamedTemporaryFile() as excerpt:
            Path(excerpt.name).write_bytes(code)
            flags = ["--target=binary", "--architecture=i386:x86-64", f"--adjust-vma={addresses.start}"]
            listing = _tool_output("objdump", "--disassemble-all", "--no-show-raw-insn", *flags, excerpt.name)
        return [
            Instruction(int(address, 16), mnemonic, operands)
            for address, mnemonic, operands in _INSTRUCTION.findall(listing)
        ]

    @cached_property
    def _headers(self) -> str:
        return _tool_output("readelf", "--file-header", "--section-headers", "--wide", self.path)

    def code_at(self, addresses: range) -> bytes:
        """Return the bytes at `addresses`, or none unless they begin in x86-64 code."""
        if "X86-64" not in self._headers:
            return b""
        for section in _SECTION.finditer(self._headers):
            start, offset, size = (int(section[field], 16) for field in ("address", "offset", "size"))
            if "X" in section["flags"] and start <= addresses.start < start + size:
                with suppress(OSError), Path(self.path).open("rb") as file:
                    file.seek(offset + addresses.start - start)
                    return file.read(len(addresses))
        return b""


def _tool_output(*argv: str) -> str:
    """Return what a tool prints, untranslated, or nothing if it fails."""
    try:
        return capture(argv, env=os.environ | {"LC_ALL": "C"})
    except CgciError:
        return ""
