"""The work of each command, which knows nothing of GitHub or of the terminal."""
