"""`cgci diff`: read profiles from files, and tabulate them."""
