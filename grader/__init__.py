"""All that an assignment's rules import. docs/authoring.md shows how to use it."""

from grader.authoring.call import ANY, Call
from grader.authoring.part import Part, Student
from grader.runner.packing import Again, Case, Seeded

__all__ = ["ANY", "Again", "Call", "Case", "Part", "Seeded", "Student"]
