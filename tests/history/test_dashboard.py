"""Test the dashboard, in a real browser."""

from history.made_up import AMD, INTEL, add_commits, benchmark, publish, result
from page.conftest import browser, visit  # noqa: F401
from playwright.sync_api import expect

from cgci.git.repository import Repository
from cgci.history import branch, checkout, overview, records
from cgci.report import dashboard
from cgci.report.document import Links

MARKUP = "</style><img src=x>&amp;"


def test_a_point_leads_to_its_commit_and_the_functions_that_moved(project, tmp_path, visit):  # noqa: F811
    commits, repository = add_commits(project, 11, MARKUP), Repository(project.root)
    publish(project)
    results = [
        result(
            *commits[index - 1 : index + 1],
            benchmark(950_000 + 5000 * index, 955_000 + 5000 * index, MARKUP, function="a<b>::scan&co"),
            benchmark(5000, 5000, "steady"),
            environment=AMD if index > 5 else INTEL,
        )
        for index in range(1, 11)
    ]
    remote = checkout.remote_address(repository, None)
    with branch.open_history(remote, example_commit=commits[0]) as history:
        history.append(records.from_result(made, made.head, "") for made in results)
    shown, file = overview.read(repository, remote, None, None, moves=True), tmp_path / "index.html"
    file.write_text(dashboard.render(shown, Links("https://host.invalid/o/r")), encoding="utf-8")

    tab = visit(file)
    expect(tab.locator("h2")).to_have_text([MARKUP, "steady"])
    expect(tab.locator("#b0 .drift")).to_contain_text("after 10 changes")
    expect(tab.locator("#b1 .drift, img, aside:visible")).to_have_count(0)
    expect(tab.locator("#b0 line.break")).to_have_count(1)

    tab.locator("#b0 svg a").nth(5).click()
    panel = tab.locator("aside:visible")
    expect(panel.locator("h3 a")).to_have_attribute("href", f"https://host.invalid/o/r/commit/{commits[6]}")
    expect(panel.locator("td")).to_have_text(["a::scan&co", "+5,000"])
    expect(panel).to_contain_text("Break: cpu: Intel Xeon → AMD EPYC")
    panel.get_by_text("Close").click()
    expect(panel).to_have_count(0)
