"""Give a routine the same identity on both sides, through renames, moves and changes of spelling."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from cgci.attribution.edits import Edits
from cgci.attribution.traces import Routine, Step, Trace
from cgci.languages.outline import Outline
from cgci.profiles.names import last_word

Clue = Callable[[Routine], Hashable]


def pair(base: Trace, head: Trace, edits: Edits | None) -> tuple[Trace, Trace]:
    """Both traces, under head's names."""
    if edits:
        paths = edits.head_paths
        base = base.renamed(
            {r: r._replace(file=paths[r.file]) for r in base.ran if paths.get(r.file, r.file) != r.file}
        )
        base = base.rewritten(_lambdas(base), lambda step: _named(step, edits.diff(step.routine.file).base))
        head = head.rewritten(_lambdas(head), lambda step: _named(step, edits.diff(step.routine.file).head))
    qualified = _qualified_names(base.ran | head.ran)
    base, head = base.renamed(qualified), head.renamed(qualified)
    return base.renamed(_renames(base, head, edits)), head


def _lambdas(trace: Trace) -> set[Routine]:
    return {routine for routine in trace.ran if routine.name in ("operator()", "_FUN", "__invoke")}


def _named(step: Step, outline: Outline) -> Routine:
    function = outline.function_at(step.line)
    return step.routine._replace(name=function.name) if function and function.name else step.routine


def _qualified_names(routines: set[Routine]) -> dict[Routine, Routine]:
    """Debug information gives an inlined copy of a file-local C++ function only its bare name."""
    candidates = defaultdict(list)
    for routine in routines:
        if "::" in routine.name:
            candidates[Routine(routine.file, last_word(routine.name))].append(routine)
    return {bare: found[0] for bare, found in candidates.items() if len(found) == 1}


def _renames(base: Trace, head: Trace, edits: Edits | None) -> dict[Routine, Routine]:
    gone, new = base.ran - head.ran, head.ran - base.ran
    renames: dict[Routine, Routine] = {}
    if not gone or not new:
        return renames

    def match(of_base: Clue, of_head: Clue) -> None:
        """Pair those that share a clue with each other and with nobody else."""
        groups: dict[Hashable, tuple[list[Routine], list[Routine]]] = defaultdict(lambda: ([], []))
        for side, (routines, clue) in enumerate([(gone, of_base), (new, of_head)]):
            for routine in routines:
                groups[clue(routine)][side].append(routine)
        for shared, (olds, news) in groups.items():
            if shared and len(olds) == len(news) == 1:
                renames[olds[0]] = news[0]
                gone.discard(olds[0])
                new.discard(news[0])

    def cost_and_calls(trace: Trace) -> Clue:
        costs, entries = trace.own_costs(min(trace.events.values())), trace.entries
        return lambda routine: costs[routine] and (costs[routine], entries.get(routine))

    def callers(trace: Trace, routines: set[Routine]) -> Clue:
        found = {
            callee: frozenset((caller and renames.get(caller, caller), count) for caller, count in calls)
            for callee, calls in trace.callers(routines).items()
        }
        return found.get

    def position(trace: Trace, is_base: bool) -> Clue:
        """Where in head a definition stands, if its name is gone from the other side's file."""

        def clue(routine: Routine) -> Hashable:
            if not edits or not (lines := trace.lines(routine)):
                return None
            diff, line = edits.diff(routine.file), min(lines)
            if any(
                f.name == last_word(routine.name) for f in (diff.head if is_base else diff.base).functions
            ):
                return None
            function = diff.head.function_at(diff.head_line(line) if is_base else line)
            return function and (routine.file, function)

        return clue

    match(lambda routine: routine.name, lambda routine: routine.name)
    match(lambda r: (r.file, last_word(r.name)), lambda r: (r.file, last_word(r.name)))
    match(position(base, True), position(head, False))
    match(cost_and_calls(base), cost_and_calls(head))
    if not edits:  # with a diff, a function that replaces another is better told as its caller's edit
        match(callers(base, gone), callers(head, new))
    return renames
