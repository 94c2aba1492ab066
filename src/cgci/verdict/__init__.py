"""How a benchmark gets its verdict. docs/architecture.md has the flow chart.

judge        the loop that puts the steps below in order; start reading here
calibrate    works out how the benchmark must be run
measuring    takes one revision's first run, for `compare`, `log`, `bisect` and `history record` alike
validity     checks for counts that look like a result and are not one; each gives a `refusal`
coverage     checks that a green verdict is about the change: that it ran, and no installed copy of it
sampling     pure: from the `samples` so far to the next one to take, or none
noise        pure: from the samples to a finding on each metric, set against chance and memory layout
chance       pure: the stopping rule that `noise` applies
time_check   checks the counts against the stopwatch; `time_reasons`, which is pure, says why time moved
decide       pure: from the findings, wall time, an `acceptance` and any refusal to the verdict

Only `decide` chooses a verdict.
"""
