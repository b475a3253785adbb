"""Assignments: their Parts, rules and cases."""
