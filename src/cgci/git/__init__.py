"""Read a repository, and make private trees from it."""
