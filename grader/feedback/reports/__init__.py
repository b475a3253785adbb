"""Views of a record: terminal text and HTML."""
