"""Start valgrind, and read the files that it leaves."""
