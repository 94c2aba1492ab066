"""Render the history as one static page.

It has no script: a point's panel shows while the fragment of the page's address names it.
"""

from cgci.report.dashboard.layout import render

__all__ = ["render"]
