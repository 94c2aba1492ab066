"""One module for each build system that `cgci init` knows, beside the readers of their output."""
