"""A class as an LMS hands it over, and the gradebook that goes back."""

from grader.lms.columns import UnclearColumn
from grader.lms.download import read_class
from grader.lms.gradebook import Filled, Gradebook
from grader.lms.model import Download, Entry, Learner, Person
from grader.lms.roll import Roll, Roster

__all__ = [
    "Download",
    "Entry",
    "Filled",
    "Gradebook",
    "Learner",
    "Person",
    "Roll",
    "Roster",
    "UnclearColumn",
    "read_class",
]
