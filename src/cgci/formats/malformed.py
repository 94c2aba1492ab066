"""What a reader raises. Whoever drives the reader knows the file and the line, and adds them."""

from cgci.errors import ProfileError


class Malformed(Exception):
    def __init__(self, problem: str, remedy: str = "", line: int | None = None) -> None:
        super().__init__(problem)
        self.remedy = remedy
        self.line = line

    def located(self, origin: str, line: int, remedy: str) -> ProfileError:
        """The line and the remedy that the reader gave, if any, take precedence."""
        return ProfileError(f"{origin}, line {self.line or line or 1}: {self}.", self.remedy or remedy)


def quoted(text: str | bytes) -> str:
    """Short, and safe to print on a terminal."""
    start = text.strip()[:60]
    return repr(start if isinstance(start, str) else start.decode(errors="replace"))
