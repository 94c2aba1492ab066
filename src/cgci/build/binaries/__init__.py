"""Read built programs and libraries."""
