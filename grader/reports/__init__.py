"""Views of a record: terminal text, HTML, and the difference from the expected output."""
