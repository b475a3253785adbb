"""Serves `grade review`, a local page that edits the files in which people decide things."""
