"""The events of a Callgrind file: those that it records, and those that it defines by a formula."""

import re

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.model.profile import Profile

_OLD_NAMES = {"I2mr": "ILmr", "D2mr": "DLmr", "D2mw": "DLmw"}
_DEFINITION = re.compile(r"([^\s=:]++)\s*+=([^:]*)")
_TERM = re.compile(r"(?:(0x[0-9a-fA-F]{1,16}+|[0-9]{1,20}+)\s*+\*?\s*+)?([^\s*]+)")


def event_names(text: str) -> list[str]:
    events = [_OLD_NAMES.get(name, name) for name in text.split()]
    limits.check_events(len(events))
    if not events or len(set(events)) < len(events):
        raise Malformed("the list of events must name each event once")
    return events


class Formulas:
    """`event: Misses = I1mr + 2 * D1mr : a long name`. One may use another that comes later."""

    def __init__(self) -> None:
        self.pending: dict[str, tuple[int, list[tuple[str, int]]]] = {}

    def read(self, text: str, line: int) -> None:
        if definition := _DEFINITION.match(text):
            self.pending[definition[1]] = line, [_term(term.strip()) for term in definition[2].split("+")]
            limits.check_events(len(self.pending))

    def apply(self, profile: Profile) -> None:
        known = {event: {event: 1} for event in profile.events}  # each in terms of the recorded ones
        derived = [event for event in self.pending if event not in known]
        limits.check_events(len(known) + len(derived))
        for event in derived:
            profile.derive(event, self._weights(event, known, ()))

    def _weights(
        self, event: str, known: dict[str, dict[str, int]], users: tuple[str, ...]
    ) -> dict[str, int]:
        if event in known:
            return known[event]
        if event in users or event not in self.pending:
            fault = "depends on itself" if event in users else "is not an event"
            raise Malformed(f"{quoted(event)} in this formula {fault}", line=self.pending[users[-1]][0])
        line, terms = self.pending[event]
        weights: dict[str, int] = {}
        for name, factor in terms:
            for recorded, weight in self._weights(name, known, (*users, event)).items():
                weights[recorded] = weights.get(recorded, 0) + factor * weight
        if max(weights.values()) >= limits.NUMBER:
            raise Malformed("this formula's factors are too large", line=line)
        known[event] = weights
        return weights


def _term(text: str) -> tuple[str, int]:
    if not (term := _TERM.fullmatch(text)):
        raise Malformed(f"{quoted(text)} is not an event with an optional factor")
    factor = term[1] or "1"
    return _OLD_NAMES.get(term[2], term[2]), int(factor, 16 if "x" in factor else 10)
