"""From two profiles to the functions and lines that caused their difference.

scope     tell the project's code from libraries
traces    hold costs by source function; `retelling` puts them there, through inlining
pairing   give a function the same identity on both sides
edits     find the functions that the change touched, helped by `outline`
suspects  choose the functions that can be blamed
ledger    charge everything else to the nearest suspect above it
case      hold all that, and describe one suspect; `reasons` says why it moved
vectors   find a loop that is no longer vectorised
causes    rank the suspects
"""
