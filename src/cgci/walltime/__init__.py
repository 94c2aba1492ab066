"""Native runs, and the statistics that compare their times."""
