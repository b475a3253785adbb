"""Checks for copies: Python files that are more alike than honest work in their class is."""

from grader.classroom.similar.marking import aligned, shared_lines
from grader.classroom.similar.ranking import TOO_SHORT, Pair, Shortlist, rank, shortlist

__all__ = ["TOO_SHORT", "Pair", "Shortlist", "aligned", "rank", "shared_lines", "shortlist"]
