"""The data that every layer shares."""
