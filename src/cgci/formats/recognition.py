"""Tells a file's format from its first lines.

A file's name would mislead: Xdebug calls its Callgrind files cachegrind.out.
"""

import re
from collections.abc import Sequence
from typing import Literal

from cgci.formats.malformed import Malformed, quoted

Format = Literal["annotate", "callgrind", "perf_script", "perf_stat", "collapsed", "table"]

LINES_NEEDED = 200  # This is enough to get past the comments of `perf script --header`.
_BYTES_EXAMINED = 500  # Looking at no more of a line than this bounds the patterns' backtracking.
_SIGNATURES: dict[Format, bytes] = {
    "annotate": rb"-{80}\s*$",
    "callgrind": rb"# callgrind format|(events|positions|creator|version|cmd|desc):\s|events:[\w ]+\s*$",
    "perf_script": rb"[^#].* \d+\.\d{6,9}:(\s|$)|# captured on|\t *[0-9a-f]+ .* \(.*\)\s*$",
    "perf_stat": rb".*[\d>]([,;|\t])[A-Za-z]*\1[A-Za-z].*\1\d+\1\d+[.,]\d\d(\1|\s*$)",
}
_TABLE_HEADER = re.compile(rb'(?i)"?(name|benchmark|function|function stack)"?[,;|\t].*[,;|\t]')
_DELIMITER = re.compile(rb"[,;|\t]")
_ENDS_IN_A_COUNT = re.compile(rb"[^,;|\s] +\d+(\.\d+)?$")
_ENDS_IN_A_GROUPED_NUMBER = re.compile(rb"[,;|\t] *\d{1,3}( \d{3})+$")  # `f;1 234` is a table's row.


def is_json(start: bytes) -> bool:
    """Return whether a file that starts with these bytes is a JSON object."""
    return re.match(rb'\s*\{\s*["}]', start) is not None


def recognise(first_lines: Sequence[bytes]) -> Format:
    """Return the format of a file that is not JSON, or raise `Malformed`."""
    # The earliest sign decides, since a name further down can look like anything.
    for line in first_lines:
        start = line[:_BYTES_EXAMINED]
        if _TABLE_HEADER.match(start) and not _ends_like_a_stack(line):
            return "table"
        for format_name, signature in _SIGNATURES.items():
            if re.match(signature, start):
                return format_name

    # Collapsed stacks have no signature, and a table need not have a header.
    content = [line for line in first_lines if line.strip() and not line.startswith(b"#")]
    if not content:
        raise Malformed("the file is empty, or starts with nothing but comments")
    if sum(map(_ends_like_a_stack, content)) > len(content) / 2:
        return "collapsed"
    if any(map(_DELIMITER.search, content)):
        return "table"
    line_number = first_lines.index(content[0]) + 1
    raise Malformed(f"{quoted(content[0])} does not start any format that cgci reads", line=line_number)


def _ends_like_a_stack(line: bytes) -> bool:
    """Return whether the line ends in a blank and a count, as `main;parse 12` does."""
    end = line.rstrip()[-_BYTES_EXAMINED:]
    return bool(_ENDS_IN_A_COUNT.search(end)) and not _ENDS_IN_A_GROUPED_NUMBER.search(end)
