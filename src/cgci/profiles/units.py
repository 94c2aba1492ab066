"""Converts profiles to the same events and units, so that their costs can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cgci.model.profile import Key, Profile


def finest_decimals(profiles: Sequence[Profile]) -> dict[str, int]:
    """Return, for each event that has fractional costs, the most decimal places that any profile uses."""
    finest: dict[str, int] = {}
    for profile in profiles:
        for event, places in profile.decimals.items():
            finest[event] = max(finest.get(event, 0), places)
    return finest


def aligned(profiles: Sequence[Profile], decimals: Mapping[str, int]) -> list[Profile]:
    """Return the profiles with only the events that all have, in the last one's order, at these decimals."""
    events = [event for event in profiles[-1].events if all(event in other.events for other in profiles)]
    return [_converted(profile, events, decimals) for profile in profiles]


def _converted(profile: Profile, events: list[str], decimals: Mapping[str, int]) -> Profile:
    """Return a copy with these events and decimals, or the profile itself if it already has them."""
    indices_and_factors = [
        (profile.events.index(event), 10 ** (decimals.get(event, 0) - profile.decimals.get(event, 0)))
        for event in events
    ]
    if events == profile.events and all(factor == 1 for _, factor in indices_and_factors):
        return profile

    def convert(costs: list[int]) -> list[int]:
        return [costs[index] * factor for index, factor in indices_and_factors]

    def convert_all(table: dict[Key, list[int]]) -> dict[Key, list[int]]:
        return {key: convert(costs) for key, costs in table.items()}

    return replace(
        profile,
        events=events,
        self_costs=convert_all(profile.self_costs),
        rows=profile.rows.with_converted_costs(convert),
        stacks=convert_all(profile.stacks),
        unlisted=convert(profile.unlisted) if profile.unlisted else profile.unlisted,
        decimals=dict(decimals),
    )
