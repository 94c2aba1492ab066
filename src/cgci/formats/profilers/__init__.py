"""Readers for annotate reports, collapsed stacks, `perf script` and VTune. Each file is one run."""
