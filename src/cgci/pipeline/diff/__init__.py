"""Does the work of `cgci diff`: `inputs` reads runs from files, and `tabulate` makes a table of them."""
