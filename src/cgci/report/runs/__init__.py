"""Reports on any number of runs side by side, for `cgci diff` and `cgci log`."""
