"""The Callgrind format, and Cachegrind's dialect of it. Millions of lines are read in batches.

fields    read the numbers of a batch at once
keys      say what a line such as `fn=(3)` means
steps     turn a batch of lines into columns, with those two
follower  give each cost the function, file and callee that are in force
parts     read headers, check totals and add up a file's parts; `events` helps
"""

from cgci.formats.callgrind.parts import parse

__all__ = ["parse"]
