"""A history as one static page. It has no script: a step's panel shows while the address names it."""

from cgci.report.dashboard.layout import render

__all__ = ["render"]
