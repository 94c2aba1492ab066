"""Build a revision, and inspect what the build made."""
