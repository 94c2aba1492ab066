"""Tell whether a pull request got slower, by how much, and which line did it."""

__version__ = "0.1.0"
