"""All that an assignment's rules import. docs/files.md describes each name."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["ANY", "Again", "Call", "Case", "Do", "Given", "Part", "Seeded", "Student", "about"]

if TYPE_CHECKING:
    from grader.assignment.compare.call import Call
    from grader.assignment.part import Part, Student
    from grader.core.cases.case import Again, Case, Given
    from grader.core.values import ANY, Do, Seeded, about
else:

    def __getattr__(name: str) -> object:
        """Import each on first use, so that a command can set the other core to work before."""
        for home in (
            ("core.values", "core.cases.case", "assignment.part") if name in __all__ else ()
        ):
            if name in (names := vars(import_module(f"grader.{home}"))):
                return names[name]
        raise AttributeError(f"module 'grader' has no attribute {name!r}")
