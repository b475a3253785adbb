"""Finds the students who behave alike, and what that says of the assignment."""
