"""Pick out the lines of a program's output that read like an error message."""

import re

from cgci.model.text import clip

_ERROR = re.compile(
    r"\b(?:error|err|fatal|fail(?:s|ed|ure)?|panic(?:ked)?|abort(?:ed|ing)?|\w*exception|traceback"
    r"|cannot|can't|could ?not|couldn't|unable|giving up|gave up|bailing|exiting|nothing to"
    r"|no such|no (?:input|data|files?)|not (?:found|supported|implemented|available|set|an? \w+)"
    r"|does not exist|doesn't exist|is a directory|missing|denied|refused|timed out|out of (?:memory|range)"
    r"|invalid|illegal|malformed|corrupt(?:ed)?|truncated|(?:bad|wrong) \w+|mismatch"
    r"|too (?:few|many|short|long|large)"
    r"|un(?:expected|supported|known|recogni[sz]ed|available))\b|^usage:|(?-i:[a-z]Error\b)",
    re.IGNORECASE,
)
# A statistic, such as "0 failed" or "max error: 1e-9", is no message.
_STATISTIC = re.compile(
    r"\b(?:\d+|no|without) (?:error|fail\w*|invalid|missing|bad|unknown|mismatch)\b(?!:)"
    r"|\b\w+(?: rate)?(?: ?= *\d|:? +(?:0(?=$|[,;)]| +\w+:)|\d+(?:\.\d+(?![\d.:])|e-|%)))",
    re.IGNORECASE,
)
_CARRIES_ON = re.compile(
    r"^\W*(?:note|info|debug|trace)\b|\b(?:fall(?:ing|s)? ?back|instead|continuing|retrying|using)\b",
    re.IGNORECASE,
)
_LONGEST_LINE = 200


def complaints_in(output: str) -> list[str]:
    """Return the lines that read like an error. Of those that differ only in numbers, one is kept."""
    lines = (clip(line.strip(), _LONGEST_LINE) for line in output.splitlines())
    errors = (
        line for line in lines if _ERROR.search(_STATISTIC.sub("", line)) and not _CARRIES_ON.search(line)
    )
    return list({re.sub(r"\d+", "", line): line for line in errors}.values())
