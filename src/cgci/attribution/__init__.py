"""Go from two profiles to the functions and lines that caused their difference.

The modules, in the order in which they work:

source_mapping  puts each cost in a function of the project's source, through inlining
source_profile  holds the result, and answers questions about it
pairing         gives a function the same identity on both sides
edits           finds the functions that the change touched, from each `file_diff`
suspects        chooses the functions that can be blamed
allocation      charges all other cost to the nearest suspect above it
case            runs those steps for one change
causes          ranks the suspects; `explain` is the way in
description     gives one suspect's line and parts, and `reasons` words why it moved
vectorisation   finds a loop that is no longer vectorised
"""
