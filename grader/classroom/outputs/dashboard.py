"""Makes the dashboard, which shows what to question, what to teach next, and whom to talk to."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from grader.assignment.assignment import Assignment
from grader.classroom.folder import stem_of
from grader.classroom.instructor.sheet import figure
from grader.classroom.lms import Entry, Roster
from grader.classroom.lms.policy import parse_due
from grader.classroom.manifest import HistoryEvent
from grader.classroom.outputs.similar_files import Likeness
from grader.classroom.scores.grade import Grade
from grader.classroom.scores.results import Results
from grader.classroom.similar import TOO_SHORT
from grader.feedback.reports.html import page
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
    """Return what a person should look at, for each student who has anything.

    Files that seem to cheat come first. Likeness is kept apart.
    """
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


_BINS = 10


def index_page(
    results: Results,
    changes: Sequence[HistoryEvent],
    similar: Likeness,
    attention: Mapping[str, list[str]],
    notes: Sequence[str],
) -> str:
    """Return the dashboard's HTML.

    `attention` has notes about single students, and `notes` those about the whole run.
    """
    grades = results.grades
    scores = [grade.score for grade in grades if grade.score is not None]
    ran = [
        (grade.summary, grade.ruled)
        for grade in grades
        if grade.summary and grade.summary.status == "graded"
    ]
    failed = Counter(
        check for summary, ruled in ran for check in set(summary.failed) - ruled.excused
    )
    return page(
        "index.html",
        title=results.graded.title,
        lms=results.graded.lms,
        choices=results.choices,
        grades=grades,
        names={grade.student.id: grade.student.name for grade in grades},
        stem_of=stem_of,
        figure=figure,
        statuses=Counter(grade.status for grade in grades),
        most=results.most,
        by_hand=results.most > Decimal(figure(results.autograded_most)),
        scored=len(scores),
        mean=statistics.mean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        histogram=_histogram(scores, math.floor(results.most)),
        part_numbers=[part.number for part in results.parts],
        ran=len(ran),
        percent=percent,
        rates=[
            (check, len(ran) - failed[check.id])
            for check in results.graded.checks
            if check.points or check.kind == "test"
        ],
        missed=_missed_bugs(results),
        doubts=results.doubts,
        groups=results.groups,
        changes=changes,
        attention=attention,
        notes=notes,
        similar=similar,
        group_of={
            name: at for at, group in enumerate(similar.groups, 1) for name in group["members"]
        },
        too_short=TOO_SHORT,
    )


def percent(some: int, of: int) -> int:
    """Round to the nearest, but keep 0 for nobody and 100 for everybody."""
    nearest = (200 * some + of) // (2 * of)
    return min(max(nearest, 1), 99) if 0 < some < of else nearest


def _missed_bugs(results: Results) -> list[tuple[str, int]]:
    """Return each bug that the students' own tests miss, with how many do, the commonest first."""
    titles = {check.id: check.title for check in results.graded.checks}
    missed = Counter[str]()
    for group in (
        candidate for candidate in results.groups if candidate.behaviour.kind == "misses"
    ):
        missed.update(dict.fromkeys(group.behaviour.slips, len(group.members)))
    return [(titles[check], count) for check, count in missed.most_common()]


def _histogram(scores: Sequence[Decimal], most: int) -> list[tuple[str, int]]:
    """Return the bars. Full marks have their own, and so have scores below 0 and above full."""
    step, counts = max(1, -(-most // _BINS)), Counter(map(math.floor, scores))
    below, above = sum(score < 0 for score in scores), sum(score >= most + 1 for score in scores)
    bins = [range(low, min(low + step, most)) for low in range(0, most, step)]
    bars = [
        (
            f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]),
            sum(counts[score] for score in span),
        )
        for span in (*bins, range(most, most + 1))
    ]
    if below:
        bars.insert(0, ("<0", below))
    if above:
        bars.append((f">{most}", above))
    return bars
