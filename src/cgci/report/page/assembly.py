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

# The scripts are joined in this order, and share one scope.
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
    """Holds one benchmark's part of the page, ready to embed."""

    name: str
    change: str  # the change in the total, as the list of benchmarks shows it
    packed: str  # This is JSON, gzipped, in base64. The page unpacks only the section that it shows.


def report(result: Result, sections: Sequence[Section] = ()) -> str:
    """Return the HTML for a comparison, with its most pressing benchmark first."""
    by_name = {section.name: section for section in sections}
    ranked = [benchmark.name for verdict in Verdict for benchmark in result.having(verdict)]
    return render(in_full(result, Links()), [by_name[name] for name in ranked if name in by_name])


def render(blocks: list[Block], sections: list[Section]) -> str:
    """Return the HTML of a page that has `blocks` as its summary, and the views of each section."""
    style = _read_asset("page.css")
    script = "\n".join(_read_asset(f"{name}.js") for name in _SCRIPTS) if sections else ""
    return Template(_read_asset("page.html")).substitute(
        style=style,
        style_hash=_policy_hash(style),
        script=script,
        script_hash=_policy_hash(script),
        summary=_summary_html(blocks),
        benchmarks="\n".join(map(_benchmark_option, sections)),
    )


def _summary_html(blocks: list[Block]) -> str:
    """Return the blocks as HTML, made from the comment's own Markdown so that both say the same."""
    parser = MarkdownIt("commonmark").enable("table")
    tokens = parser.parse(markdown.render(blocks))
    for token in tokens:
        # The page's policy forbids the inline style with which a column is aligned.
        if token.attrs.pop("style", None):
            token.attrs["class"] = "figure"
    return str(parser.renderer.render(tokens, parser.options, {}))


def _benchmark_option(section: Section) -> str:
    """Return a benchmark's entry in the page's drop-down list, which also carries its data."""
    name = escape(printable(section.name))
    change = f" ({escape(section.change)})" if section.change else ""
    return f'<option data-name="{name}" data-packed="{section.packed}">{name}{change}</option>'


def _read_asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _policy_hash(text: str) -> str:
    """Return the hash by which the page's content security policy allows an inline script or style."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
