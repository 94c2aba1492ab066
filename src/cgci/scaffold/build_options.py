"""Search a project's on/off options for the fewest changes that bring out its benchmarks."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from cgci.scaffold.plan import ProjectPlan
from cgci.scaffold.project_copy import BuildSystemError

OptionValues = Mapping[str, bool]

_BENCHMARK_OPTION = re.compile(
    r"(bench[a-z]*|(?<![a-z])perf(ormance)?)([-_](tests?|enabled?|build|programs?|suite|targets?))?$", re.I
)
_TEST_OPTION = re.compile(r"(?<![a-z])(unit)?test(s|ing)?$", re.I)
_NEGATED_OPTION = re.compile(r"(?<![a-z])(no|disable|skip|without)(?![a-z])", re.I)


@dataclass(frozen=True, kw_only=True)
class ConfigureAttempt:
    """Records what came of configuring the project once."""

    overrides: OptionValues  # These were set on the command line.
    options: OptionValues  # These are all that the project declared, even if it then failed.
    outcome: ProjectPlan | BuildSystemError

    @property
    def benchmark_count(self) -> int:
        """Return how many benchmarks the project has when it is configured this way."""
        return len(self.outcome.programs) if isinstance(self.outcome, ProjectPlan) else 0

    def changes_to_turn(self, feature: re.Pattern[str], *, on: bool) -> dict[str, bool]:
        """Return the options that must change, and their new values, to turn a feature on or off.

        To turn the tests on, `BUILD_TESTS` must be true and `DISABLE_TESTS` false.
        """
        changes = {}
        for name, value in self.options.items():
            wanted = not on if _NEGATED_OPTION.search(name) else on
            if feature.search(name) and value != wanted:
                changes[name] = wanted
        return changes


def search(configure: Callable[[OptionValues], ConfigureAttempt]) -> ProjectPlan | None:
    """Return the plan with the most benchmarks. If none has any, raise the last failure or return None.

    For a project whose tests need a library that is not installed, the attempts are:

        (no overrides)                        fails, so the tests are turned off
        TESTS=OFF                             0 benchmarks
        TESTS=OFF BENCHMARKS=ON               2 benchmarks, so this is kept
        TESTS=OFF BENCHMARKS=ON ZLIB_PERF=ON  still 2, so ZLIB_PERF is left as it was
    """
    failures: list[BuildSystemError] = []

    def try_overrides(overrides: OptionValues) -> ConfigureAttempt:
        attempt = configure(overrides)
        if isinstance(attempt.outcome, BuildSystemError):
            failures.append(attempt.outcome)
            # Tests often need a library that the benchmarks do not.
            tests_off = {
                name: value
                for name, value in attempt.changes_to_turn(_TEST_OPTION, on=False).items()
                if name not in overrides and not _BENCHMARK_OPTION.search(name)
            }
            if tests_off:
                return try_overrides({**overrides, **tests_off})
        return attempt

    def turn_benchmarks_on(start: ConfigureAttempt) -> ConfigureAttempt:
        best = start
        # They are tried one at a time, since some are a dependency's, or choose where a library comes from.
        for name, value in start.changes_to_turn(_BENCHMARK_OPTION, on=True).items():
            attempt = try_overrides({**best.overrides, name: value})
            if attempt.benchmark_count > best.benchmark_count:
                best = attempt
        return best

    default = try_overrides({})
    best = turn_benchmarks_on(default)
    tests_on = default.changes_to_turn(_TEST_OPTION, on=True)
    if not best.benchmark_count and not failures and tests_on:  # The benchmarks may be a part of the tests.
        best = turn_benchmarks_on(try_overrides({**tests_on, **default.overrides}))
    if isinstance(best.outcome, ProjectPlan) and best.benchmark_count:
        return best.outcome
    if failures:
        raise failures[-1]
    return None
