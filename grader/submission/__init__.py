"""From the files that a student hands in to a program."""
