"""All that an assignment's rules import. docs/authoring.md shows how to use it."""

from grader.authoring.call import Call
from grader.authoring.comparing import ANY, about
from grader.authoring.part import Part, Student
from grader.child.values import Do
from grader.runner.packing import Again, Case, Given, Seeded

__all__ = ["ANY", "Again", "Call", "Case", "Do", "Given", "Part", "Seeded", "Student", "about"]
