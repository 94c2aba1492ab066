"""From steps to rows of costs.

A step such as `fn=` holds until the next of its kind. So a cost line's function, file and callee are those
of the latest such steps, and a whole batch of lines can look them up at once."""

import numpy as np

from cgci.formats.callgrind.keys import (
    CALLEE,
    CALLEE_FILE,
    CALLEE_OBJECT,
    CALLS,
    COST,
    FILE,
    INLINED,
    JUMP,
    KINDS,
    NAME,
    OBJECT,
    Keys,
)
from cgci.formats.callgrind.steps import Steps
from cgci.model.arrays import Array, Numbering, exact, narrow, run_starts, spread
from cgci.model.profile import Function
from cgci.model.rows import OWN, Rows


class _Functions(Numbering[tuple[str, str, str]]):
    def __missing__(self, spelling: tuple[str, str, str]) -> int:
        return super().__missing__(tuple.__new__(Function, spelling))  # twice as quick as its constructor


class Follower:
    def __init__(self, keys: Keys, detailed: bool) -> None:
        self._names = [table.things for table in keys.names.values()]
        self._detailed = detailed
        self.functions = _Functions()
        self.restart()

    def restart(self) -> None:
        """At the start of a part."""
        # The steps of earlier batches that still hold. The first stands for all that have not come yet.
        self._kinds, self._values = np.zeros(1, np.uint8), np.zeros(1, np.int64)
        self._positions = dict.fromkeys((b"instr", b"line"), np.uint64(0))
        self.awaits_a_calls_cost = self.has_calls = False

    def rows(self, steps: Steps) -> Rows:
        """One for each cost line. Unless they are detailed, there are no calls and no files."""
        kinds, values = np.append(self._kinds, steps.kinds), np.append(self._values, steps.values)
        latest = {kind: _latest(kinds == kind) for kind in KINDS}
        at = np.flatnonzero(kinds == COST)
        opener = np.maximum(latest[CALLS], latest[JUMP])[at]
        is_own = opener <= np.append(0, at)[:-1]
        is_call = ~is_own & (kinds[opener] == CALLS)
        calls_so_far = np.append(0, at[is_call])
        self._hold(kinds, values, {kind: found[-1] for kind, found in latest.items()}, calls_so_far[-1])

        kept = np.flatnonzero(is_own | (is_call & self._detailed))
        at, is_call = at[kept], is_call[kept]
        in_object, home, name = (values[latest[kind][at]] for kind in (OBJECT, FILE, NAME))
        starts = run_starts(in_object, home, name)
        function = spread(self._numbers(in_object[starts], home[starts], name[starts]), starts, len(at))
        inlined = latest[INLINED][at]
        file = np.where(inlined > np.maximum(latest[NAME], latest[FILE])[at], values[inlined], home)

        callee, calls = np.full(len(at), OWN, np.int32), at[is_call]
        if len(calls):
            # A callee's object and file last for one call.
            places = (
                np.where(latest[kind][calls] > calls_so_far[:-1], values[latest[kind][calls]], own[is_call])
                for kind, own in ((CALLEE_OBJECT, in_object), (CALLEE_FILE, file))
            )
            callee[is_call] = self._numbers(*places, values[latest[CALLEE][calls]])
        return Rows(
            function=function,
            file=narrow(file * self._detailed),
            address=narrow(self._follow(b"instr", steps)[kept]),
            line=narrow(self._follow(b"line", steps)[kept]),
            callee=callee,
            count=exact(values[opener[kept]] * is_call),
            costs=steps.costs.take(kept, axis=0),
        )

    def _hold(self, kinds: Array, values: Array, last: dict[int, int], last_call: int) -> None:
        spent = dict.fromkeys([COST, CALLS, JUMP], last[COST])
        spent |= dict.fromkeys([CALLEE_OBJECT, CALLEE_FILE], last_call)
        held = [0, *sorted(at for kind, at in last.items() if at > spent.get(kind, 0))]
        self._kinds, self._values = kinds[held], values[held]
        self.awaits_a_calls_cost = last[CALLS] > max(last[COST], last[JUMP])
        self.has_calls |= last[CALLS] > 0

    def _follow(self, position: bytes, steps: Steps) -> Array:
        """Its value after each cost line."""
        if position not in steps.moves:
            return np.zeros(len(steps.costs), np.uint8)
        is_relative, moves = steps.moves[position]
        moves = np.append(self._positions[position], moves)
        travelled = np.cumsum(moves)
        reached: Array = travelled - (travelled - moves)[_latest(np.append(True, ~is_relative))]
        self._positions[position] = reached[-1]
        return reached[1:]

    def _numbers(self, *ids: Array) -> Array:
        """Of functions, given those of their objects, files and names."""
        parts = [map(names.__getitem__, of.tolist()) for names, of in zip(self._names, ids, strict=True)]
        return self.functions.column(zip(*parts, strict=True))


def _latest(holds: Array) -> Array:
    """For each row, the last one so far in which it holds, or else 0."""
    starts = np.append(0, np.flatnonzero(holds))
    return spread(starts, starts, len(holds))
