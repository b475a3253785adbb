"""All that an assignment's rules import. docs/rules.md describes each name."""

from grader.authoring.part import Part, Student
from grader.cases.case import Again, Case, Given
from grader.compare.call import Call
from grader.values import ANY, Do, Seeded, about

__all__ = ["ANY", "Again", "Call", "Case", "Do", "Given", "Part", "Seeded", "Student", "about"]
