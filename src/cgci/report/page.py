"""Draw a report as one offline HTML file, from the same Markdown as the comment."""

from importlib.resources import files
from string import Template

from markdown_it import MarkdownIt

from cgci.model.result import Result
from cgci.report import markdown
from cgci.report.document import Links
from cgci.report.summary import in_full


def report(result: Result) -> str:
    body = MarkdownIt("commonmark").enable("table").render(markdown.draw(in_full(result, Links())))
    return Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8")).substitute(
        body=body
    )
