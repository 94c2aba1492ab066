"""Turn a report's blocks or rows into Markdown, terminal text or CSV."""
