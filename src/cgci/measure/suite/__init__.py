"""Expand the benchmarks that a configuration declares to the programs and cases of a built tree."""
