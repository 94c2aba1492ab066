"""`cgci init`: ask a project's build system for its benchmarks, and draft the files that measure them."""
