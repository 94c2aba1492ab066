"""The error that every reader raises."""

from cgci.errors import ProfileError

MAX_QUOTED_LENGTH = 60  # This is enough to recognise a line, which may be megabytes long.


class Malformed(Exception):
    """Says what is wrong with an input. Whoever drives the reader knows the file and line, and adds them."""

    def __init__(self, problem: str, remedy: str = "", line: int | None = None) -> None:
        super().__init__(problem)
        self.remedy = remedy
        self.line = line

    def located(self, origin: str, line: int, remedy: str) -> ProfileError:
        """Return the error to show the user. A line or a remedy that the reader gave takes precedence."""
        return ProfileError(f"{origin}, line {self.line or line or 1}: {self}.", self.remedy or remedy)


def quoted(text: str | bytes) -> str:
    """Return the start of some input in quotes, escaped so that it is safe to print on a terminal."""
    start = text.strip()[:MAX_QUOTED_LENGTH]
    return repr(start if isinstance(start, str) else start.decode(errors="replace"))
