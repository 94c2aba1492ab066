"""The rules of each source language."""
