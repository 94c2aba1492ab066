"""Join the summary, the sections and the assets into one file."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from string import Template

from markdown_it import MarkdownIt

from cgci.model.result import Result, Verdict
from cgci.report.comparison.summary import in_full
from cgci.report.document import Block, Links, printable
from cgci.report.render import markdown

# They share one scope, in this order.
_SCRIPTS = (
    "dom",
    "numbers",
    "benchmark",
    "table",
    "calls",
    "functions",
    "frames",
    "flame",
    "graph",
    "source",
    "main",
)


@dataclass(frozen=True)
class Section:
    name: str
    change: str  # of the total, for the list of benchmarks
    packed: str  # JSON, gzipped, in base64: the page unpacks only the one that it shows


def report(result: Result, sections: Sequence[Section] = ()) -> str:
    """The page for a comparison, with its most pressing benchmark first."""
    by_name = {section.name: section for section in sections}
    ranked = [benchmark.name for verdict in Verdict for benchmark in result.having(verdict)]
    return render(in_full(result, Links()), [by_name[name] for name in ranked if name in by_name])


def render(blocks: list[Block], sections: list[Section]) -> str:
    style = _asset("page.css")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS) if sections else ""
    return Template(_asset("page.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        summary=_summary(blocks),
        benchmarks="\n".join(map(_option, sections)),
    )


def _summary(blocks: list[Block]) -> str:
    """From the comment's own Markdown, so that both say the same."""
    parser = MarkdownIt("commonmark").enable("table")
    tokens = parser.parse(markdown.draw(blocks))
    for token in tokens:
        # The page's policy forbids the inline style with which a column is aligned.
        if token.attrs.pop("style", None):
            token.attrs["class"] = "figure"
    return str(parser.renderer.render(tokens, parser.options, {}))


def _option(section: Section) -> str:
    name = escape(printable(section.name))
    change = f" ({escape(section.change)})" if section.change else ""
    return f'<option data-name="{name}" data-packed="{section.packed}">{name}{change}</option>'


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
