"""Build a revision, and run one of its benchmarks once, natively or under valgrind.

Nothing here compares two runs, or decides which run to make. That is the job of `cgci.verdict`.
"""
