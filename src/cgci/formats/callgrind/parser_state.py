"""Turns decoded lines into rows of costs.

A line such as `fn=` stays in force until the next of its kind. So a cost line's function, file and callee
are those of the latest such lines, and a whole batch of cost lines can look them up at once.
"""

from collections.abc import Iterator

import numpy as np

from cgci.formats.callgrind.decoder import DecodedLines
from cgci.formats.callgrind.keys import KeyDecoder
from cgci.formats.callgrind.line_kinds import (
    CALLEE,
    CALLEE_FILE,
    CALLEE_OBJECT,
    CALLS,
    COST,
    FILE,
    FUNCTION,
    INLINED_FILE,
    JUMP,
    KINDS,
    OBJECT,
)
from cgci.model.arrays import Array, Numbering, exact, narrow, run_starts, spread
from cgci.model.profile import Function
from cgci.model.rows import NO_CALLEE, Rows


class _FunctionNumbering(Numbering[tuple[str, str, str]]):
    """Numbers functions. They are looked up as plain tuples, and only a new one is made a `Function`."""

    def __missing__(self, parts: tuple[str, str, str]) -> int:
        # This is twice as quick as calling the constructor.
        return super().__missing__(tuple.__new__(Function, parts))


class _LinesInForce:
    """Finds, for any line, the latest line of each kind so far.

    Line 0 is a placeholder, whose value is 0. It is the answer when no line of a kind has come yet.
    """

    def __init__(self, kinds: Array, values: Array) -> None:
        self.kinds = kinds
        self.values = values
        self.latest = {kind: _latest_true(kinds == kind) for kind in KINDS}

    def value(self, kind: int, lines: Array) -> Array:
        """Return the value of this kind that is in force at each of the lines."""
        values: Array = self.values[self.latest[kind][lines]]
        return values

    def value_since(self, kind: int, lines: Array, *, since: Array, default: Array) -> Array:
        """Return the value in force at each of the lines if it was set after `since`, or else `default`."""
        latest = self.latest[kind][lines]
        return np.where(latest > since, self.values[latest], default)


class ParserState:
    """Tracks the names and positions that are in force, from one batch of a part to the next."""

    def __init__(self, keys: KeyDecoder, detailed: bool) -> None:
        self._names = keys.names
        self._detailed = detailed
        self.functions = _FunctionNumbering()
        self.start_part()

    def start_part(self) -> None:
        """Forget everything that is in force. Functions keep their numbers."""
        # These are the lines of earlier batches that are still in force, after the placeholder.
        self._carried_kinds = np.zeros(1, np.uint8)
        self._carried_values = np.zeros(1, np.int64)
        self._last_positions = dict.fromkeys((b"instr", b"line"), np.uint64(0))
        self.awaits_call_cost = False
        self.has_calls = False

    def rows(self, lines: DecodedLines) -> Rows:
        """Return a row for each cost line. Unless the parse is detailed, there are no calls and no files.

        With `fl=a.c` and `fn=f` in force, these lines give three rows, all of them in function f:

            10 5          a.c, line 10: a self cost of 5
            cfn=g
            calls=2 30
            +1 70         a.c, line 11: 2 calls to g, which cost 70
            fi=inline.h
            4 8           inline.h, line 4: a self cost of 8
            jump=1 9
            *             no row, since this only says where the jump starts
        """
        in_force = _LinesInForce(
            np.append(self._carried_kinds, lines.kinds), np.append(self._carried_values, lines.values)
        )
        # A call or a jump claims the next cost line. Any other cost line holds a self cost.
        cost_lines = np.flatnonzero(in_force.kinds == COST)
        call_or_jump = np.maximum(in_force.latest[CALLS], in_force.latest[JUMP])[cost_lines]
        is_self_cost = call_or_jump <= _previous(cost_lines)
        is_call = ~is_self_cost & (in_force.kinds[call_or_jump] == CALLS)
        self._carry_over(in_force, last_call_cost=cost_lines[is_call].max(initial=0))

        kept = np.flatnonzero(is_self_cost | is_call if self._detailed else is_self_cost)
        cost_lines, is_call = cost_lines[kept], is_call[kept]
        file = _source_files(in_force, cost_lines)
        function = self._functions_in_force(in_force, cost_lines)
        callee = np.full(len(kept), NO_CALLEE, np.int32)
        if is_call.any():
            callee[is_call] = self._callees(in_force, cost_lines[is_call], caller_files=file[is_call])
        return Rows(
            function=function,
            file=narrow(file if self._detailed else np.zeros_like(file)),
            address=narrow(self._absolute_positions(b"instr", lines)[kept]),
            line=narrow(self._absolute_positions(b"line", lines)[kept]),
            callee=callee,
            count=exact(np.where(is_call, in_force.value(CALLS, cost_lines), 0)),
            costs=lines.costs.take(kept, axis=0),
        )

    def _carry_over(self, in_force: _LinesInForce, last_call_cost: int) -> None:
        """Keep, for the next batch, the last line of each kind, unless a cost line has used it up."""
        last = {kind: latest[-1] for kind, latest in in_force.latest.items()}
        used_up_to = {
            COST: last[COST],
            CALLS: last[COST],
            JUMP: last[COST],
            CALLEE_OBJECT: last_call_cost,
            CALLEE_FILE: last_call_cost,
        }
        carried = [0, *sorted(line for kind, line in last.items() if line > used_up_to.get(kind, 0))]
        self._carried_kinds = in_force.kinds[carried]
        self._carried_values = in_force.values[carried]
        self.awaits_call_cost = last[CALLS] > max(last[COST], last[JUMP])
        self.has_calls |= last[CALLS] > 0

    def _functions_in_force(self, in_force: _LinesInForce, cost_lines: Array) -> Array:
        """Return the number of each cost line's function."""
        objects, files, names = (in_force.value(kind, cost_lines) for kind in (OBJECT, FILE, FUNCTION))
        # Consecutive lines mostly share a function, so it is looked up only where it changes.
        starts = run_starts(objects, files, names)
        functions = self._function_numbers(objects[starts], files[starts], names[starts])
        return spread(functions, starts, len(cost_lines))

    def _callees(self, in_force: _LinesInForce, call_costs: Array, caller_files: Array) -> Array:
        """Return the number of the callee for the cost line of each call.

        A callee's object and file last for one call. Where they are not given, they are the caller's.
        """
        previous_call = _previous(call_costs)
        caller_objects = in_force.value(OBJECT, call_costs)
        return self._function_numbers(
            objects=in_force.value_since(
                CALLEE_OBJECT, call_costs, since=previous_call, default=caller_objects
            ),
            files=in_force.value_since(CALLEE_FILE, call_costs, since=previous_call, default=caller_files),
            names=in_force.value(CALLEE, call_costs),
        )

    def _function_numbers(self, objects: Array, files: Array, names: Array) -> Array:
        """Return the numbers of functions, given the numbers of their objects, files and names."""

        def texts(table: str, numbers: Array) -> Iterator[str]:
            return map(self._names[table].things.__getitem__, numbers.tolist())

        return self.functions.column(
            zip(texts("object", objects), texts("file", files), texts("function", names), strict=True)
        )

    def _absolute_positions(self, name: bytes, lines: DecodedLines) -> Array:
        """Return the address or line number of each cost line, or zeros if it is absent or unwanted.

        A position is the running sum, less that sum as it stood before the latest absolute position:

            written      10  +2  40  -1
            running sum  10  12  52  51
            less          0   0  12  12
            position     10  12  40  39
        """
        if name not in lines.positions:
            return np.zeros(len(lines.costs), np.uint8)
        written = lines.positions[name]
        # The last position of the previous batch goes first, as an absolute one.
        values = np.append(self._last_positions[name], written.values)
        latest_absolute = _latest_true(np.append(True, ~written.is_relative))
        running_sum = np.cumsum(values)
        positions: Array = running_sum - (running_sum - values)[latest_absolute]
        self._last_positions[name] = positions[-1]
        return positions[1:]


def _source_files(in_force: _LinesInForce, cost_lines: Array) -> Array:
    """Return the file in which each cost line's code is written. `fi=` lasts until an `fn=` or an `fl=`."""
    last_reset = np.maximum(in_force.latest[FUNCTION], in_force.latest[FILE])[cost_lines]
    function_files = in_force.value(FILE, cost_lines)
    return in_force.value_since(INLINED_FILE, cost_lines, since=last_reset, default=function_files)


def _previous(lines: Array) -> Array:
    """Return the entry before each of the lines, with 0 for the first."""
    return np.append(0, lines)[:-1]


def _latest_true(mask: Array) -> Array:
    """Return, for each entry, the index of the latest true one so far, or else 0."""
    starts = np.append(0, np.flatnonzero(mask))
    return spread(starts, starts, len(mask))
