"""report.html: one offline file. `sections` reduces profiles to plain data, and `assets/` draws it."""

from cgci.report.page.assembly import Section, render, report

__all__ = ["Section", "render", "report"]
