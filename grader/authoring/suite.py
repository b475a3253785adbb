"""An assignment with all of its cases, ready for any number of students."""

import hashlib

from grader.authoring import frozen
from grader.authoring.assignment import Assignment
from grader.authoring.part import Check
from grader.authoring.settings import read_text
from grader.child.calling import PROGRAM
from grader.errors import InputError
from grader.runner.packing import Batch, Case, Given


class Suite:
    def __init__(self, assignment: Assignment, drawn_text: str | None = None) -> None:
        """`drawn_text` replaces the assignment's own cases.json."""
        self.assignment = assignment
        self.drawn_text = drawn_text or read_text(assignment.folder / frozen.FILE_NAME)
        self._drawn = frozen.loads(self.drawn_text, assignment.classes)
        self.seed = self._drawn.seed
        self.id = hashlib.sha256((assignment.digest() + self._drawn.digest).encode()).hexdigest()
        self.batches: dict[str, Batch] = {}
        self.enumerated: dict[str, int] = {}
        with assignment.blame_author():
            for check in assignment.checks:
                if check.cases:
                    self._gather(check, list(check.cases()))

    def _gather(self, check: Check, cases: list[Case]) -> None:
        self.enumerated[check.id] = len(cases)
        if check.group:
            if check.id not in self._drawn.answered:
                raise InputError(
                    f"{check.id} has no frozen cases; run `grade freeze`, and take the rule out"
                    " if the solution no longer has such cases"
                )
            cases += self._drawn.answered[check.id]
        if check.drawn:
            if check.id not in self._drawn.cases:
                raise InputError(f"{check.id} has no frozen cases; run `grade freeze`")
            cases += map(tuple, self._drawn.cases[check.id])
        if not cases:
            raise InputError(f"{check.id} has no cases")
        count = len(check.part.parameters)
        for case in cases:
            if (
                not isinstance(case, tuple)
                or len(case) > count
                or (len(case) < count and type(case) is not Given)
            ):
                raise InputError(
                    f"a case of {check.id} is {case!r:.60}, but must be a tuple of the"
                    f" {count} argument(s) of {check.part.signature}"
                )
        if check.part.function == PROGRAM:
            cases = [case if type(case) is Given else Given() for case in cases]
        if any(type(case) is Given and case.typed for case in cases) and not check.part.prints:
            raise InputError(f"{check.id} types lines, so its Part needs prints=True")
        self.batches[check.id] = Batch(cases, self.assignment.classes, lasting=True)


def load_suite(name_or_folder: str) -> Suite:
    return Suite(Assignment(name_or_folder))
