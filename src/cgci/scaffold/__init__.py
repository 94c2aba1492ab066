"""The work of `cgci init`: ask a build system for its benchmarks, and propose files that measure them."""
