"""Add the classes' grades up to one row for each student. Nothing here runs or writes."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from statistics import mean
from typing import Literal, NamedTuple

from grader.classroom.course.classes import TermClass
from grader.classroom.course.course_file import Course
from grader.classroom.lms import Person
from grader.classroom.lms.model import SET_BY_THE_STUDENT
from grader.classroom.lms.policy import parse_due
from grader.classroom.scores.grade import Grade


class Score(NamedTuple):
    name: str
    points: Fraction
    most: Fraction


def best_to_drop(groups: Sequence[tuple[int, Sequence[Score]]]) -> list[str]:
    """Return the names of the scores to drop: as in Canvas, those whose loss helps the student
    most.

    The `groups` share one percentage, and each may drop so many of its scores, but never its only
    one. A score drags the percentage down by the points that it lacks to reach it, so each round
    drops those that lack most, until the percentage stops rising.
    """
    everything = [score for _, scores in groups for score in scores]
    share = _share(everything)
    while True:
        dropped = [name for count, scores in groups for name in _worst(scores, count, share)]
        better = _share([score for score in everything if score.name not in dropped])
        if better <= share:
            return dropped
        share = better


def _share(scores: Sequence[Score]) -> Fraction:
    return Fraction(sum(score.points for score in scores), sum(score.most for score in scores))


def _worst(scores: Sequence[Score], count: int, share: Fraction) -> list[str]:
    lacking = {score.name: share * score.most - score.points for score in scores}
    names = sorted(lacking, key=lambda name: -lacking[name])[: min(count, len(scores) - 1)]
    return [name for name in names if lacking[name] >= 0]


# A last score that is this many percentage points under the mean of the earlier ones has fallen.
_FALL = 20
_COUNTING = ("scored", "missing")


class Cell(NamedTuple):
    """Holds one student's result in one assignment. What is "missing" counts as 0.

    An "open" one keeps the student from having a total, and the last three states are left out.
    """

    name: str
    state: Literal["scored", "missing", "open", "not_yet", "excused", "extended"]
    most: Decimal = Decimal(0)
    grade: Grade | None = None
    words: str = ""

    @property
    def score(self) -> Decimal | None:
        return self.grade.score if self.grade and self.state == "scored" else None

    @property
    def percent(self) -> Decimal:
        return 100 * (self.score or Decimal(0)) / self.most if self.most else Decimal(0)

    @property
    def free_days(self) -> int:
        return self.grade.free_days if self.grade and self.state != "excused" else 0


class Share(NamedTuple):
    """Says what some groups bring to the total: `points` of `most`, worth `weight` percent."""

    title: str
    points: Decimal
    most: Decimal
    weight: Decimal


class Standing(NamedTuple):
    """Holds one student's row of the term.

    `cells` are in the order of the deadlines. Without a total there are no `shares`.
    """

    person: Person
    cells: Sequence[Cell]
    dropped: Sequence[str]
    shares: Sequence[Share]

    @property
    def total(self) -> Decimal | None:
        if not self.shares:
            return None
        total = sum(share.weight * share.points / share.most for share in self.shares)
        return Decimal(total).quantize(Decimal("0.01"), ROUND_HALF_UP)

    @property
    def late_days_used(self) -> int:
        return sum(cell.free_days for cell in self.cells)

    @property
    def behind(self) -> str:
        """Say why the student seems to have fallen behind, if they do."""
        due = [cell for cell in self.cells if cell.state in (*_COUNTING, "open")]
        if not due:
            return ""
        last = due[-1]
        empty = [cell for cell in due if cell.state in _COUNTING and cell.percent <= 0]
        if empty[1:] or last in empty:
            return f"No points for {', '.join(cell.name for cell in empty)}."
        earlier = [cell.percent for cell in due[:-1] if cell.state == "scored"]
        if earlier and last.state == "scored" and last.percent <= mean(earlier) - _FALL:
            return f"{last.percent:.0f}% in {last.name}, after {mean(earlier):.0f}% before."
        return ""


class Term:
    def __init__(
        self, course: Course, classes: Sequence[TermClass], listed: Sequence[Person]
    ) -> None:
        """`listed` are the gradebook's students."""
        self.course, self.classes = course, classes
        self.now = datetime.now()
        people = {student.key: student for student in listed if student.key}
        self._grades = [grades_by_person(term_class) for term_class in classes]
        for term_class in classes:
            for person in (member for own in term_class.owners.people.values() for member in own):
                if person.key not in people or not people[person.key].name:
                    people[person.key] = person
        self._unknown = {key for term_class in classes for key in term_class.owners.unknown}
        self.rows = [self._row(people[key]) for key in sorted(people)]

    def notes(self) -> Iterator[str]:
        for term_class, grades in zip(self.classes, self._grades, strict=True):
            name = term_class.entry.name
            if term_class.failure:
                yield f"{name} could not be graded, so there are no totals: {term_class.failure}"
            if unmatched := [
                f"{student.name} ({student.id})" for student in term_class.owners.unmatched
            ]:
                yield (
                    f"{name}: these are not matched to a student of the gradebook, and have rows"
                    f" of their own: {', '.join(unmatched)}"
                )
            for key, own in grades.items():
                if own[1:]:
                    ids = " and ".join(grade.student.id for grade in own)
                    yield f"{name}: {ids} both fit {key}, who gets no score until one is taken out."
            yield from self._about_times(term_class)

    def _about_times(self, term_class: TermClass) -> Iterator[str]:
        if not (term_class.results and term_class.entry.due):
            return
        lms, name = term_class.results.graded.lms, term_class.entry.name
        handed_in = [grade.student for grade in term_class.results.grades if grade.student.attempts]
        untimed = [student.id for student in handed_in if not student.attempts[0][0]]
        if lms == "git":
            zone = term_class.results.choices.zone
            yield f"Times are those of the commits, in the zone {zone}. {SET_BY_THE_STUDENT}"
        elif lms == "canvas":
            yield (
                "Canvas's downloads have no times. Work that Canvas marks late is taken to be one"
                " day late, by Canvas's own deadline and with no grace. All other work is on time."
            )
        elif len(untimed) == len(handed_in):
            advice = (
                " Name its grading worksheet with the key worksheet." if lms == "moodle" else ""
            )
            yield f"{name}: the download has no times, so all work is taken to be on time.{advice}"
        elif untimed:
            yield f"{name}: these have no time, and are taken to be on time: {', '.join(untimed)}"

    def _row(self, person: Person) -> Standing:
        pairs = zip(self.classes, self._grades, strict=True)
        return self.totalled(
            person, [self._cell(term_class, person, grades) for term_class, grades in pairs]
        )

    def _cell(
        self, term_class: TermClass, person: Person, grades: Mapping[str, Sequence[Grade]]
    ) -> Cell:
        name, own = term_class.entry.name, grades.get(person.key, ())
        grade = own[0] if own else None
        if term_class.failure:
            return Cell(name, "open", grade=grade, words="not graded")
        if person.key in term_class.excused:
            return Cell(name, "excused", grade=grade, words="excused")
        if not term_class.results:
            return Cell(name, "not_yet", words="no download yet")
        if own[1:]:
            return Cell(name, "open", term_class.results.most, words="two submissions")
        return scored_cell(term_class, grade, self.now)

    def totalled(self, person: Person, cells: Sequence[Cell]) -> Standing:
        """Return the row of a student who has these cells, one for each class."""
        if person.key in self._unknown or any(cell.state == "open" for cell in cells):
            return Standing(person, cells, (), ())
        counting: dict[str, list[Cell]] = {}
        for cell, term_class in zip(cells, self.classes, strict=True):
            if cell.state in _COUNTING and cell.most:
                counting.setdefault(term_class.entry.group, []).append(cell)
        pools: dict[str, list[tuple[int, list[Cell]]]] = {}
        for name, group in self.course.groups.items():
            if name in counting:
                pool = pools.setdefault("" if group.weight is None else name, [])
                pool.append((group.drop_lowest, counting[name]))
        dropped = [
            name
            for pool in pools.values()
            for name in best_to_drop([(count, list(map(_as_score, own))) for count, own in pool])
        ]
        kept = {
            name: [cell for _, own in pool for cell in own if cell.name not in dropped]
            for name, pool in pools.items()
        }
        return Standing(person, cells, dropped, self._shares(kept))

    def _shares(self, pools: Mapping[str, Sequence[Cell]]) -> list[Share]:
        """Return each pool's share. Weights of groups with no download yet go to the others."""
        course = self.course
        weights = {name: course.groups[name].weight or Decimal(0) for name in pools}
        if "" in pools:
            weights[""] = course.spare_weight
        whole = sum(weights.values())
        return [
            Share(
                name or ("The rest" if len(pools) > 1 else "All assignments"),
                Decimal(sum(cell.score or 0 for cell in cells)),
                sum((cell.most for cell in cells), Decimal(0)),
                100 * weights[name] / whole,
            )
            for name, cells in pools.items()
            if whole
        ]


def grades_by_person(term_class: TermClass) -> dict[str, list[Grade]]:
    """Return each person's grades: several where two submissions fit one row of the gradebook."""
    found: dict[str, list[Grade]] = {}
    for grade in term_class.results.grades if term_class.results else ():
        for person in term_class.owners.people[grade.student.id]:
            found.setdefault(person.key, []).append(grade)
    return found


def scored_cell(term_class: TermClass, grade: Grade | None, now: datetime) -> Cell:
    """Return the cell of a student with this grade, or with none, in a class that has results."""
    assert term_class.results
    name, most = term_class.entry.name, term_class.results.most
    if not grade:
        return Cell(name, "missing", most, None, "missing")
    if grade.score is not None:
        return Cell(name, "scored", most, grade)
    if grade.status == "excused":
        return Cell(name, "excused", most, grade, "excused")
    if grade.status not in ("late", "no_submission"):
        words = "not yet marked" if grade.status == "needs_marks" else "not graded"
        return Cell(name, "open", most, grade, words)
    usual = parse_due(term_class.entry.due) if term_class.entry.due else now
    if (due := grade.decision.due) and max(now, usual) < due:
        return Cell(name, "extended", most, grade, f"extended to {due:%Y-%m-%d %H:%M}")
    return Cell(name, "missing", most, grade, "too late" if grade.status == "late" else "missing")


def _as_score(cell: Cell) -> Score:
    return Score(cell.name, Fraction(cell.score or 0), Fraction(cell.most))


def limits_in(term: Term) -> dict[str, dict[str, int]]:
    """Return, by assignment and then by student, the most free days that it may take.

    This keeps an extension from lowering a total. Free days go to the earliest deadline that can
    use them. An extension changes what its assignment takes, and so could draw days away from a
    later one where they were worth more. Only those have limits who are better off if their days go
    as without some extensions.
    """
    limits: dict[str, dict[str, int]] = {}
    for row in term.rows if term.course.late_days else ():
        grades = [None if cell.state == "excused" else cell.grade for cell in row.cells]
        if row.total is None or not any(grade and grade.decision.due for grade in grades):
            continue
        usual, *others = _ways_to_spend(term.classes, grades, term.course.late_days)
        best = max((usual, *others), key=lambda days: _total_with(term, row, days))
        for term_class, grade, days in zip(term.classes, grades, best, strict=True):
            if best != usual and grade and _is_alone(term_class, grade):
                limits.setdefault(term_class.entry.name, {})[row.person.key] = days
    return limits


def _is_alone(term_class: TermClass, grade: Grade) -> bool:
    return len(term_class.owners.people[grade.student.id]) == 1


def _ways_to_spend(
    classes: Sequence[TermClass], grades: Sequence[Grade | None], left: int
) -> Iterator[tuple[int, ...]]:
    """Yield the days that each class takes. The way with every extension comes first."""
    if not classes:
        yield ()
        return
    term_class, grade = classes[0], grades[0]
    options = [grade.free_days if grade else 0]
    if grade and term_class.results and _is_alone(term_class, grade):
        name = grade.student.id
        options = [
            term_class.results.grade_with(name, left, own).free_days for own in (True, False)
        ]
    for days in dict.fromkeys(min(days, left) for days in options):
        yield from ((days, *rest) for rest in _ways_to_spend(classes[1:], grades[1:], left - days))


def _total_with(term: Term, row: Standing, spent: Sequence[int]) -> Decimal:
    cells = list(row.cells)
    for at, (term_class, cell, days) in enumerate(zip(term.classes, row.cells, spent, strict=True)):
        if term_class.results and cell.grade and cell.state != "excused":
            grade = term_class.results.grade_with(cell.grade.student.id, days)
            cells[at] = scored_cell(term_class, grade, term.now)
    total = term.totalled(row.person, cells).total
    return Decimal("-Infinity") if total is None else total
