"""report.html: one offline file. Python reduces profiles to plain data, and `assets/` draws it."""

from cgci.report.page.assembly import render, report
from cgci.report.page.exhibit import Exhibit
from cgci.report.page.sections import Section, section

__all__ = ["Exhibit", "Section", "render", "report", "section"]
