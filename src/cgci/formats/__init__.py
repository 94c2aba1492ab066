"""Bytes in, a Profile out: one module a format."""
