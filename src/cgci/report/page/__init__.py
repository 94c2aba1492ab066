"""Make report.html, which is one file that works offline.

`sections` reduces each benchmark's profiles to plain data, `assembly` puts that in the file, and the scripts
in `assets/` render it in the browser.
"""

from cgci.report.page.assembly import Section, render, report

__all__ = ["Section", "render", "report"]
