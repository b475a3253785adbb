"""Runs a whole course: a class folder for each assignment, and the term that they add up to."""
