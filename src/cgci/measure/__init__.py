"""Build a tree, and run its benchmarks under valgrind."""
