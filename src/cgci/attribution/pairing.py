"""Give a function the same identity on both sides, through renames, moves and changes of spelling."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from cgci.attribution.edits import Edits
from cgci.attribution.source_profile import SourceFrame, SourceFunction, SourceProfile
from cgci.languages.outline import Outline
from cgci.languages.registry import BARE_CLOSURE_NAMES
from cgci.model.sides import Sides
from cgci.profiles.names import last_word

Renames = dict[SourceFunction, SourceFunction]
# A key gives a value that a function has on both sides, or a false one if it cannot tell.
PairingKey = Callable[[SourceFunction], Hashable]


def pair(profiles: Sides[SourceProfile], edits: Edits | None) -> Sides[SourceProfile]:
    """Return both profiles under head's names."""
    base, head = profiles
    if edits:
        base = base.renamed(_moves_with_files(base, edits))
        base = _merge_closures(base, lambda file: edits.diff(file).base)
        head = _merge_closures(head, lambda file: edits.diff(file).head)
    qualified = _qualify_bare_names(base.ran | head.ran)
    base, head = base.renamed(qualified), head.renamed(qualified)
    return Sides(base.renamed(_find_renames(base, head, edits)), head)


def _moves_with_files(base: SourceProfile, edits: Edits) -> Renames:
    """Return the new identities of base's functions whose files were renamed."""
    moves = {}
    for function in base.ran:
        head_file = edits.head_paths.get(function.file, function.file)
        if head_file != function.file:
            moves[function] = function._replace(file=head_file)
    return moves


def _merge_closures(profile: SourceProfile, outline_of: Callable[[str], Outline]) -> SourceProfile:
    """Give each closure that has only a bare name to the function in whose text it stands."""

    def enclosing_function(frame: SourceFrame) -> SourceFunction:
        definition = outline_of(frame.function.file).function_at(frame.line)
        if definition and definition.name:
            return frame.function._replace(name=definition.name)
        return frame.function

    closures = {function for function in profile.ran if function.name in BARE_CLOSURE_NAMES}
    return profile.reassigned(closures, enclosing_function)


def _qualify_bare_names(functions: set[SourceFunction]) -> Renames:
    """Return the qualified name for each bare name that can mean only one function in its file.

    Debug information gives an inlined copy of a file-local C++ function only its bare name."""
    candidates = defaultdict(list)
    for function in functions:
        if "::" in function.name:
            candidates[_with_bare_name(function)].append(function)
    return {bare: qualified[0] for bare, qualified in candidates.items() if len(qualified) == 1}


def _with_bare_name(function: SourceFunction) -> SourceFunction:
    return SourceFunction(function.file, last_word(function.name))


def _find_renames(base: SourceProfile, head: SourceProfile, edits: Edits | None) -> Renames:
    """Pair the functions that ran only on base with those that ran only on head, by the surest keys first."""
    gone, new = base.ran - head.ran, head.ran - base.ran
    renames: Renames = {}
    if not gone or not new:
        return renames

    def pair_by(base_key: PairingKey, head_key: PairingKey) -> None:
        """Pair the functions that share a key with each other and with no other."""
        new_by_key = _by_unique_key(new, head_key)
        for key, old_function in _by_unique_key(gone, base_key).items():
            if new_function := new_by_key.get(key):
                renames[old_function] = new_function
                gone.remove(old_function)
                new.remove(new_function)

    pair_by(lambda function: function.name, lambda function: function.name)
    pair_by(_with_bare_name, _with_bare_name)
    if edits:
        pair_by(_position_key(base, edits, is_base=True), _position_key(head, edits, is_base=False))
    pair_by(_cost_and_calls_key(base), _cost_and_calls_key(head))
    # With a diff, a function that replaces another is better told as its caller's edit.
    if not edits:
        pair_by(_callers_key(base, gone, renames), _callers_key(head, new, renames))
    return renames


def _by_unique_key(functions: set[SourceFunction], key_of: PairingKey) -> dict[Hashable, SourceFunction]:
    """Return the functions by key, without those that share theirs or have none."""
    groups = defaultdict(list)
    for function in functions:
        groups[key_of(function)].append(function)
    return {key: group[0] for key, group in groups.items() if key and len(group) == 1}


def _position_key(profile: SourceProfile, edits: Edits, *, is_base: bool) -> PairingKey:
    """Key a function by where in head its definition stands, if the other side's file lacks its name."""

    def position(function: SourceFunction) -> Hashable:
        lines = profile.lines(function)
        if not lines:
            return None
        diff = edits.diff(function.file)
        other_side = diff.head if is_base else diff.base
        if any(definition.name == last_word(function.name) for definition in other_side.functions):
            return None
        definition = diff.head.function_at(diff.head_line(min(lines)) if is_base else min(lines))
        return (function.file, definition) if definition else None

    return position


def _cost_and_calls_key(profile: SourceProfile) -> PairingKey:
    """Key a function by its self cost and its number of calls."""
    costs, calls = profile.self_costs(min(profile.events.values())), profile.call_counts
    return lambda function: (costs[function], calls.get(function)) if costs[function] else None


def _callers_key(profile: SourceProfile, functions: set[SourceFunction], renames: Renames) -> PairingKey:
    """Key each of these functions by who calls it, under head's names, and how often."""

    def head_name(caller: SourceFunction | None) -> SourceFunction | None:
        return renames.get(caller, caller) if caller else None

    keys = {
        callee: frozenset((head_name(caller.function), caller.calls) for caller in callers)
        for callee, callers in profile.callers(functions).items()
    }
    return keys.get
