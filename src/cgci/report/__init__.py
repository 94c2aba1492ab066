"""Choose what to say once, then render it as Markdown, text, CSV or HTML."""
