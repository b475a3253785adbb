"""Turn the files that a student hands in into a program."""
