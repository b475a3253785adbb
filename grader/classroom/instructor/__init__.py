"""Reads the files in which people decide things: decisions, rulings, the rubric and marks."""
