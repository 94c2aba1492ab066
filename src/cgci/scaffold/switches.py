"""Search a project's on/off options for the fewest changes that bring out its benchmarks."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from cgci.scaffold.plan import Plan
from cgci.scaffold.site import RefusalError

Switches = Mapping[str, bool]

_BENCHMARKS = re.compile(
    r"(bench[a-z]*|(?<![a-z])perf(ormance)?)([-_](tests?|enabled?|build|programs?|suite|targets?))?$", re.I
)
_TESTS = re.compile(r"(?<![a-z])(unit)?test(s|ing)?$", re.I)
_NEGATIVE = re.compile(r"(?<![a-z])(no|disable|skip|without)(?![a-z])", re.I)


@dataclass(frozen=True)
class Attempt:
    options: Switches  # each that the project declared, even if it then failed
    outcome: Plan | RefusalError

    @property
    def count(self) -> int:
        return len(self.outcome.programs) if isinstance(self.outcome, Plan) else 0

    def turning(self, kind: re.Pattern[str], *, on: bool) -> dict[str, bool]:
        wanted = {name: on != bool(_NEGATIVE.search(name)) for name in self.options if kind.search(name)}
        return {name: value for name, value in wanted.items() if value != self.options[name]}


def search(configure: Callable[[Switches], Attempt]) -> Plan | None:
    failures: list[RefusalError] = []

    def attempt(switches: Switches) -> tuple[Switches, Attempt]:
        tried = configure(switches)
        if isinstance(tried.outcome, RefusalError):
            failures.append(tried.outcome)
            # Tests often need a library that the benchmarks do not.
            tests = tried.turning(_TESTS, on=False)
            if off := {n: v for n, v in tests.items() if n not in switches and not _BENCHMARKS.search(n)}:
                return attempt({**switches, **off})
        return switches, tried

    def with_benchmarks(switches: Switches, best: Attempt) -> Attempt:
        # One at a time, since some are a dependency's, or choose where a library comes from.
        for name, value in best.turning(_BENCHMARKS, on=True).items():
            more, tried = attempt({**switches, name: value})
            if tried.count > best.count:
                switches, best = more, tried
        return best

    switches, plain = attempt({})
    best = with_benchmarks(switches, plain)
    if not best.count and not failures and (tests := plain.turning(_TESTS, on=True)):
        best = with_benchmarks(*attempt({**tests, **switches}))  # benchmarks may be a part of the tests
    if isinstance(best.outcome, Plan) and best.count:
        return best.outcome
    if failures:
        raise failures[-1]
    return None
