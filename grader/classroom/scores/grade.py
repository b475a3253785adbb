"""Works out the final score from a student's graded attempts and what people decided."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from grader.classroom.instructor.decisions import Decision
from grader.classroom.instructor.marks import Mark, Marked
from grader.classroom.instructor.rulings import Ruled
from grader.classroom.instructor.sheet import exact, figure
from grader.classroom.lms import Learner
from grader.classroom.lms.model import attempt_in_words
from grader.classroom.records.summary import Summary
from grader.core.printable import counted


class Graded(NamedTuple):
    """A student with one attempt in hand, and what its record says, if it has a file."""

    student: Learner
    summary: Summary | None
    ruled: Ruled
    version: str


class Grade(NamedTuple):
    """Holds a student's final score, and how it came about.

    `student` has the attempt that is shown. `steps` lead from its score to the final one. An
    attempt that is too late is shown all the same, but `counts` is False.
    """

    student: Learner
    summary: Summary | None
    ruled: Ruled
    marks: Sequence[Marked]
    status: str
    score: Decimal | None
    penalty: Decimal
    adjustment: Decimal | None
    decision: Decision
    why: str
    steps: list[tuple[str, str]]
    counts: bool
    # Each attempt in words, and what became of it.
    attempts: list[tuple[str, str]]
    # That of the work, which marks are for.
    version: str
    # The free late days that it takes.
    free_days: int = 0
    # Where the gradebook's column has another maximum: the score there, and that maximum.
    in_the_gradebook: tuple[Decimal, Decimal] | None = None
    # The added checks whose difference only the instructor is shown.
    withheld: Sequence[str] = ()
    # The markers' comments on the lines of this version.
    on_lines: Sequence[Mark] = ()

    @property
    def autograded(self) -> float | None:
        return self.summary.score if self.summary else None

    @property
    def marked(self) -> Decimal | None:
        """Return the sum of the marks, once they are all there."""
        given = [marked.points for marked in self.marks if marked.points is not None]
        return sum(given, Decimal(0)) if given and len(given) == len(self.marks) else None

    @property
    def parts(self) -> Sequence[Decimal | float | None]:
        """Return each Part's points, or nothing where the attempt's points do not count."""
        return self.ruled.parts if self.status not in ("late", "zeroed") else ()


def final_grade(
    on_time: Graded,
    others: Sequence[Graded],
    penalties: Sequence[float],
    marks: Sequence[Marked],
    decision: Decision,
    zeroed: bool,
    most: Decimal,
    free_days: int,
) -> Grade:
    """Return the grade with the fewest of the student's `free_days` that give the best score."""

    def best_possible(grade: Grade) -> Decimal:
        """Return the score if what is not yet marked or graded earns everything."""
        if grade.score is not None or not (grade.counts and grade.summary):
            return grade.score or Decimal(0)
        by_hand = sum(one.item.points if one.points is None else one.points for one in grade.marks)
        points = most if grade.ruled.score is None else grade.ruled.score + by_hand
        return min(points, points * (100 - grade.penalty) / 100)

    needed = (
        0 if decision.excused else max(attempt.student.days_late for attempt in (on_time, *others))
    )
    grades = (
        _grade(on_time, others, penalties, marks, decision, zeroed, most, days)
        for days in range(min(free_days, needed) + 1)
    )
    return max(grades, key=best_possible)


def _grade(
    on_time: Graded,
    others: Sequence[Graded],
    penalties: Sequence[float],
    marks: Sequence[Marked],
    decision: Decision,
    zeroed: bool,
    most: Decimal,
    free_days: int,
) -> Grade:
    def penalty(attempt: Graded) -> Decimal:
        days = attempt.student.days_late - free_days
        if decision.file:  # chosen work counts, however late it is
            days = min(days, len(penalties))
        return Decimal(str(penalties[days - 1])) if 0 < days <= len(penalties) else Decimal(0)

    def worth(attempt: Graded, marks: Sequence[Marked]) -> Decimal | None:
        if attempt.ruled.score is None:
            return None
        points = attempt.ruled.score + sum(marked.points or 0 for marked in marks)
        if not penalty(attempt) or points < 0:  # being late must not shrink a debt
            return Decimal(figure(points))
        return (points * (100 - penalty(attempt)) / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)

    def ranked(marks: Sequence[Marked]) -> list[Graded]:
        def rank(attempt: Graded) -> Decimal:
            # An attempt that could not be graded may be the better one, so there is no score yet.
            if (points := worth(attempt, marks)) is None:
                return Decimal("Infinity") if attempt.summary else Decimal("-Infinity")
            return points

        return sorted(rivals, key=rank, reverse=True)

    def would_give(attempt: Graded) -> str:
        if (points := worth(attempt, marks)) is None:
            return "has no score"
        after = " after its penalty" if penalty(attempt) else ""
        return f"would give {figure(points)}{after}"

    def fate(time: datetime | None, days_late: int, commit: str) -> str:
        is_chosen = (time, commit) == (chosen.student.time, chosen.student.commit)
        if decision.file:
            return "counts" if is_chosen else "was not chosen"
        if days_late > latest:
            return "came too late to count"
        if is_chosen:
            return "counts"
        rival = next((attempt for attempt in rivals if attempt.student.time == time), None)
        return would_give(rival) if rival else "was replaced by a later one"

    latest = len(penalties) + free_days
    rivals = list(others) if on_time.student.status == "late" and others else [on_time, *others]
    rivals = [attempt for attempt in rivals if attempt.student.days_late <= latest] or rivals[-1:]
    # Marks count if they are for the attempt that is the best without them, or with them.
    versions = {ranked(())[0].version, ranked(marks)[0].version}
    marks = [marked.for_files(versions) for marked in marks]
    chosen, *beaten = ranked(marks)
    why = "Your instructor has chosen the work that counts." if decision.file else ""
    if beaten:
        other = beaten[0].student
        kind = "late attempt" if other.days_late else "attempt on time"
        why = f"The better attempt counts. The {kind}, of {other.time}, {would_give(beaten[0])}."

    student, summary, ruled, version = chosen
    status, score = summary.status if summary else student.status, worth(chosen, marks)
    steps = list(_steps(summary.score, ruled, marks)) if summary and score is not None else []
    days = f"{counted(student.days_late, 'day')} late" if student.time else "Marked late"
    if not (counts := student.days_late <= latest or bool(decision.file)):
        status, score = "late", None
        steps.append((days, "does not count"))
    elif (
        score is not None
        and decision.score is None
        and any(marked.points is None for marked in marks)
    ):
        status, score = "needs_marks", None
    elif student.days_late and score is not None:
        free = f", less {counted(free_days, 'free day')}" if free_days else ""
        steps.append((f"{days}{free}: {figure(penalty(chosen))}% off", figure(score)))

    before = score
    if decision.score is not None:
        score = decision.score
        steps.append(("Score set by the instructor", figure(score)))
    elif decision.points is not None and score is not None:
        score = min(max(most, score), max(min(Decimal(0), score), score + decision.points))
        steps.append((f"Adjusted by the instructor: {decision.points:+}", figure(score)))
    adjustment = None if score is None else score - (before or 0)
    if decision.excused:
        status, score, adjustment, steps = "excused", None, None, []
        why = "You are excused from this work, so it does not count towards your total."
    if zeroed:
        status, score = "zeroed", Decimal(0)
        steps.append(("Set to 0 by the instructor", "0"))
    return Grade(
        student=student,
        summary=summary,
        ruled=ruled,
        marks=marks if summary else (),
        status=status,
        score=score,
        penalty=penalty(chosen),
        adjustment=adjustment,
        decision=decision,
        why=why,
        steps=steps,
        counts=counts,
        attempts=[
            (attempt_in_words(time, commit), fate(time, days, commit))
            for (time, days), commit in zip(student.attempts, student.commits, strict=False)
            if time
        ],
        version=version,
        free_days=free_days,
    )


def _steps(
    autograded: float | None, ruled: Ruled, marks: Sequence[Marked]
) -> Iterator[tuple[str, str]]:
    """Up to the late penalty, each with the sum so far."""
    total = exact(autograded or 0)
    yield "Autograded", figure(total)
    for effect in ruled.effects:
        total += effect.after - effect.before
        yield f"A ruling: {effect.words}", figure(total)
    for marked in marks:
        if marked.points is None:
            yield f"{marked.item.name}: not yet marked", ""
        else:
            total += marked.points
            yield (
                f"{marked.item.name}: {figure(marked.points)} of {figure(marked.item.points)}",
                figure(total),
            )
