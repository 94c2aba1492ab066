"""How a benchmark gets its verdict."""
