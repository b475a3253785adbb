"""Holds what an author runs, to start an assignment, generate its files and measure its rules."""
