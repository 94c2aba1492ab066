"""Reads the Callgrind format, and Cachegrind's dialect of it.

A file can have millions of lines, so they are handled a batch at a time, as NumPy columns:

line_kinds    names the things that a line can do
fields        reads all the numbers of a batch at once
keys          says what a line such as `fn=(3)` means
decoder       turns a batch of lines into columns, with those two
parser_state  gives each cost the function, file and callee that are in force
parts         adds up the costs of parts that have the same events
events        reads the names of events, and their formulas
parser        reads headers, checks totals and makes the profile
"""

from cgci.formats.callgrind.parser import parse

__all__ = ["parse"]
