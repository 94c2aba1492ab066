"""Open pages in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from cgci.process import graphviz
from cgci.report import page
from cgci.report.page.sections import build_section

# Without these, Chromium calls home.
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


# The scope is no wider, because while Playwright runs, so does its event loop, and other tests start their own.
@pytest.fixture(scope="module")
def browser():
    paths = filter(None, map(shutil.which, ["google-chrome", "chromium"]))
    usable = [path for path in paths if Path(path).resolve().name != "snap"]
    if not usable:
        pytest.skip("Needs Chrome, or a Chromium that is not a snap, on PATH.")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=usable[0], args=FLAGS)


@pytest.fixture
def visit(browser):
    """Return a function that opens a file.

    Any error, breach of the page's policy or request for another file fails the test.
    """
    tab, complaints = browser.new_page(), []
    tab.on("pageerror", complaints.append)
    tab.on("console", complaints.append)
    tab.on("request", lambda request: request.is_navigation_request() or complaints.append(request))

    def open_file(file, view="summary"):
        tab.goto(f"{file.as_uri()}#view={view}")
        return tab

    yield open_file
    tab.close()
    assert not complaints


@pytest.fixture
def show(visit, tmp_path):
    """Return a function that renders a page input, and opens one of its views."""

    def open_page(page_input, view="functions", render_graph=graphviz.render_svg):
        file = tmp_path / "report.html"
        file.write_text(page.render([], [build_section(page_input, render_graph)]), encoding="utf-8")
        tab = visit(file, view)
        expect(tab.locator("main")).to_be_visible()
        return tab

    return open_page
