"""An assignment with all of its cases, ready for any number of students."""

import contextlib
import hashlib
import marshal
import os
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from grader.assignment import frozen
from grader.assignment.assignment import BUILT_IN, PACKAGE, Assignment
from grader.assignment.course_tests import Plan
from grader.assignment.part import Check, Part
from grader.assignment.settings import read_text
from grader.core.arguments import Start
from grader.core.cases.batch import Batch, StoredBatch
from grader.core.cases.case import Case, Given
from grader.core.errors import InputError
from grader.core.printable import first_few
from grader.sandbox.runner.limits import MOST_RUNS

# By a check's id: its cases, and how many of them are enumerated.
Gathered = Mapping[str, tuple[Batch, int]]
_PACKERS = ("core/cases/batch.py", "core/cases/case.py", "core/arguments.py", "core/version.py")
_MOST_NAMED = 20


class Suite:
    def __init__(self, assignment: Assignment, drawn_text: str | None = None) -> None:
        """`drawn_text` replaces the assignment's own cases.json."""
        self.assignment = assignment
        self.drawn_text = drawn_text or read_text(assignment.folder / frozen.FILE_NAME)
        digest = hashlib.sha256(self.drawn_text.encode()).hexdigest()
        self.id = hashlib.sha256((assignment.digest() + digest).encode()).hexdigest()
        gathered = _load_packed(assignment, self.id)
        if assignment.tests:
            gathered = {}
        elif gathered is None:
            drawn = frozen.loads(self.drawn_text, assignment.classes)
            with assignment.blame_author():
                gathered = {
                    check.id: self._gather(check, drawn)
                    for check in assignment.checks
                    if check.cases
                }
            if not drawn.seed:  # private cases are written nowhere
                _save_packed(assignment, self.id, gathered)
        self.batches = {name: batch for name, (batch, _) in gathered.items()}
        self.enumerated = {name: count for name, (_, count) in gathered.items()}

    @cached_property
    def watched(self) -> list[tuple[Plan, "Suite"]]:
        """Return the cases that come from each copy of a course's tests, the public ones first."""
        if not (tests := self.assignment.tests):
            return []
        texts = [(tests.public.plan, self.drawn_text)]
        for copy in dict.fromkeys([tests.visible, tests.whole]):
            if copy and copy is not tests.public:
                texts.append((copy.plan, read_text(copy.folder / frozen.FILE_NAME)))
        return [
            (plan, Suite(self.assignment.with_parts([unit.as_part() for unit in plan.units]), text))
            for plan, text in texts
        ]

    @cached_property
    def seed(self) -> int:
        return frozen.seed_of(self.drawn_text)

    @cached_property
    def files(self) -> dict[str, str]:
        """Return each data file, as it is handed out, or else as the first case has it."""
        found = self.assignment.data_files()
        for batch in self.batches.values():
            for case in () if isinstance(batch, StoredBatch) else batch.cases:
                for name, text in case.files.items():
                    found.setdefault(name, text)
        return found

    def published(self) -> list[str]:
        """Tell the author which data files students get to see."""
        names = self._data_names
        lines = [f"Data files that students get: {', '.join(names)}"] if names else []
        return [*lines, *self.shown_in_reports()]

    def shown_in_reports(self) -> list[str]:
        """Tell the author which further files the visible tests' cases hold."""
        shown = [self]
        if tests := self.assignment.tests:
            plans = (tests.public.plan, tests.visible.plan)
            shown = [suite for plan, suite in self.watched if plan in plans]
        names = dict.fromkeys(name for suite in shown for name in suite.files)
        if not (others := [name for name in names if name not in self._data_names]):
            return []
        return [f"Files that a report may show: {first_few(others, _MOST_NAMED)}"]

    @property
    def _data_names(self) -> list[str]:
        return [*self.assignment.data_files(), *self.assignment.settings.data]

    def quotes_errors(self, part: Part) -> bool:
        """Tell whether any answer of the Part holds the words of an exception of Python's own."""
        return part in self._quoting

    @cached_property
    def _quoting(self) -> set[Part]:
        groups = (check for check in self.assignment.checks if check.group)
        return {
            check.part
            for check in groups
            if any(case.answer.caught for case in self.batches[check.id].cases)
        }

    def _gather(self, check: Check, drawn: frozen.FrozenCases) -> tuple[Batch, int]:
        """Return the check's cases, and how many of them are enumerated."""
        assert check.cases
        cases = list(check.cases())
        enumerated = len(cases)
        if check.group:
            if check.id not in drawn.answered:
                raise InputError(
                    f"{check.id} has no frozen cases; run `grade freeze`, and take the rule out"
                    " if the solution no longer has such cases"
                )
            cases += drawn.answered[check.id]
        if check.drawn:
            if check.id not in drawn.cases:
                raise InputError(f"{check.id} has no frozen cases; run `grade freeze`")
            cases += map(tuple, drawn.cases[check.id])
        if not cases:
            raise InputError(f"{check.id} has no cases")
        fitted = [_fitted(check, case) for case in cases]
        return Batch(fitted, self.assignment.classes, lasting=True), enumerated


def _fitted(check: Check, case: Case) -> Given:
    """Fit a case to its Part, or refuse it. Only a `Given` may leave arguments to defaults."""
    part, count = check.part, len(check.part.parameters)
    fits = isinstance(case, tuple) and (
        len(case) == count or (len(case) < count and type(case) is Given)
    )
    if not fits:
        raise InputError(
            f"a case of {check.id} is {case!r:.60}, but must be a tuple of the"
            f" {count} argument(s) of {part.signature}"
        )
    given = Given.of(case)
    if type(given.runs) is not int or not 0 <= given.runs <= MOST_RUNS:
        raise InputError(f"{check.id}: runs must be a whole number, at most {MOST_RUNS:,}")
    if given.typed and not part.prints:
        raise InputError(f"{check.id} types lines, so its Part needs prints=True")
    return (
        given
        if part.start == Start.CALL or given.start != Start.CALL
        else given.but(start=part.start)
    )


def load_suite(name_or_folder: str) -> Suite:
    return Suite(Assignment(name_or_folder))


def _load_packed(assignment: Assignment, suite_id: str) -> Gathered | None:
    if assignment.folder.parent != BUILT_IN:
        return None
    try:
        key, rows = marshal.loads(_packed_path(assignment).read_bytes())
    except (EOFError, OSError, TypeError, ValueError):
        return None
    if key != _packed_key(suite_id):
        return None
    return {
        name: (StoredBatch(packed, count, assignment.classes), enumerated)
        for name, packed, count, enumerated in rows
    }


def _save_packed(assignment: Assignment, suite_id: str, gathered: Gathered) -> None:
    """Keep a built-in assignment's packed cases beside its bytecode, since loading beats building.

    Only built-in ones are kept: their cases follow from their files alone, which an author's rules
    may not.
    """
    if assignment.folder.parent != BUILT_IN:
        return
    if not all(batch.is_plain for batch, _ in gathered.values()):
        return
    rows = [
        (name, batch.packed, batch.count, enumerated)
        for name, (batch, enumerated) in gathered.items()
    ]
    path = _packed_path(assignment)
    unfinished = path.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):  # as with bytecode, a folder that is read-only is no fault
        path.parent.mkdir(exist_ok=True)
        unfinished.write_bytes(marshal.dumps((_packed_key(suite_id), rows)))
        unfinished.replace(path)


def _packed_path(assignment: Assignment) -> Path:
    return assignment.folder / "__pycache__" / f"cases.{sys.implementation.cache_tag}.packed"


def _packed_key(suite_id: str) -> list[object]:
    return [suite_id, *((PACKAGE / name).read_bytes() for name in _PACKERS)]
