"""Choose what to say once, then draw it as Markdown, text, CSV or HTML."""
