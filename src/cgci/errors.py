"""Every error says what failed, where, and what to try."""


class CgciError(Exception):
    """Something failed. `log` is the end of the output that shows it."""

    exit_status = 1

    def __init__(self, problem: str, remedy: str = "", log: str = "") -> None:
        super().__init__(problem)
        self.problem = problem
        self.remedy = remedy
        self.log = log

    @property
    def message(self) -> str:
        return f"{self.problem}\n{self.remedy}".strip()

    def __str__(self) -> str:
        return f"{self.message}\n\n{self.log}".strip()


class UsageError(CgciError):
    """The command line or the configuration is wrong."""

    exit_status = 2


class ProfileError(CgciError):
    """A file is not a whole profile."""


class IncomparableError(CgciError):
    """A benchmark runs, but its counts would say nothing about a change."""
