"""Bound the length of text that comes from a project."""


def clip(text: str, most: int) -> str:
    """Return at most `most` characters, ending in an ellipsis if any were cut."""
    return text if len(text) <= most else text[: most - 1] + "…"
