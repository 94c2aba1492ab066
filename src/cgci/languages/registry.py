"""The languages that cgci knows, and their rules taken together."""

import re
from collections.abc import Callable, Iterable

from cgci.languages import c_cpp, rust
from cgci.languages.language import Language
from cgci.languages.outline import Outline, PlainOutline

LANGUAGES = (c_cpp.LANGUAGE, rust.LANGUAGE)

SOURCE_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.suffixes)
UNIT_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.unit_suffixes)
BARE_CLOSURE_NAMES = frozenset(name for language in LANGUAGES for name in language.bare_closure_names)

# In characters. A longer file is generated, and reading it could take minutes and gigabytes.
_LONGEST_OUTLINED = 16_000_000


def combined_pattern(patterns_of: Callable[[Language], Iterable[str]], *others: str) -> re.Pattern[str]:
    """Compile a pattern that matches one kind of pattern of any language, or any of `others`."""
    patterns = [pattern for language in LANGUAGES for pattern in patterns_of(language)]
    return re.compile("|".join([*patterns, *others]))


def outline_file(text: str, path: str) -> Outline:
    """Return the outline of a file, by the rules of its language."""
    if len(text) > _LONGEST_OUTLINED:
        return PlainOutline(text)
    return _language_of(text, path).outline(text)


def _language_of(text: str, path: str) -> Language:
    """Choose by the file's suffix, or else by its text. C is the last resort: it can include any file."""
    for language in LANGUAGES:
        if path.endswith(language.suffixes):
            return language
    for language in LANGUAGES:
        if any(re.search(pattern, text, re.MULTILINE) for pattern in language.telltale_patterns):
            return language
    return c_cpp.LANGUAGE
