"""Grade a class from its download, and write everything that the instructor gets."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import NamedTuple

from grader.authoring import frozen
from grader.authoring.suite import Suite
from grader.classroom import tables
from grader.classroom.folder import ClassFolder, write
from grader.classroom.overview import Rows, index_page
from grader.classroom.student import Row, settle
from grader.errors import InputError
from grader.grading.pipeline import Options, chosen_checks
from grader.grading.workers import Workers
from grader.lms import Download, Gradebook, Student
from grader.loading.header import login_warning
from grader.similar import Shortlist, shortlist

_STATUS_NOTES = {
    "late": "Only late work, which is not graded.",
    "no_submission": "Handed in nothing to grade.",
    "zeroed": "Set to 0 with --zero.",
}


class Plan(NamedTuple):
    suite: Suite
    download: Download
    folder: ClassFolder
    options: Options
    zeroed: Collection[str]
    due: str | None
    jobs: int
    gradebook: Gradebook | None = None
    gradebook_suffix: str = ""
    private_cases: bool = False


class Summary(NamedTuple):
    rows: Rows
    flagged: int
    attention: int
    notes: list[str]
    written: list[Path]


def grade_class(plan: Plan, progress: Callable[[int], object]) -> Summary:
    suite, folder, students = plan.suite, plan.folder, plan.download.students
    assignment, checks = suite.assignment, chosen_checks(suite, plan.options)
    if unknown := sorted(set(plan.zeroed) - {student.id for student in students}):
        raise InputError(f"--zero {unknown[0]}: no such student; use the `student` of grades.csv")
    dropped = folder.claim(assignment.name, plan.due, plan.zeroed)

    by_id = {}
    for student, row in _settle_all(plan):
        by_id[student.id] = row
        progress(1)
    rows = [(student, by_id[student.id]) for student in students]
    texts = {student.id: student.submission.text for student in students if student.submission}
    similar = shortlist(texts, assignment.given_code())

    most = sum(check.points for check in checks)
    credit = 0 if plan.options.part else assignment.settings.extra_credit / most
    parts = list(dict.fromkeys(check.part.number for check in checks))
    files: dict[str, str | bytes] = {
        "grades.csv": tables.grades_csv(rows, parts, credit),
        "entries.csv": tables.entries_csv(plan.download.entries),
        "similar.csv": tables.similar_csv(similar.pairs),
    }
    notes = [
        f"{entry.path} was refused: {entry.reason}"
        for entry in plan.download.entries
        if entry.fate == "refused" and entry.student not in by_id
    ]
    if plan.gradebook:
        filled = plan.gradebook.filled(students, {it.id: row.score for it, row in rows}, most)
        files[f"gradebook_filled{plan.gradebook_suffix}"] = filled.data
        notes += filled.notes
        for place, names in (
            ("gradebook", filled.only_in_gradebook),
            ("download", filled.only_in_download),
        ):
            notes += [f"Only in the {place}: {', '.join(names)}"] * bool(names)
    if plan.private_cases:
        files[frozen.FILE_NAME] = suite.drawn_text
    attention = _attention(plan, rows, similar)
    files["index.html"] = index_page(assignment, checks, folder, rows, similar, attention, notes)

    written = [folder.path / name for name in files]
    for path in written:
        write(path, files[path.name])
    records = (folder.record(student.id) for student in students if student.submission)
    folder.sweep({*written, *records, *(folder.page(student.id) for student in students)})
    return Summary(rows, similar.flagged, len(attention), dropped + notes, written)


def _settle_all(plan: Plan) -> Iterator[tuple[Student, Row]]:
    """Each student's row as it is finished. A job that fails gets one more try, by itself."""

    def arguments(student: Student) -> tuple[ClassFolder, Student, Options, bool]:
        return plan.folder, student, plan.options, student.id in plan.zeroed

    waiting = deque(plan.download.students)
    running: dict[Future[Row], Student] = {}
    interrupted = []
    with Workers(plan.suite, plan.jobs) as workers:
        while waiting or running:
            while waiting and len(running) < 2 * plan.jobs:
                student = waiting.popleft()
                running[workers.submit(settle, *arguments(student))] = student
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                student = running.pop(future)
                try:
                    yield student, future.result()
                except Exception:
                    interrupted.append(student)
        for student in interrupted:
            try:
                yield student, workers.submit(settle, *arguments(student)).result()
            except OSError:  # such as a full disk, which is no matter of this student's
                raise
            except Exception as error:
                yield student, settle(plan.suite, *arguments(student), repr(error))


def _attention(plan: Plan, rows: Rows, similar: Shortlist) -> dict[str, list[str]]:
    """What a person should look at, for each student who has anything."""
    notes = {student.id: [*student.notes, *row.notes] for student, row in rows}
    for student, row in rows:
        if row.status in _STATUS_NOTES:
            notes[student.id].insert(0, _STATUS_NOTES[row.status])
        if student.submission and not student.submission.problem:
            login = student.login or (plan.gradebook.login_of(student) if plan.gradebook else None)
            if warning := login_warning(plan.suite.assignment, student.submission.text, login):
                notes[student.id].append(warning)
    for entry in plan.download.entries:
        if entry.fate == "refused" and entry.student in notes:
            notes[entry.student].append(f"{entry.path} was refused: {entry.reason}")
    partners: dict[str, list[str]] = {}
    for pair in similar.listed:
        partners.setdefault(pair.a, []).append(pair.b)
        partners.setdefault(pair.b, []).append(pair.a)
    for name, others in partners.items():
        more = f" and {similar.partners[name] - 5} more" * (len(others) > 5)
        notes[name].append(f"Similar to {', '.join(others[:5])}{more}.")
    return {name: found for name, found in notes.items() if found}
