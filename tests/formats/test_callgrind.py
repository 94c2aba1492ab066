import pytest
from formats.calls import call_counts

from cgci.errors import ProfileError
from cgci.formats import callgrind
from cgci.model.profile import Call, Function, Site

VALGRIND = "version: 1\ncreator: callgrind-3.19.0\n"


def parse(text, batch=500, **options):
    lines = text.encode().split(b"\n")
    return callgrind.parse(
        (lines[start : start + batch] for start in range(0, len(lines), batch)), "p.out", **options
    )


def costs(text):
    return {function.name: row for function, row in parse(text).self_costs.items()}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("fn=a\n1 5\n2\n1\t 007 0x10 \r\nfn=a\n3 . -1", {"a": [12, 15]}),
        (
            "fn=operator+=\n# note\n\n1 1\nfn=f()::{lambda()#1}\n1 2",
            {"operator+=": [1, 0], "f()::{lambda()#1}": [2, 0]},
        ),
        (
            "fn=(1) a\ncfn=(2) b\ncalls=0 1\n1 99\n1 1\nfn=(2)\n1 2\nfn=(below main)\n1 3",
            {"a": [1, 0], "b": [2, 0], "(below main)": [3, 0]},
        ),
        ("fn=a\njfn=(4) b\njcnd=1/2 9\n1\n2 1\nfn=(4)\n1 2", {"a": [1, 0], "b": [2, 0]}),
        ("fn=(1) unused\nfn=a\ncfn=b\n1 4", {"a": [4, 0]}),
        ("fl=a.c\nfn=a\n1 1\nfi=inl.h\n1 2\nfe=a.c\n1 4", {"a": [7, 0]}),
    ],
    ids=["numbers", "names", "calls", "jumps", "no phantoms", "inlined lines"],
)
def test_self_cost(body, expected):
    assert costs(f"events: A B\n{body}") == expected


def test_parts_share_names_and_are_added_by_event():
    profile = parse(
        "events: A B\nfn=(1) f\n1 1 2\n====\npositions: instr line\nevents: C A\nfn=(1)\n0x1 1 4 8"
    )
    assert profile.totals() == {"A": 9, "B": 2, "C": 4}


def test_positions_are_relative_by_column_and_a_callees_place_lasts_one_call():
    text = "positions: instr line\nevents: A\nob=o\nfl=a.c\nfn=f\n0x10 7 1\ncob=l\ncfi=l.c\ncfn=g\ncalls=2 +99 +99\n+2 -1 5\nfi=h.h\ncfn=g\ncalls=1 0 0\n* +3 6"
    f = Function("o", "a.c", "f")
    assert call_counts(parse(text, detailed=True)) == {
        Call(Site(f, "a.c", 6, 18), Function("l", "l.c", "g")): 2,
        Call(Site(f, "h.h", 9, 18), Function("o", "h.h", "g")): 1,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{VALGRIND}events: A\nfn=f\n1 1", "line 5: the closing `totals:` line is missing"),
        ("cmd: x\nevents: A\nfl=a\nfn=f\n1 1", "the closing `summary:` line is missing"),
        (f"{VALGRIND}events: A\nfn=f\n1 1\ntotals: 2", "line 6: the costs do not add up"),
        ("events: A\nfn=f\n1 1 1", "line 3: there are more costs"),
        ("events: A\nfn=f\n1 1_0", "'1_0' is not a number"),
        ("events: A\nfn=(3)", "line 2: function (3) was never given a name"),
        ("events: A\nfn=f\ncfn=g\ncalls=1 1", "cut short"),
        ("version: 2\nevents: A", "newer than cgci knows"),
        ("<html>", "line 1: '<html>' is not part of the format"),
        ("", "no `events:` line"),
    ],
)
def test_a_damaged_file_is_refused(text, message):
    with pytest.raises(ProfileError) as raised:
        parse(text)
    assert message in str(raised.value) and "p.out" in str(raised.value)


def test_formulas_may_come_first_and_use_each_other():
    text = (
        "event: D = 2 C + 0x10*A : long\nevent: C=A + 3 * B\nevent: A : only a name\nevents: A B\nfn=f\n1 1 2"
    )
    profile = parse(text, detailed=True)
    assert profile.totals() == {"A": 1, "B": 2, "D": 30, "C": 7}
    assert list(profile.site_costs.values()) == [[1, 2, 30, 7]]


@pytest.mark.parametrize(
    ("formulas", "message"),
    [
        ("event: C = D\nevent: D = C", "line 2: 'C' in this formula depends on itself"),
        ("event: C = A + X", "line 1: 'X' in this formula is not an event"),
        ("event: C = A +", "line 1: '' is not an event"),
    ],
)
def test_a_bad_formula_is_refused(formulas, message):
    with pytest.raises(ProfileError, match=message):
        parse(f"{formulas}\nevents: A\nfn=f\n1 1")


def test_an_id_can_be_given_another_name():
    assert costs("events: A\nfn=(1) a\nfn=(1)\n1 1\nfn=(1) b\nfn=(1)\n1 2\nfn=(1) a\nfn=(1)\n1 4") == {
        "a": [5],
        "b": [2],
    }


def test_without_addresses_a_line_is_one_site():
    text = "positions: instr line\nevents: A\nfn=f\n0x10 7 1\n+2 * 2\n+2 +1 4"
    sites = parse(text, detailed=True, addresses=False).site_costs
    assert {(site.line, site.address): row for site, row in sites.items()} == {(7, 0): [3], (8, 0): [4]}


def test_a_function_that_comes_back_after_many_others_is_added_up():
    body = "".join(f"fn=f{n}\n1 {n}\ncfn=g\ncalls=2 0\n1 5\n" for n in range(2500))
    profile = parse(f"events: A\n{body}{body}", detailed=True)
    assert list(profile.site_costs.values()) == [[2 * n] for n in range(2500)]
    assert set(call_counts(profile).values()) == {4}


@pytest.mark.parametrize("batch", [1, 2, 3, 5, 7])
def test_it_does_not_matter_where_a_batch_ends(batch):
    text = (
        "positions: instr line\nevents: A B\nob=(1) o\nfl=(1) a.c\nfn=(1) f\n0x10 7 1 2\ncob=l\ncfi=l.c\ncfn=g\n"
        "calls=2 +99 +99\n+2 -1 5\nfi=h.h\n+1 * 3\njcnd=1/2 +4 *\n* *\ncfn=g\ncalls=1 0 0\n* +3 6\nfn=h\n+1 +1 4\n"
        "fn=(1)\n0x10 7 8\ntotals: 16 2\nevents: B\nfl=(1)\nfn=(1)\n0x20 1 9"
    )
    whole, pieces = parse(text, detailed=True), parse(text, batch, detailed=True)
    assert whole.totals() == {"A": 16, "B": 11}
    assert (pieces.self_costs, pieces.site_costs) == (whole.self_costs, whole.site_costs)
    assert (pieces.call_costs, call_counts(pieces)) == (whole.call_costs, call_counts(whole))


@pytest.mark.parametrize("batch", [1, 500])
@pytest.mark.parametrize("cost", [2**53 + 1, 2**61 + 1, 2**63 - 1, 2**64 + 1, -(2**62) - 1])
def test_sums_are_exact_past_64_bits(cost, batch):
    profile = parse("events: A\nevent: B = 100 A\nfn=f\n2 1\n" + f"1 {cost}\n" * 9, batch, detailed=True)
    assert profile.totals() == {"A": 9 * cost + 1, "B": 900 * cost + 100}
    assert [profile.site_costs[site] for site in sorted(profile.site_costs)] == [
        [9 * cost, 900 * cost],
        [1, 100],
    ]


def test_each_part_shows_for_itself_whether_it_says_fi_for_fl():
    profile = parse("events: A\nfl=a.c\nfn=f\n1 1\nevents: A\nfi=b.c\nfn=g\n1 1")
    assert [(function.file, function.name) for function in profile.self_costs] == [("a.c", "f"), ("b.c", "g")]


def test_many_short_lines_under_many_events():
    events = " ".join(f"E{n}" for n in range(256))
    profile = parse(
        f"events: {events}\nfn=f\n" + "+1 2\ncfn=g\ncalls=1 0\n* 5\n" * 3000, 10**6, detailed=True
    )
    assert (profile.total("E0"), profile.total("E255"), len(profile.call_costs)) == (6000, 0, 3000)
