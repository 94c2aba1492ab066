"""Readers for CSV, for tables of runs, and for cgci's own result.json and CSV files."""
