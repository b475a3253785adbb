"""Lists what a person should look at, for each student who has anything. Likeness is kept apart."""

from collections.abc import Iterator, Mapping, Sequence

from grader.assignment.assignment import Assignment
from grader.classroom.instructor.sheet import figure
from grader.classroom.lms import Entry, Roster
from grader.classroom.lms.due import parse_due
from grader.classroom.scores.grade import Grade
from grader.classroom.scores.results import Results
from grader.submission.loading.header import login_warning

# The share of the autograded points below which a score is very low.
_LOW = 0.4
_STATUS_NOTES = {
    "late": "Only late work, which does not count.",
    "no_submission": "Handed in nothing to grade.",
    "zeroed": "Set to 0 with --zero.",
}


def attention_notes(
    assignment: Assignment, results: Results, entries: Sequence[Entry], roster: Roster | None
) -> dict[str, list[str]]:
    """Return the notes by student. Files that seem to cheat come first."""
    grades = results.grades
    logins = roster.logins if roster else {}
    notes = {
        grade.student.id: list(dict.fromkeys(_notes(assignment, results, grade, logins)))
        for grade in grades
    }
    for student in results.absent:
        notes[student.id] = [f"{student.name or student.id} is on the gradebook, and has no work."]
    for entry in entries:
        if entry.fate == "refused" and entry.student in notes:
            notes[entry.student].append(f"{entry.path} was refused: {entry.reason}")
    suspected = (grade.student.id for grade in grades if grade.summary and grade.summary.suspicions)
    return {name: notes[name] for name in (*suspected, *notes) if notes[name]}


def _notes(
    assignment: Assignment, results: Results, grade: Grade, logins: Mapping[str, str]
) -> Iterator[str]:
    most, usual = results.autograded_most, results.choices.due and parse_due(results.choices.due)
    student, summary, decision = grade.student, grade.summary, grade.decision
    yield from summary.suspicions if summary else ()
    if grade.status == "excused":
        return
    if grade.status in _STATUS_NOTES:
        yield _STATUS_NOTES[grade.status]
    yield from student.notes
    yield from summary.notes if summary else ()
    earned = grade.ruled.score
    if summary and summary.status == "graded" and earned is not None and earned < _LOW * most:
        yield f"Earned only {figure(earned)} of {figure(most)}." if earned else "Earned no points."
    is_blank = grade.score is None and grade.status != "needs_marks"
    if decision.points is not None and (is_blank or decision.score is not None):
        cause = "there is no score to add them to" if is_blank else "it sets a score too"
        yield f"The decision's points have no effect, because {cause}."
    if decision.due and usual and decision.due < usual:
        yield f"Their own deadline, {decision.due}, is before the class's, and has no effect."
    if student.submission and not student.submission.problem:
        login = student.login or logins.get(student.id) or None
        if warning := login_warning(assignment, student.submission.text, login):
            yield warning
