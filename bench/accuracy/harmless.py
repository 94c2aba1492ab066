"""Edits that leave a program's work the same. Each applies to any of the programs."""

import re
from string import Template

from cases import Case, Program
from languages import PYTHON_SCRIPT, Language


class Editor:
    """Sees a source file as blocks between blank lines. Each edit returns a new file."""

    def __init__(self, language: Language, source: str) -> None:
        self.language = language
        self.source = source
        self.blocks = re.split(r"\n\n+", self.source.strip())
        starts = {at: re.match(self.language.function, block) for at, block in enumerate(self.blocks)}
        self.functions = {start[1]: at for at, start in starts.items() if start}
        self.places = list(self.functions.values())

    def comment(self, lines: int, places: list[int]) -> str:
        line = f"{self.language.comment} This remark explains nothing that the code does not."
        return self._inserted("\n".join([line] * lines), places)

    def rename(self, names: list[str], suffix: str) -> str:
        """A string is one token, so the program's data stays as it is."""
        return re.sub(r'".*?"|\w+', lambda token: token[0] + suffix * (token[0] in names), self.source)

    def reorder(self, order: list[int]) -> str:
        functions = [self.blocks[at] for at in order]
        if self.language.needs_prototypes:
            functions.insert(0, "\n".join(function.partition(" {")[0] + ";" for function in functions))
        return _joined([*self.blocks[: self.places[0]], *functions, *self.blocks[self.places[-1] + 1 :]])

    def unused_functions(self, count: int, place: int) -> str:
        template = Template(self.language.unused_function)
        return self._inserted("\n\n".join(template.substitute(n=n) for n in range(count)), [place])

    def unused_strings(self, size: int, place: int) -> str:
        """Short ones, of 16 bytes: gcc keeps long strings apart, where they would not move the program's."""
        texts = ", ".join(f'"message no {n:04}"' for n in range(size // 16))
        return self._inserted(Template(self.language.unused_strings).substitute(texts=texts), [place])

    def unused_data(self, size: int, place: int) -> str:
        return self._inserted(Template(self.language.unused_data).substitute(size=size), [place])

    def larger_frame(self, size: int, function: str) -> str:
        # Past 256 locals, Python needs an extra instruction to reach each one, which is not harmless.
        words = " = ".join(f"spare_{n}" for n in range(size // 16))
        addition = Template(self.language.larger_frame).substitute(size=size, locals=words)
        block = self.blocks[self.functions[function]]
        return self.source.replace(block, block.replace("\n", f"\n{addition}\n", 1))

    def _inserted(self, text: str, places: list[int]) -> str:
        return _joined([f"{text}\n\n{b}" if at in places else b for at, b in enumerate(self.blocks)])


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(blocks) + "\n"


def harmless_cases(program: Program) -> list[Case]:
    edit = Editor(program.language, program.source)
    places = edit.places
    top, middle = places[0], places[len(places) // 2]
    names = [name for name in edit.functions if name != "main"]
    sources = {
        "another file edited": program.source,
        "a comment": edit.comment(1, [top]),
        "a 30-line comment": edit.comment(30, [middle]),
        "a comment on each function": edit.comment(2, places),
        "a function renamed": edit.rename(names[:1], "2"),
        "every function renamed": edit.rename(names, "_under_a_longer_name"),
        "functions reversed": edit.reorder(places[::-1]),
        "functions interleaved": edit.reorder(places[1::2] + places[::2]),
    }
    # A script is compiled on every run, so for it more code really is more work.
    if program.language is not PYTHON_SCRIPT:
        sources |= {
            "an unused function": edit.unused_functions(1, middle),
            "25 unused functions": edit.unused_functions(25, top),
            "an unused string": edit.unused_strings(16, 1),
            "3000 bytes of unused strings": edit.unused_strings(3000, middle),
            "100 bytes of unused data": edit.unused_data(100, 1),
            "6000 bytes of unused data": edit.unused_data(6000, middle),
            "48 more bytes of stack in run": edit.larger_frame(48, "run"),
            "1100 more bytes of stack in main": edit.larger_frame(1100, "main"),
            "2200 more bytes of stack in run": edit.larger_frame(2200, "run"),
            "3300 more bytes of stack in main": edit.larger_frame(3300, "main"),
        }
    return [Case(name, source) for name, source in sources.items()]
