"""Reads the events of a Callgrind file: those that it records, and those that it defines by a formula."""

import re
from typing import NamedTuple

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.model.profile import Profile

_OLD_NAMES = {"I2mr": "ILmr", "D2mr": "DLmr", "D2mw": "DLmw"}
_DEFINITION = re.compile(r"(?P<event>[^\s=:]++)\s*+=(?P<sum>[^:]*)")
_TERM = re.compile(r"(?:(?P<factor>0x[0-9a-fA-F]{1,16}+|[0-9]{1,20}+)\s*+\*?\s*+)?(?P<event>[^\s*]+)")

_Weights = dict[str, int]  # by recorded event


def event_names(text: str) -> list[str]:
    """Return the events in a list such as `Ir Dr Dw`, with old names replaced by current ones."""
    events = [_OLD_NAMES.get(name, name) for name in text.split()]
    limits.check_events(len(events))
    if not events or len(set(events)) < len(events):
        raise Malformed("the list of events must name each event once")
    return events


class _Formula(NamedTuple):
    """Holds a formula's terms, each an event and its factor, and the line that defines it."""

    terms: list[tuple[str, int]]
    line: int


class EventFormulas:
    """Collects lines such as `event: Misses = I1mr + 2 * D1mr : a long name`.

    A formula may use another that comes later, so none is worked out until the file has been read.
    """

    def __init__(self) -> None:
        self._formulas: dict[str, _Formula] = {}

    def read(self, text: str, line: int) -> None:
        """Keep the formula in the value of an `event:` line, if it has one."""
        if definition := _DEFINITION.match(text):
            terms = [_parse_term(term.strip()) for term in definition["sum"].split("+")]
            self._formulas[definition["event"]] = _Formula(terms, line)
            limits.check_events(len(self._formulas))

    def apply(self, profile: Profile) -> None:
        """Add each event that has a formula to the profile, unless the profile records it."""
        resolved = {event: {event: 1} for event in profile.events}
        derived = [event for event in self._formulas if event not in resolved]
        limits.check_events(len(resolved) + len(derived))
        for event in derived:
            profile.derive(event, self._resolve(event, resolved, needed_by=()))

    def _resolve(self, event: str, resolved: dict[str, _Weights], needed_by: tuple[str, ...]) -> _Weights:
        """Return an event as a weighted sum of recorded ones, and keep the answer in `resolved`.

        `needed_by` is the chain of formulas that led to this event.
        """
        if event in resolved:
            return resolved[event]
        if event in needed_by or event not in self._formulas:
            fault = "depends on itself" if event in needed_by else "is not an event"
            line = self._formulas[needed_by[-1]].line
            raise Malformed(f"{quoted(event)} in this formula {fault}", line=line)
        formula = self._formulas[event]
        weights: _Weights = {}
        for name, factor in formula.terms:
            for recorded, weight in self._resolve(name, resolved, (*needed_by, event)).items():
                weights[recorded] = weights.get(recorded, 0) + factor * weight
        if max(weights.values()) >= limits.MAX_NUMBER:
            raise Malformed("this formula's factors are too large", line=formula.line)
        resolved[event] = weights
        return weights


def _parse_term(text: str) -> tuple[str, int]:
    """Return the event and the factor in a term such as `2 * D1mr`."""
    term = _TERM.fullmatch(text)
    if not term:
        raise Malformed(f"{quoted(text)} is not an event with an optional factor")
    event, factor = term["event"], term["factor"] or "1"
    return _OLD_NAMES.get(event, event), int(factor, 16 if "x" in factor else 10)
