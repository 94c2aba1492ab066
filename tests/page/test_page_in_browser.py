"""Test what a reader sees and does, in headless Chromium."""

from page.page_inputs import counted, flat, make_input, sampled
from playwright.sync_api import expect
from projects import config, program

from cgci.model.result import Cause, Result
from cgci.model.source import Change, Codebase
from cgci.report import page

BASE = {"main;parse;copy": 300, "main;parse": 100, "main;print;copy": 100, "main;old": 50}
HEAD = {"main;parse;copy": 900, "main;parse": 100, "main;print;copy": 100, "main;fresh": 20}


def rows(tab, within="#functions"):
    """Return the text of each cell. A function's cell gives its name alone."""
    script = "rows => rows.map(r => [...r.cells].map(c => (c.querySelector('a, code') ?? c).textContent))"
    return tab.locator(f"{within} tbody tr").evaluate_all(script)


def names(tab):
    return [row[0] for row in rows(tab)]


def switch(tab, view):
    link = tab.locator("nav").get_by_text(view)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")


def frame(tab, name):
    return tab.locator("#flame").get_by_label(name, exact=True)


def share(tab, name):
    return round(
        frame(tab, name).first.bounding_box()["width"] / tab.locator("#flame").bounding_box()["width"], 2
    )


def test_a_real_comparison(project, visit):
    work = "__attribute__((noinline)) void work(void) {\n  spin(%d);\n}"
    body = "if (argc > 1) work(); else spin(1000);"
    toml = config(quiet="./bench", slow="./bench work")
    outcome = project.change(program(body, work % 100_000), program(body, work % 200_000), toml)
    tab = visit(outcome.out / "report.html")
    expect(tab.locator("#summary h3")).to_contain_text("slow runs")

    tab.locator("#summary").get_by_role("link", name="slow").click()
    expect(tab.locator(".total")).to_contain_text(f"+{outcome.delta('slow'):,}")
    assert names(tab)[0] == "spin"
    assert "work" in [row[0] for row in rows(tab, ".callers")]
    tab.get_by_label("Event").select_option("Dr")
    expect(tab.locator(".total")).to_contain_text(f"{outcome['slow']['head']['Dr']:,}")
    expect(tab.locator("aside")).to_contain_text("not recorded for reads")

    switch(tab, "Source")
    removed, added = (rows(tab, f".listing:has(.{kind})") for kind in ("removed", "added"))
    (old,) = (row for row in removed if "spin(100000)" in row[2])
    (new,) = (row for row in added if "spin(200000)" in row[2])
    assert old[-1].startswith("−") and new[-1].startswith("+")
    expect(tab.locator(".added mark")).to_have_text("cause")

    switch(tab, "Call graph")
    tab.locator("#graph .cause").click()
    expect(tab.locator("aside h2")).to_have_text("work")

    tab.get_by_label("Benchmark").select_option(index=1)
    expect(tab.locator(".total")).to_contain_text(f"{outcome['quiet']['head']['Dr']:,}")
    switch(tab, "Flame graph")
    expect(tab.locator("main")).to_contain_text("no call graph")


def test_a_failure_has_only_its_summary_in_both_themes(visit, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(page.report(Result(error="The build failed.")), encoding="utf-8")
    tab = visit(file)
    expect(tab.locator("#summary")).to_contain_text("The build failed.")
    expect(tab.locator("header")).to_be_hidden()
    expect(tab.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(17, 20, 25)")


def test_the_table_sorts_searches_and_leads_to_calls(show):
    tab = show(make_input(counted(BASE), counted(HEAD)))
    assert rows(tab)[:3] == [
        ["copy", "400", "1,000", "+600", "+150.00%"],
        ["old", "50", "–", "−50", "removed"],
        ["fresh", "–", "20", "+20", "new"],
    ]
    assert rows(tab, ".callers") == [["parse", "1", "900", "+600"], ["print", "1", "100", "0"]]
    tab.locator(".callers").get_by_text("parse").click()
    expect(tab.locator("aside h2")).to_have_text("parse")
    assert rows(tab, ".callees") == [["copy", "1", "900", "+600"]]
    tab.go_back()
    expect(tab.locator("aside h2")).to_have_text("copy")

    tab.get_by_label("Inclusive cost").check()
    assert ["main", "550", "1,120", "+570", "+103.64%"] in rows(tab)
    tab.get_by_role("button", name="Function").click()
    assert names(tab) == ["copy", "fresh", "main", "old", "parse", "print"]
    tab.get_by_role("button", name="Function").click()
    tab.get_by_label("Search").fill("R bench.c")
    assert names(tab) == ["print", "parse", "fresh"]


def test_below_a_cut_off_a_function_is_unknown(show):
    base = flat({"f": 150, "g": 25}, decimals={"Ir": 2})
    tab = show(make_input(base, flat({"f": 175}, unlisted=[30], decimals={"Ir": 2})))
    assert rows(tab) == [["f", "1.50", "1.75", "+0.25", "+16.67%"], ["g", "0.25", "unknown", "", ""]]
    expect(tab.locator(".total")).to_contain_text("2.05")


def test_one_profile_has_miss_rates_and_whole_names(show):
    whole = "int ns::find<char>(char const*)"
    tab = show(
        make_input(
            flat({whole: [300, 60, 40, 4, 1], "g": [100, 0, 0, 0, 0]}, ["Ir", "Dr", "Dw", "D1mr", "D1mw"])
        )
    )
    assert rows(tab) == [["ns::find", "300", "75.00%", "5.00%"], ["g", "100", "25.00%", "–"]]
    tab.get_by_label("Whole names").check()
    assert names(tab) == [whole, "g"]


def test_stacks_give_an_exact_flame_graph_that_zooms(show):
    tab = show(make_input(sampled(BASE), sampled(HEAD)), "flame")
    expect(tab.locator("main")).to_contain_text("Widths are exact")
    assert share(tab, "parse") == 0.89 and not tab.locator("#flame .estimate").count()
    expect(frame(tab, "parse")).to_have_class("more")
    expect(frame(tab, "old")).to_have_count(0)
    tab.get_by_label("Widths from base").check()
    expect(frame(tab, "old")).to_have_class("less")
    frame(tab, "parse").click()
    assert (share(tab, "parse"), share(tab, "copy")) == (1, 0.75)
    frame(tab, "copy").hover()
    expect(tab.locator("#detail")).to_contain_text("300 → 900 instructions · +600")
    tab.get_by_text("Reset zoom").click()
    assert share(tab, "parse") == 0.73


def test_a_call_graph_says_where_the_flame_graph_is_an_estimate(show):
    stacks = {
        "main;a;shared;leaf": 300,
        "main;b;shared": 100,
        "main;even;odd;even": 400,
        "main;even;odd": 200,
    }
    tab = show(make_input(counted(stacks)), "flame")
    hatched = tab.locator("#flame .estimate").evaluate_all("frames => frames.map(frame => frame.ariaLabel)")
    assert hatched == ["leaf", "leaf"]
    frame(tab, "leaf").first.hover()
    expect(tab.locator("#detail")).to_contain_text("≈ 225 instructions")
    expect(frame(tab, "odd")).to_have_text("↻ odd")
    assert [share(tab, name) for name in ("main", "even", "odd")] == [1, 0.6, 0.2]


def test_without_graphviz_or_source_the_page_says_so(show):
    tab = show(make_input(counted(BASE), counted(HEAD)), "graph", render_graph=lambda dot: None)
    expect(tab.locator("main")).to_contain_text("apt install graphviz")
    switch(tab, "Source")
    expect(tab.locator("main")).to_contain_text("Profiles hold no source text")
    assert rows(tab, ".listing")[0] == ["1", "", "400", "1,000", "", ""]


def test_names_and_source_stay_text(show):
    name = '(</script><img src=x>"\\N&lt$x'
    text = f"{name};</code><!--"
    sources = (Codebase("", frozenset(["bench.c"]), lambda _, text=side: text) for side in ("", text))
    more = {
        "change": Change(*sources, {"bench.c": "bench.c"}),
        "causes": [Cause(function=name, file="bench.c", line=1, delta=1)],
    }
    tab = show(make_input(counted({f"main;{name}": 1}), counted({f"main;{name}": 9}), name=name, **more))
    expect(tab.locator("#benchmark option")).to_have_text(f"{name} (+800.00%)")
    for view, selector, expected in [
        ("Functions", "aside h2", name),
        ("Flame graph", "#flame button:last-child", name),
        ("Call graph", "#graph .cause text", name),
        ("Source", ".added code", text),
    ]:
        switch(tab, view)
        expect(tab.locator(selector).first).to_have_text(expected)
        assert not tab.locator("img").count()


def test_many_functions_are_rendered_a_page_at_a_time(show):
    tab = show(make_input(counted({f"main;f{number}": 1 + number for number in range(13_000)})))
    assert names(tab)[0] == "f12999" and len(names(tab)) == 100
    tab.locator("#functions").get_by_text("Show more").click()
    assert len(names(tab)) == 200
    tab.get_by_label("Search").fill("f12345")
    assert names(tab) == ["f12345"]
    switch(tab, "Flame graph")
    expect(tab.locator("#flame button")).to_have_text(["all", "main"])
