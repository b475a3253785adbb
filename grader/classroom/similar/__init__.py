"""Checks for copies: Python files that are more alike than honest work in their class is."""

from grader.classroom.similar.marking import aligned, shared_lines
from grader.classroom.similar.ranking import Pair, rank
from grader.classroom.similar.shortlisting import TOO_SHORT, Shortlist, shortlist

__all__ = ["TOO_SHORT", "Pair", "Shortlist", "aligned", "rank", "shared_lines", "shortlist"]
