"""Show a record as terminal text, Markdown or HTML."""
