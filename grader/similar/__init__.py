"""The copy check: which Python files are more alike than honest work in their class is."""

from grader.similar.marking import shared_lines
from grader.similar.ranking import Pair, rank

__all__ = ["Pair", "rank", "shared_lines"]
