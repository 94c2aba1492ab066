"""Each metric is judged on its own, and only the samples that can matter are taken."""

import pytest
from verdict.tables import judged, limits

from cgci.verdict import library_parts, sampling
from cgci.verdict.samples import Purpose

M = 10**6
DEFAULTS = limits(Ir=1, cycles=5)
BASE = {
    "Ir": {"f": 50 * M, "g": 40 * M, "strcmp": 10 * M},
    "cycles": {"f": 50 * M, "g": 40 * M, "strcmp": 10 * M},
}


def changed(costs, changes):
    """Add millions to functions' costs. Base has 100 million of each metric, so a million is one percent."""
    return {
        key: {name: cost + round(M * changes.get(key, {}).get(name, 0)) for name, cost in table.items()}
        for key, table in costs.items()
    }


def steady(real, layout=None):
    """A program whose change in `layout` goes when the string routines ignore alignment."""

    def program(request):
        head = changed(BASE, real)
        return BASE, head if request.purpose is Purpose.ALIGNMENT else changed(head, layout or {})

    return program


COUNT, SIMULATE = "confirm counting", "confirm simulation"


@pytest.mark.parametrize(
    ("change", "verdict", "leading", "outcomes", "requests"),
    [
        ({}, "unchanged", "Ir", ("within-limit", "within-limit"), []),
        ({"Ir": {"f": 2}, "cycles": {"f": 2}}, "regression", "Ir", ("rose", "within-limit"), [COUNT]),
        ({"cycles": {"g": 30}}, "regression", "cycles", ("within-limit", "rose"), [SIMULATE]),
        # Cycles that only follow the instructions are not worth a simulation.
        ({"Ir": {"f": 20}, "cycles": {"f": 30}}, "regression", "Ir", ("rose", "unsettled"), [COUNT]),
        ({"Ir": {"f": -20}, "cycles": {"f": -30}}, "improvement", "Ir", ("fell", "unsettled"), [COUNT]),
        # They are if they are further past their limit, lie elsewhere, or go the other way.
        ({"Ir": {"f": 2}, "cycles": {"f": 40}}, "regression", "cycles", ("rose", "rose"), [SIMULATE]),
        (
            {"Ir": {"f": 2}, "cycles": {"f": 2, "g": 147}},
            "regression",
            "cycles",
            ("rose", "rose"),
            [SIMULATE],
        ),
        ({"Ir": {"f": 30}, "cycles": {"f": 30, "g": 20}}, "regression", "Ir", ("rose", "rose"), [SIMULATE]),
        (
            {"Ir": {"f": -30}, "cycles": {"f": -30, "g": 40}},
            "regression",
            "cycles",
            ("fell", "rose"),
            [SIMULATE],
        ),
        ({"Ir": {"f": 2}, "cycles": {"g": -30}}, "regression", "Ir", ("rose", "fell"), [SIMULATE]),
        ({"Ir": {"f": -2}, "cycles": {"g": -30}}, "improvement", "cycles", ("fell", "fell"), [SIMULATE]),
    ],
)
def test_a_steady_program(change, verdict, leading, outcomes, requests):
    result = judged(steady(change), DEFAULTS)
    assert (result.decision.verdict, result.leading, result.requests) == (verdict, leading, requests)
    assert tuple(result.outcomes.values()) == outcomes
    assert all(sample.request.call_graph for sample in result.samples[1:])


RISE, FALL = ({key: {"strcmp": size} for key in BASE} for size in (9, -9))


@pytest.mark.parametrize(
    ("real", "layout", "verdict", "leading", "outcomes"),
    [
        ({}, RISE, "noisy", "Ir", ("layout", "layout")),
        ({}, FALL, "noisy", "Ir", ("layout", "layout")),
        (RISE, {}, "regression", "Ir", ("rose", "unsettled")),
        ({"cycles": {"g": 136}}, RISE, "regression", "cycles", ("layout", "rose")),
        # Layout that pulls the other way hides nothing, in another metric or in the same one.
        ({"cycles": {"g": 8}}, FALL, "regression", "cycles", ("layout", "rose")),
        ({"Ir": {"f": 3}}, FALL, "regression", "Ir", ("rose", "layout")),
        ({"Ir": {"f": 9}, "cycles": {"f": 9}}, FALL, "regression", "Ir", ("rose", "unsettled")),
        # Work that really moves out of the routines is no regression.
        (
            {key: {"f": 9, "strcmp": -9} for key in BASE},
            {},
            "unchanged",
            "Ir",
            ("within-limit", "within-limit"),
        ),
    ],
)
def test_strings_that_move_in_memory(real, layout, verdict, leading, outcomes):
    result = judged(steady(real, layout), DEFAULTS)
    assert (result.decision.verdict, result.leading, tuple(result.outcomes.values())) == (
        verdict,
        leading,
        outcomes,
    )


def test_the_excess_leaves_out_layout_and_takes_in_a_rise_that_follows():
    assert judged(steady({"Ir": {"f": 3}}, FALL), DEFAULTS).decision.excess == pytest.approx(3)
    assert judged(steady({"Ir": {"f": 20}, "cycles": {"f": 30}}), DEFAULTS).decision.excess == pytest.approx(
        30
    )
    layout = {"Ir": {"strcmp": 50}}
    assert judged(steady({"cycles": {"g": 10}}, layout), DEFAULTS).decision.excess == pytest.approx(10)


def test_chance_in_one_metric_does_not_hide_a_rise_in_another():
    def program(request):
        luck = [4, -4, 3, -3, 0, 2, -2, 1, -1][request.seed]
        return BASE, changed(BASE, {"Ir": {"f": luck}, "cycles": {"f": luck, "g": 60}})

    result = judged(program, DEFAULTS, uses_randomness=True)
    assert (result.decision.verdict, result.outcomes["cycles"]) == ("regression", "rose")
    assert result.outcomes["Ir"] != "rose"


def test_a_metric_that_followed_noise_is_then_judged_itself():
    def program(request):
        luck = [20, -20, 10, -10, 0][request.seed % 5]
        return BASE, changed(BASE, {"Ir": {"f": luck}, "cycles": {"f": 30}})

    result = judged(program, DEFAULTS, uses_randomness=True, sides_are_identical=True)
    assert result.outcomes == {"Ir": "chance", "cycles": "rose"}
    assert result.requests[0] == COUNT and result.requests[-1] == SIMULATE


def test_instruction_fetches_alone_are_layout_unless_they_have_a_limit():
    def program(request):
        return {"Ir": M, "I1mr": 1000, "cycles": M}, {"Ir": M, "I1mr": 51000, "cycles": M + 200_000}

    assert judged(program, DEFAULTS).outcomes == {"Ir": "within-limit", "cycles": "layout"}
    assert judged(program, limits(Ir=1, cycles=5, I1mr=10)).leading == "I1mr"


def test_pairs_that_agree_show_a_change_however_far_the_seed_moves_both_sides():
    def program(request):
        size = [100, 60, 150, 80, 130][request.seed % 5] * M
        return {"Ir": size}, {"Ir": round(size * 1.03)}

    result = judged(program, limits(Ir=1), uses_randomness=True)
    assert (result.decision.verdict, result.decision.excess) == ("regression", pytest.approx(3))


@pytest.mark.parametrize(
    ("follows_layout", "size", "traits", "verdict"),
    [
        (False, 10, {"uses_randomness": True}, "not-compared"),
        (False, 10, {"reads_clock": True}, "not-compared"),
        (False, 1, {"uses_randomness": True}, "noisy"),
        (False, 10, {"uses_randomness": True, "sides_are_identical": True}, "noisy"),
        (True, 10, {"uses_randomness": True}, "noisy"),
        (True, 10, {}, "noisy"),
    ],
)
def test_differences_that_scatter_far_past_the_limit_teach_nothing(follows_layout, size, traits, verdict):
    def program(request):
        seed = 0 if follows_layout and request.purpose is Purpose.SAME_LAYOUT else request.seed
        return {"Ir": 100 * M}, {"Ir": (100 + size * [2, -2, 1, -1, 0, -3, 3][seed % 7]) * M}

    assert judged(program, limits(Ir=1), **traits).decision.verdict == verdict


def test_an_odd_first_sample_is_not_the_one_reported():
    def program(request):
        return BASE, changed(BASE, {"Ir": {"f": 3 if request.seed else 40}})

    result = judged(program, limits(Ir=1))
    assert (result.decision.verdict, result.requests[-1]) == ("regression", "report simulation")
    assert sampling.typical_sample(result.samples, result.findings) is result.samples[-1]


def test_with_every_limit_off_nothing_is_confirmed():
    result = judged(steady({"Ir": {"f": 50}}), {})
    assert (result.decision.verdict, result.requests) == ("unchanged", [])


def test_only_libcs_own_routines_depend_on_alignment():
    libcs = [
        "strlen",
        "__strcmp_avx2",
        "__memcpy_avx_unaligned_erms",
        "__memmove_chk_avx_unaligned",
        "__strcasecmp_l_avx2",
    ]
    assert all(map(library_parts.is_string_routine, libcs))
    assert not any(
        map(
            library_parts.is_string_routine, ["stringify", "memoize", "stream", "indexed", "strtol", "memory"]
        )
    )


@pytest.mark.parametrize(("in_strings", "samples"), [(13, 2), (-40, 5)], ids=["agrees", "contradicts"])
def test_seeds_that_make_strings_dear_do_not_hide_a_clear_change(in_strings, samples):
    def program(request):
        base, change = (70, in_strings) if request.seed in (1, 2) else (30, 3)
        million = 10**6
        return (
            {"Ir": {"main": 70 * million, "strcmp": base * million}},
            {"Ir": {"main": 77 * million, "strcmp": (base + change) * million}},
        )

    result = judged(program, limits(Ir=1))
    assert (result.decision.verdict, len(result.samples)) == ("regression", samples)
