"""The commands that measure many commits: `log`, `bisect` and `history record`."""
