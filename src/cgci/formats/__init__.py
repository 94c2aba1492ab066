"""Turns bytes into profiles. `load.load` is the entry point for a file whose format is not known.

callgrind/  reads the Callgrind and Cachegrind formats
profilers/  reads the reports of valgrind's annotate scripts, and the output of other profilers
tables/     reads CSV, tables of runs, and the files that cgci itself writes

`perf_stat` reads perf's counters, and `remarks` reads a compiler's log. The readers share the other modules.
"""
