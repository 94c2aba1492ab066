"""Keep records of past commits on a git branch, and read trends from them."""
