"""Bring every class of a course up to date, and write the term."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from grader.classroom.course import outputs
from grader.classroom.course.classes import TermClass, Updater
from grader.classroom.course.course_file import Course
from grader.classroom.course.totals import Standing, Term, grades_by_person, limits_in
from grader.classroom.folder import MANIFEST, ClassFolder, stem_of
from grader.classroom.instructor.files import InstructorFiles
from grader.classroom.instructor.sheet import figure
from grader.classroom.lms import Gradebook, Roll
from grader.classroom.lms.policy import parse_due
from grader.classroom.manifest import Change, read_manifest
from grader.classroom.outputs.csv_files import table
from grader.classroom.outputs.term_notice import MEMORY, taken_by_the_term
from grader.core.errors import InputError

FORMAT = 2
_WRITTEN = ("term.csv", "index.html", "changes.csv", "students/*", "gradebook_filled.*")


class Memory(NamedTuple):
    """Holds what term.json keeps of the last run.

    By each assignment's name, it has its `inputs`, and how many `events` its history had. By each
    student, it has their `total` and what was `shown` for each assignment. `changes` are the last
    that there were. Format 2 adds what was `taken` of each class, and the `limits` on free days.
    """

    inputs: Mapping[str, str] = {}
    events: Mapping[str, int] = {}
    totals: Mapping[str, str] = {}
    shown: Mapping[str, Mapping[str, str]] = {}
    changes: Sequence[Sequence[str]] = ()
    are_fresh: bool = False
    taken: Mapping[str, str] = {}
    limits: Mapping[str, Mapping[str, int]] = {}


class TermReport(NamedTuple):
    term: Term
    changes: list[Change]
    notes: list[str]
    written: list[Path]


class TermRun:
    """A run of a course that is checked against its gradebook. Only `finish` writes."""

    def __init__(
        self, course: Course, folder: ClassFolder, jobs: int, allow_unconfined: bool
    ) -> None:
        self._course, self._folder = course, folder
        self._jobs, self._allow_unconfined = jobs, allow_unconfined
        self._roll = Roll(course.gradebook, for_a_term=True) if course.gradebook else None
        taken: dict[str, str] = {}
        for entry in course.assignments:
            place, own = f"assignment {entry.name}", (folder.path / entry.name).resolve()
            if own in (Path(entry.assignment), entry.download):
                raise course.error(place, f"its results would go into {own}. Choose another --out.")
            if not (self._roll and entry.column):
                continue
            try:
                column = Gradebook(self._roll, entry.column).column
            except InputError as error:
                cause = str(error).replace("with --column", "with the key column")
                raise InputError(f"{course.error(place, '')}{cause}") from None
            if (other := taken.setdefault(column, entry.name)) != entry.name:
                raise course.error(place, f"{other} has the column {column} too.")

    def finish(self, say: Callable[[str], object]) -> TermReport:
        folder, last = self._folder, self._last_run()
        left_out = list(self._left_out(last))
        term = self._term(last, say)
        if (limits := limits_in(term)) != last.limits:
            term = self._term(_memory(term, last)._replace(limits=limits), say)
        now = _memory(term, last)._replace(limits=limits)
        changes = list(_changes(term, last, now)) if last.totals else []
        if folder.is_untold and last.are_fresh:
            changes = [*(Change(*change) for change in last.changes), *changes]
        now = now._replace(changes=changes or last.changes, are_fresh=bool(changes))

        files: dict[str, str | bytes] = {
            "term.csv": outputs.term_csv(term),
            "changes.csv": table(Change._fields, changes),
        }
        notes = [
            *left_out,
            *term.notes(),
            *(note for term_class in term.classes for note in _class_notes(term_class)),
        ]
        if self._roll:
            name = f"gradebook_filled{self._roll.path.suffix or '.csv'}"
            files[name], gradebook_notes = outputs.filled_gradebook(term, self._roll)
            notes += gradebook_notes
        notes = list(dict.fromkeys(notes))
        files["index.html"] = outputs.index_page(
            term, [Change(*change) for change in now.changes], notes
        )
        own = {
            f"students/{stem_of(row.person.key)}.html": outputs.student_page(term, row)
            for row in term.rows
        }
        own[MEMORY] = json.dumps({"format": FORMAT, **now._asdict()}) + "\n"
        for name, content in (files | own).items():
            folder.stage(name, content)
        folder.commit([*files, *own])
        return TermReport(term, changes, notes, [folder.path / name for name in files])

    def _last_run(self) -> Memory:
        folder, path = self._folder, self._folder.path / MEMORY
        if (folder.path / MANIFEST).exists():
            raise InputError(f"{folder.path} holds one class, and no term. Choose another --out.")
        folder.recover()
        if not path.exists():
            folder.require_unused((*_WRITTEN, "feedback.*", "cases.json"))
            return Memory()
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("format") not in (1, FORMAT):
                raise InputError(
                    f"{folder.path} was written by a newer grade; choose another --out"
                )
            return Memory(**stored)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(f"{path} is not grade's own; choose another --out") from None

    def _left_out(self, last: Memory) -> Iterator[str]:
        """Yield a note on each class with people's decisions that the course no longer lists.

        Raises InputError if it may have been renamed, since those would then stop counting.
        """
        top, entries = self._folder.path, self._course.assignments
        listed = [top / entry.name for entry in entries if (top / entry.name).exists()]
        for path in sorted(found.parent for found in top.glob(f"*/{MANIFEST}")):
            manifest = None if any(map(path.samefile, listed)) else read_manifest(ClassFolder(path))
            if not manifest:
                continue
            sheets = InstructorFiles(ClassFolder(path), False).sheets.values()
            if not (manifest.choices.zero or any(sheet.rows for sheet in sheets)):
                continue
            heirs = [entry for entry in entries if str(entry.download) == manifest.choices.source]
            if path.name in last.inputs:
                heirs += (entry for entry in entries if entry.name not in last.inputs)
            if heirs:
                raise self._course.error(
                    "",
                    f"it has no assignment {path.name}, so the marks and decisions in {path} would"
                    f" stop counting. To keep them, rename that folder to {top / heirs[0].name}. To"
                    f" drop them, move it out of {top}.",
                )
            yield f"{path} is not in the course, so its marks and decisions do not count."

    def _term(self, last: Memory, say: Callable[[str], object]) -> Term:
        """Run the classes in the order of their deadlines, in which late days are spent."""
        entries = sorted(
            self._course.assignments,
            key=lambda entry: parse_due(entry.due) if entry.due else datetime.max,
        )
        classes, spent = [], Counter[str]()
        for entry in entries:
            limits = last.limits.get(entry.name, {}).items()
            withheld = Counter({key: self._course.late_days - most for key, most in limits})
            updater = Updater(self._course, self._roll, entry, self._folder.path, spent | withheld)
            inputs = last.inputs.get(entry.name, "")
            classes.append(updater.updated(inputs, self._jobs, self._allow_unconfined, say))
            for key, (grade, *others) in grades_by_person(classes[-1]).items():
                spent[key] += 0 if others or key in classes[-1].excused else grade.free_days
        return Term(self._course, classes, self._roll.people if self._roll else ())


def _class_notes(term_class: TermClass) -> Iterator[str]:
    if term_class.results and term_class.manifest and not term_class.failure:
        doubts = (f"Is the assignment right? {doubt}" for doubt in term_class.results.doubts[:3])
        for note in (*doubts, *term_class.manifest.notes, *term_class.results.notes()):
            yield f"{term_class.entry.name}: {note}"


def _memory(term: Term, last: Memory) -> Memory:
    events = {
        term_class.entry.name: len(term_class.manifest.history)
        for term_class in term.classes
        if term_class.manifest
    }
    return Memory(
        inputs={term_class.entry.name: term_class.inputs for term_class in term.classes},
        events={**last.events, **events},
        taken={
            term_class.entry.name: taken_by_the_term(term_class.results)
            for term_class in term.classes
            if term_class.results
        },
        totals={row.person.key: figure(row.total) for row in term.rows},
        shown={
            row.person.key: {
                cell.name: cell.words or f"{figure(cell.score)} of {figure(cell.most)}"
                for cell in row.cells
                if cell.state != "not_yet"
            }
            for row in term.rows
        },
    )


def _changes(term: Term, last: Memory, now: Memory) -> Iterator[Change]:
    """Yield each changed total, and each changed score too, since the gradebook has the scores."""
    for row in term.rows:
        key = row.person.key
        before, after = last.totals.get(key, ""), now.totals[key]
        reasons = list(_reasons(term, row, last, now))
        if reasons or before != after:
            yield Change(key, before, after, "; ".join(reasons) or "changed groups or weights")
    for key in sorted(last.totals.keys() - now.totals.keys()):
        yield Change(key, last.totals[key], "", "no longer in the course")


def _reasons(term: Term, row: Standing, last: Memory, now: Memory) -> Iterator[str]:
    old, new = last.shown.get(row.person.key, {}), now.shown[row.person.key]
    for cell, term_class in zip(row.cells, term.classes, strict=True):
        name = cell.name
        if name in new and old.get(name) != new[name]:
            since = (
                term_class.manifest.history[last.events.get(name, 0) :]
                if term_class.manifest
                else ()
            )
            student = cell.grade.student.id if cell.grade else None
            whys = dict.fromkeys(
                event.change.why for event in since if event.change.student == student
            )
            gradebook_notes = f"{name} went from {old[name]} to" if name in old else f"{name} is"
            yield ", by ".join([f"{gradebook_notes} {new[name]}", *whys])
    yield from (f"{name} is no longer in the course" for name in old if name not in new)
