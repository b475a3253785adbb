"""What a person should look at, for each student who has anything. Likeness is kept apart."""

from collections.abc import Iterator, Mapping, Sequence

from grader.authoring.assignment import Assignment
from grader.classroom.sheet import figure
from grader.classroom.standing import Standing
from grader.lms import Entry, Learner, Roster
from grader.loading.header import login_warning

# The share of the autograded points below which a score is very low.
_LOW = 0.4
_STATUS_NOTES = {
    "late": "Only late work, which does not count.",
    "no_submission": "Handed in nothing to grade.",
    "zeroed": "Set to 0 with --zero.",
}


def attention_notes(
    assignment: Assignment,
    most: float,
    standings: Sequence[Standing],
    entries: Sequence[Entry],
    roster: Roster | None,
    absent: Sequence[Learner],
) -> dict[str, list[str]]:
    """`absent` are on the gradebook, and have no standing. Files that seem to cheat come first."""
    logins = roster.logins if roster else {}
    notes = {
        it.student.id: list(dict.fromkeys(_notes(assignment, most, it, logins))) for it in standings
    }
    for student in absent:
        notes[student.id] = [f"{student.name or student.id} is on the gradebook, and has no work."]
    for entry in entries:
        if entry.fate == "refused" and entry.student in notes:
            notes[entry.student].append(f"{entry.path} was refused: {entry.reason}")
    suspected = (it.student.id for it in standings if it.summary and it.summary.suspicions)
    return {name: notes[name] for name in (*suspected, *notes) if notes[name]}


def _notes(
    assignment: Assignment, most: float, standing: Standing, logins: Mapping[str, str]
) -> Iterator[str]:
    student, summary, decision = standing.student, standing.summary, standing.decision
    yield from summary.suspicions if summary else ()
    if standing.status in _STATUS_NOTES:
        yield _STATUS_NOTES[standing.status]
    yield from student.notes
    yield from summary.notes if summary else ()
    earned = standing.ruled.score
    if summary and summary.status == "graded" and earned is not None and earned < _LOW * most:
        yield f"Earned only {figure(earned)} of {figure(most)}." if earned else "Earned no points."
    is_blank = standing.score is None and standing.status != "needs_marks"
    if decision.points is not None and (is_blank or decision.score is not None):
        cause = "there is no score to add them to" if is_blank else "it sets a score too"
        yield f"The decision's points have no effect, because {cause}."
    if student.submission and not student.submission.problem:
        login = student.login or logins.get(student.id) or None
        if warning := login_warning(assignment, student.submission.text, login):
            yield warning
