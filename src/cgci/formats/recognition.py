"""Tell a format from the start of a file. Names mislead: Xdebug calls its Callgrind files cachegrind.out."""

import re
from collections.abc import Sequence
from typing import Literal

from cgci.formats.malformed import Malformed, quoted

Format = Literal["annotate", "callgrind", "perf_script", "perf_stat", "collapsed", "table"]

LINES = 200  # enough to get past the comments of `perf script --header`
_WIDTH = 500
_SIGNATURES: dict[Format, bytes] = {
    "annotate": rb"-{80}\s*$",
    "callgrind": rb"# callgrind format|(events|positions|creator|version|cmd|desc):\s|events:[\w ]+\s*$",
    "perf_script": rb"[^#].* \d+\.\d{6,9}:(\s|$)|# captured on|\t *[0-9a-f]+ .* \(.*\)\s*$",
    "perf_stat": rb".*[\d>]([,;|\t])[A-Za-z]*\1[A-Za-z].*\1\d+\1\d+[.,]\d\d(\1|\s*$)",
}
_TABLE_HEADING = re.compile(rb'(?i)"?(name|benchmark|function|function stack)"?[,;|\t].*[,;|\t]')
_COUNTED = re.compile(rb"[^,;|\s] +\d+(\.\d+)?$")
_GROUPED_CELL = re.compile(rb"[,;|\t] *\d{1,3}( \d{3})+$")  # `f;1 234` is a table's row


def is_json(start: bytes) -> bool:
    return re.match(rb'\s*\{\s*["}]', start) is not None


def recognise(head: Sequence[bytes]) -> Format:
    # The earliest sign decides, since a name further down can look like anything.
    for line in head:
        if _TABLE_HEADING.match(line[:_WIDTH]) and not _ends_like_a_stack(line):
            return "table"
        for name, signature in _SIGNATURES.items():
            if re.match(signature, line[:_WIDTH]):
                return name
    content = [(n, line) for n, line in enumerate(head, 1) if line.strip() and not line.startswith(b"#")]
    if content and sum(_ends_like_a_stack(line) for _, line in content) * 2 > len(content):
        return "collapsed"
    if any(re.search(rb"[,;|\t]", line) for _, line in content):
        return "table"
    if not content:
        raise Malformed("the file is empty, or starts with nothing but comments")
    number, line = content[0]
    raise Malformed(f"{quoted(line)} does not start any format that cgci reads", line=number)


def _ends_like_a_stack(line: bytes) -> bool:
    end = line.rstrip()[-_WIDTH:]
    return bool(_COUNTED.search(end)) and not _GROUPED_CELL.search(end)
