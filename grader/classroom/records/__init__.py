"""Grades each file of a class once, and keeps its record for later runs."""
