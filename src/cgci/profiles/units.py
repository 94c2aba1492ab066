"""Put costs from different profiles on one footing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cgci.model.profile import Key, Profile


def finest_decimals(profiles: Sequence[Profile]) -> dict[str, int]:
    return {
        event: max(other.decimals.get(event, 0) for other in profiles)
        for profile in profiles
        for event in profile.decimals
    }


def aligned(profiles: Sequence[Profile], decimals: Mapping[str, int]) -> list[Profile]:
    """With only the events that all have, in one order and one unit."""
    events = [event for event in profiles[-1].events if all(event in p.events for p in profiles)]
    return [_restated(profile, events, decimals) for profile in profiles]


def _restated(profile: Profile, events: list[str], decimals: Mapping[str, int]) -> Profile:
    terms = [
        (profile.events.index(e), 10 ** (decimals.get(e, 0) - profile.decimals.get(e, 0))) for e in events
    ]
    if terms == [(column, 1) for column in range(len(profile.events))]:
        return profile

    def row(costs: list[int]) -> list[int]:
        return [costs[column] * factor for column, factor in terms]

    def table(rows: dict[Key, list[int]]) -> dict[Key, list[int]]:
        return {key: row(costs) for key, costs in rows.items()}

    return replace(
        profile,
        events=events,
        self_costs=table(profile.self_costs),
        rows=profile.rows.restated(row),
        stacks=table(profile.stacks),
        unlisted=profile.unlisted and row(profile.unlisted),
        decimals=dict(decimals),
    )
