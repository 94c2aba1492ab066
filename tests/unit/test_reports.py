"""Reports are checked through GitHub's own Markdown parser."""

import csv
import io
import random
import re
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options

from cgci.model.result import (
    Acceptance,
    BenchmarkResult,
    Cause,
    FunctionCosts,
    Part,
    Result,
    Revision,
    Verdict,
)
from cgci.report import numbers, page
from cgci.report.comparison import csv_files
from cgci.report.comparison.comment import render_comment
from cgci.report.document import Links
from cgci.report.render import markdown

LINKS = Links("https://forge.invalid/o/r", "https://forge.invalid/artefact")
AWKWARD = [
    *(
        "|",
        "\\|",
        "\\",
        "`",
        "``",
        "```",
        "\n",
        "\r\n",
        "\n\n",
        " ",
        "*",
        "__",
        "~~",
        "$",
        "&amp;",
        "\x1b[31m",
        "\u202e",
    ),
    *(
        "@team",
        "#12",
        "GH-3",
        "<img src=x>",
        "</details>",
        "<!--",
        "[a](http://x.invalid)",
        "www.x.invalid",
        ":tada:",
    ),
    *("::error::x", "##[error]x", "operator|", "a@b.invalid"),
]
OUR_TAGS = {
    "h3",
    "p",
    "code",
    "strong",
    "a",
    "pre",
    "details",
    "summary",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
}


class Rendered(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.open, self.tags, self.links, self.prose, self.cells = [], [], [], "", []
        self.feed(cmarkgfm.github_flavored_markdown_to_html(text, options=Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attributes):
        self.open.append(tag)
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name == "href"]
        self.cells += [""] * (tag == "td")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.prose += "" if "code" in self.open else data
        if "td" in self.open:
            self.cells[-1] += data


def result_with(text, copies=1, functions=2):
    """Every string that a project or a forged artefact controls comes from `text`."""

    def benchmark(verdict):
        event = "Bcm" if verdict == Verdict.ACCEPTED else "Ir"
        costs = {"base": {"Ir": 100, event: 100}, "head": {"Ir": 177, event: 177}}
        is_trouble = verdict in (Verdict.FAILED, Verdict.NOT_COMPARED)
        cause = Cause(
            function=text(),
            file=text(),
            line=3,
            delta=70,
            through=text(),
            reason=text(),
            remedy=text(),
            parts=[Part(name=text(), line=4, delta=60)] * 4,
        )
        return BenchmarkResult(
            **costs,
            name=text(),
            verdict=verdict,
            event=event,
            error=text() if is_trouble else None,
            log=f"{text()}\n" * 30,
            spread=2,
            varying=[text()],
            acceptance=Acceptance(ceiling=9, reason=text()),
            notes=[text()] * 3,
            causes=[cause] * 3,
            functions=[FunctionCosts(text(), text(), **costs) for _ in range(functions)],
        )

    revision = Revision(commit="a" * 40)
    benchmarks = [benchmark(verdict) for verdict in Verdict for _ in range(copies)]
    return Result(base=revision, head=revision, notes=[text()] * copies, benchmarks=benchmarks)


@pytest.mark.parametrize("seed", range(40))
def test_what_a_project_wrote_stays_text(seed):
    chance = random.Random(seed)
    result = result_with(lambda: "".join(chance.choices(AWKWARD, k=chance.randint(1, 6))))
    text = render_comment(result, LINKS)
    rendered, plain = Rendered(text), Rendered(render_comment(result_with(lambda: "x"), LINKS))
    assert set(rendered.tags) <= OUR_TAGS and not rendered.open
    assert rendered.tags.count("td") == plain.tags.count("td") and rendered.cells.count(
        "177"
    ) == plain.cells.count("177")
    assert all(link.startswith("https://forge.invalid/") for link in rendered.links)
    assert not re.search(r"[@#$`]|GH-|:tada:", rendered.prose)
    assert not re.search(r"(?m)^\s*::|##\[|\x1b|\u202e", text)
    assert "<img" not in page.report(result)


@pytest.mark.parametrize("filler", ["x", "😀", "`|", "@a b "])
def test_a_comment_always_fits(filler):
    text = render_comment(result_with(lambda: filler * 700, copies=30, functions=25), LINKS)
    assert len(text.encode()) <= markdown.MAX_BYTES
    assert not Rendered(text).open and LINKS.artefact in text


def test_a_cause_links_to_its_line():
    rendered = Rendered(render_comment(result_with(lambda: "src/a b.c"), LINKS))
    assert f"{LINKS.repository}/blob/{'a' * 40}/src/a%20b.c#L3" in rendered.links


@pytest.mark.parametrize("name", ["=1+1", "+x", "-x", "@x", "\t=x", "'x"])
def test_a_name_is_never_a_formula(name):
    _, row, *_ = csv.reader(io.StringIO(csv_files.functions(result_with(lambda: name))))
    assert row[:3] == [f"'{name}"] * 3


def test_a_small_change_never_reads_as_none():
    changes = [numbers.change(10**9, head) for head in (10**9, 10**9 + 1, 9 * 10**8, 12 * 10**9)]
    assert changes == ["0", "+<0.01%", "−10.00%", "×12.0"]
