"""Chooses the event by which to compare runs, which may come from different profilers."""

from cgci.errors import ProfileError, UsageError
from cgci.model.events import CYCLES, INSTRUCTIONS
from cgci.model.profile import UNLABELLED, Column, Profile


def choose_event(runs: list[Column], wanted: str | None) -> str:
    """Return `wanted` if every run counts it. By default, return instructions, or the first shared event.

    This also gives the profiles that event, where it is derived or they do not say what they count.
    """
    measured = [(run.name, run.profile) for run in runs if run.profile]
    if not measured:
        raise ProfileError("No run has any costs.", "Check the input.")
    if wanted == CYCLES:
        for _, profile in measured:
            profile.estimate_cycles()
    labelled = [(name, profile) for name, profile in measured if profile.events != [UNLABELLED]]
    unlabelled = [profile for _, profile in measured if profile.events == [UNLABELLED]]

    shared = _shared_events(labelled) if labelled else [wanted or INSTRUCTIONS]
    default = INSTRUCTIONS if INSTRUCTIONS in shared else shared[0]
    # A table that does not name its event is taken to count the default one, and no other.
    available = [default] if unlabelled else shared
    if wanted and wanted not in available:
        remedy = f"They share {', '.join(available)}."
        if wanted == CYCLES:
            remedy += " For cycles, profile with `--cache-sim=yes`."
        raise UsageError(f"Not every run counts {wanted}.", remedy)
    for profile in unlabelled:
        profile.events = [default]
        profile.decimals = {default: profile.decimals.get(UNLABELLED, 0)}
    return wanted or default


def _shared_events(named_profiles: list[tuple[str, Profile]]) -> list[str]:
    """Return the events that all the profiles count, in the first one's order, or raise if there are none."""
    _, first = named_profiles[0]
    shared = first.events
    for name, profile in named_profiles:
        if set(shared).isdisjoint(profile.events):
            raise ProfileError(
                f"{name} counts {', '.join(profile.events)}, and the runs before it {', '.join(shared)}: "
                "they have no event in common.",
                "Compare runs made by the same profiler, with the same options.",
            )
        shared = [event for event in shared if event in profile.events]
    return shared
