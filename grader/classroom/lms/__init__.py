"""Reads a class as an LMS hands it over, and fills the gradebook that goes back."""

from grader.classroom.lms.columns import UnclearColumn
from grader.classroom.lms.download import read_class
from grader.classroom.lms.gradebook import Filled, Gradebook
from grader.classroom.lms.model import Download, Entry, Learner, Person
from grader.classroom.lms.roll import Roll, Roster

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
