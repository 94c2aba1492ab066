"""The programs under study, and what an edit to one looks like."""

from dataclasses import dataclass
from pathlib import Path

from comparison import Change
from languages import CPP, PYTHON, PYTHON_SCRIPT, RUST, C, Language


@dataclass(frozen=True)
class Program:
    """Each has a `main` and a `run`, and no blank line inside a function."""

    name: str
    file: str
    language: Language
    sweep: bool = False  # its cases come from sweep.py

    @property
    def source(self) -> str:
        return (Path(__file__).with_name("programs") / self.file).read_text()

    def change(self, case: "Case") -> Change:
        """Return the change from this program to the case's version of it."""
        return Change(case.name, self.file, self.language, self.source, case.source)


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    event: str | None = None  # what a planted regression raises; None if the edit is harmless


PROGRAMS = [
    Program("tokenizer", "tokenizer.c", C),
    Program("tokenizer-sweep", "tokenizer.c", C, sweep=True),
    Program("hashtable", "hashtable.c", C),
    Program("workers", "workers.c", C),
    Program("image", "image.c", C),
    Program("index", "index.cpp", CPP),
    Program("routes", "routes.rs", RUST),
    Program("weblog", "weblog.py", PYTHON),
    Program("weblog-script", "weblog.py", PYTHON_SCRIPT),
]
