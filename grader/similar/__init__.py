"""The copy check: which Python files are more alike than honest work in their class is."""

from grader.similar.marking import shared_lines
from grader.similar.ranking import Pair, rank
from grader.similar.shortlisting import Shortlist, shortlist

__all__ = ["Pair", "Shortlist", "rank", "shared_lines", "shortlist"]
