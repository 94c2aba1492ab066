"""Pure reasoning about profiles: function names and identity, inclusive cost, and tables of runs."""
