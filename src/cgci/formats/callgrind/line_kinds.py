"""The kinds of line in the body of a Callgrind file. They are plain integers, to be kept in arrays."""

NOTHING = 0  # a blank line, a comment, or a key that does not affect costs
COST = 1  # positions, then costs
CALLS = 2  # calls=, rcalls=
JUMP = 3  # jump=, jcnd=
CALLEE = 4  # cfn=
CALLEE_FILE = 5  # cfi=, cfl=
CALLEE_OBJECT = 6  # cob=
FUNCTION = 7  # fn=
FILE = 8  # fl=
INLINED_FILE = 9  # fi=, fe=
OBJECT = 10  # ob=

KINDS = range(COST, OBJECT + 1)  # all but NOTHING
KIND_BITS = 4  # enough to hold any kind
