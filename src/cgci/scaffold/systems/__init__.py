"""One module for each build system that `cgci init` knows."""
