"""`cgci compare`: check out, build, measure and judge two revisions.

command      the steps, from the request to the output folder
matching     builds both sides, and pairs each of head's benchmarks with base's
benchmarks   has each pair judged by `cgci.verdict`, and makes its result
explaining   adds the causes, the profiles and the page's section
"""
