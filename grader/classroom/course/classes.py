"""Bring one assignment's class folder up to date, and find its students in the course."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.classroom.choices import Choices, InCourse
from grader.classroom.course.course_file import Course, CourseEntry
from grader.classroom.folder import DECISIONS, MANIFEST, ClassFolder, digest
from grader.classroom.instructor.decisions import place_of_a_copy
from grader.classroom.instructor.files import InstructorFiles
from grader.classroom.lms import Gradebook, Learner, Person, Roll
from grader.classroom.lms.matching import match_by_address_or_name
from grader.classroom.lms.model import Lms
from grader.classroom.manifest import Manifest, last_run, read_manifest
from grader.classroom.run import ClassRun
from grader.classroom.scores.graded import GradedClass
from grader.classroom.scores.results import Results
from grader.core.errors import InputError
from grader.core.version import VERSION


class Owners(NamedTuple):
    """Gives, by a student's id in the class, one person or a group's members.

    Whoever is `unmatched` has a row of their own, and one who is `unknown` may be another row's.
    """

    people: dict[str, list[Person]]
    unmatched: list[Learner]
    unknown: set[str]


def owners(
    lms: Lms, students: Sequence[Learner], roll: Roll | None, worksheet: Roll | None
) -> Owners:
    """Find whose work each student of the class has handed in.

    `roll` is the course's gradebook, and `worksheet` Moodle's for this assignment.
    """
    handed_in = [student for student in students if not student.absent]
    found = dict(worksheet.roster(lms, handed_in).members) if worksheet else {}
    if roll and (lms == "moodle" or worksheet):
        found = _by_address_or_name(students, found, roll)
    elif roll:
        found = dict(roll.roster(lms, handed_in).members)
    elif lms == "git":
        found = {student.id: student.members for student in handed_in}
    else:
        found = {
            name: [member._replace(key=member.email) for member in own]
            for name, own in found.items()
            if all(member.email for member in own)
        }
    unmatched, unknown = [], set()
    for student in students:
        if student.id in found:
            continue
        key = student.id
        if lms == "moodle" or (lms in ("brightspace", "git") and roll):
            key = f"{student.name} ({student.id})"
            unknown.add(key)
        if roll or lms == "moodle":
            unmatched.append(student)
        found[student.id] = [Person(key, student.name, "")]
    return Owners({student.id: found[student.id] for student in students}, unmatched, unknown)


def _by_address_or_name(
    students: Sequence[Learner], members: dict[str, list[Person]], roll: Roll
) -> dict[str, list[Person]]:
    """Match without Moodle's numbers, which hold for one assignment only."""
    ids, people = [], []
    for student in students:
        for person in members.get(student.id) or [Person("", student.name, "")]:
            ids.append(student.id)
            people.append((person.email, person.name))
    found: dict[str, list[Person]] = {}
    for at, row in sorted(match_by_address_or_name(roll.sheet, people).items()):
        found.setdefault(ids[at], []).append(roll.people[row])
    return found


class TermClass(NamedTuple):
    """An assignment within the term, which has no `results` until it has a download.

    With a `failure`, they are the last that it had. `inputs` changes with what they follow from.
    """

    entry: CourseEntry
    results: Results | None = None
    manifest: Manifest | None = None
    owners: Owners = Owners({}, [], set())
    inputs: str = ""
    failure: str = ""
    # The keys of those whom the course's gradebook excuses from it.
    excused: Collection[str] = ()

    @property
    def has_faults(self) -> bool:
        summaries = self.results.graded.summaries.values() if self.results else ()
        return any(summary.status == "grader_error" for summary in summaries)


class Updater:
    def __init__(
        self,
        course: Course,
        roll: Roll | None,
        entry: CourseEntry,
        out: Path,
        spent: Mapping[str, int],
    ) -> None:
        """`spent` has each person's late days that other assignments take."""
        self._course, self._roll, self._entry, self._spent = course, roll, entry, spent
        self._folder = ClassFolder(out / entry.name)
        self._excused: Collection[str] = ()
        if roll and entry.column:
            self._excused = set(Gradebook(roll, entry.column).excused(roll.whole_roster()))

    def updated(
        self, inputs_then: str, jobs: int, allow_unconfined: bool, say: Callable[[str], object]
    ) -> TermClass:
        return self._updated(inputs_then, jobs, allow_unconfined, say)._replace(
            excused=self._excused
        )

    def _updated(
        self, inputs_then: str, jobs: int, allow_unconfined: bool, say: Callable[[str], object]
    ) -> TermClass:
        entry, folder = self._entry, self._folder
        if not (entry.download and entry.download.exists()):
            if not (folder.path / MANIFEST).exists():
                return TermClass(entry)
            return self._failed(f"its download, {entry.download or 'which it had'}, is gone.")
        try:
            with folder.locked(lambda: None):
                last = last_run(folder)
                choices = self._choices(last)._replace(allow_unconfined=allow_unconfined)
                inputs = _digest_of_inputs(choices, folder)
                if inputs == inputs_then and (kept := self._if_current(choices)):
                    return kept._replace(inputs=inputs)
                say(f"Running {entry.name}.")
                run = ClassRun.again(folder, last, choices)
                found = self._owners(run.download.lms, run.students)
                run.set_course(self._in_course(run.students, found))
                results = run.finish(jobs).results
                folder.told()
                return TermClass(entry, results, read_manifest(folder), found, inputs)
        except InputError as error:
            return self._failed(str(error))

    def _choices(self, last: Manifest | None) -> Choices:
        """Return the course's choices, with those that only the class has, such as --zero."""
        course, entry, roll = self._course, self._entry, self._roll
        book, column = entry.worksheet, None
        if not book and roll and entry.column and not roll.is_an_export:
            book, column = roll.path, entry.column
        kept = last.choices if last else Choices()
        return kept._replace(
            zone=course.zone or kept.zone,
            source=str(entry.download),
            assignment=entry.assignment,
            due=entry.due,
            late=course.late,
            gradebook=str(book) if book else None,
            column=column,
            part=None,
            course=InCourse(str(course.path.resolve()), course.late_days, course.grace_minutes),
        )

    def _stored(self) -> TermClass | None:
        graded, manifest = GradedClass.read(self._folder), read_manifest(self._folder)
        if not (graded and manifest):
            return None
        results = Results(graded, InstructorFiles(self._folder, True), manifest)
        found = self._owners(graded.lms, [grade.student for grade in results.everyone])
        return TermClass(self._entry, results, manifest, found)

    def _if_current(self, choices: Choices) -> TermClass | None:
        kept = self._stored()
        if not (kept and kept.results) or kept.has_faults:
            return None
        results = kept.results
        course = self._in_course([grade.student for grade in results.everyone], kept.owners)
        is_the_same = results.choices == choices._replace(course=course)
        return (
            kept if is_the_same and results.graded.decided == results.decided.files.digest else None
        )

    def _failed(self, why: str) -> TermClass:
        """Return the class with its last results, which still say which late days it takes."""
        try:
            kept = self._stored()
        except InputError:
            kept = None
        return (kept or TermClass(self._entry))._replace(failure=why)

    def _owners(self, lms: Lms, students: Sequence[Learner]) -> Owners:
        book = self._choices(None).gradebook
        is_a_worksheet = self._entry.worksheet or (self._roll and self._roll.lms == "moodle")
        worksheet = Roll(Path(book)) if book and is_a_worksheet else None
        return owners(lms, students, self._roll, worksheet)

    def _in_course(self, students: Sequence[Learner], found: Owners) -> InCourse:
        """Work out who is excused, and the days left. A group has its members' fewest."""
        course, left, excused = self._course, {}, []
        for student in students:
            keys = [person.key for person in found.people[student.id]]
            if not (members := [key for key in keys if key not in self._excused]):
                excused.append(student.id)
            spent = max((self._spent.get(key, 0) for key in members), default=0)
            if spent and any(days for _, days in student.attempts):
                left[student.id] = max(0, course.late_days - spent)
        file = str(course.path.resolve())
        return InCourse(file, course.late_days, course.grace_minutes, left, excused)


def _digest_of_inputs(choices: Choices, folder: ClassFolder) -> str:
    """Digest the files' sizes and times, so that a large download need not be read."""
    found: list[object] = [VERSION, sys.version]
    chosen = (row.cells["file"] for row in InstructorFiles(folder, False).sheets[DECISIONS].rows)
    copies = [str(place_of_a_copy(folder.path, name)) for name in chosen if name]
    for name in filter(None, (choices.source, choices.assignment, choices.gradebook, *copies)):
        top = Path(name)
        for path in (top, *sorted(top.rglob("*"))) if top.is_absolute() else ():
            if path.is_file() and "__pycache__" not in path.parts:
                stat = path.stat()
                found.append((str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return digest(found)
