"""Grading each file of a class once, and keeping its record for later runs."""
