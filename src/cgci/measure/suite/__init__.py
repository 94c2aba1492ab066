"""From the benchmarks that a configuration names to the programs and cases that a built tree has."""
