"""What cgci needs to know about a source language."""

from collections.abc import Callable
from dataclasses import dataclass

from cgci.languages.outline import Outline


@dataclass(frozen=True, kw_only=True)
class Language:
    """Holds one language's rules. Each tuple of patterns holds regular expressions, of which any may match.

    A profile does not say which language a symbol is in, so every language's patterns are tried on every
    symbol and path. They must be too specific to match another language's by accident."""

    suffixes: tuple[str, ...]  # of its source files
    outline: Callable[[str], Outline]  # from a file's text
    unit_suffixes: tuple[
        str, ...
    ] = ()  # of the files that are compiled one by one, and so have private names
    telltale_patterns: tuple[str, ...] = ()  # text that shows the language when a file's suffix does not

    # Symbol names.
    decoration_patterns: tuple[str, ...] = ()  # what a compiler adds to a symbol, differently in each build
    binary_decoration_patterns: tuple[str, ...] = ()  # the same, for a program's file name
    closure_patterns: tuple[str, ...] = ()  # what a closure's short name adds to that of its function
    bare_closure_names: tuple[str, ...] = ()  # names of closures that do not mention their function
    name_as_called: Callable[[str], str] = str  # from a library function's short name to its callers' word

    # Library code.
    library_file_patterns: tuple[str, ...] = ()  # found anywhere in a source file's path
    library_name_patterns: tuple[str, ...] = ()  # matched at the start of a short name
    allocator_patterns: tuple[str, ...] = ()  # matched against the whole of a name
