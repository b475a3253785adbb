"""Run a student's code: a source and calls go in, and observations come out."""
