"""The errors that cgci reports. Each says what failed, where, and what to try."""

from typing import Self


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
        """Return the problem, with the remedy on the next line."""
        return f"{self.problem}\n{self.remedy}".strip()

    def prefixed(self, prefix: str) -> Self:
        """Return the same error with words in front, which say where it happened."""
        copy = Exception.__new__(type(self))
        CgciError.__init__(copy, prefix + self.problem, self.remedy, self.log)
        return copy

    def __str__(self) -> str:
        return f"{self.message}\n\n{self.log}".strip()


class UsageError(CgciError):
    """The command line or the configuration is wrong."""

    exit_status = 2


class ProfileError(CgciError):
    """A file is not a whole profile."""


class IncomparableError(CgciError):
    """A benchmark runs, but its counts would say nothing about a change."""


class SkippedError(CgciError):
    """A framework's case chose not to run, as one may for want of a CPU feature."""


class UnexpectedError(CgciError):
    """Stands for an exception that cgci did not foresee, so that it can be reported like any other error."""

    def __init__(self, cause: Exception) -> None:
        import traceback  # Every command loads this module, and few need a traceback.

        remedy = "This is probably a fault in cgci. Please report it, with the log."
        if isinstance(cause, OSError):
            remedy = "Check the path, its permissions and the free disk space."
        stack = "".join(traceback.format_tb(cause.__traceback__)).rstrip()
        super().__init__(f"cgci met an unexpected `{type(cause).__name__}`: {cause}.", remedy, stack)


def as_cgci_error(error: Exception) -> CgciError:
    """Return any exception as an error that can be reported. Error boundaries call this."""
    return error if isinstance(error, CgciError) else UnexpectedError(error)
