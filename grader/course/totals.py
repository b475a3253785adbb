"""From the classes' grades to one row for each student. Nothing here runs or writes."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from statistics import mean
from typing import Literal, NamedTuple

from grader.classroom.scores.grade import Grade
from grader.course.classes import Class
from grader.course.course_file import Course
from grader.lms import Person

# A last score that is this many percentage points under the mean of the earlier ones has fallen.
_FALL = 20


class Cell(NamedTuple):
    """One student's result in one assignment. What is "missing" counts as 0."""

    name: str
    state: Literal["scored", "missing", "open", "not_yet"]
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
        return self.grade.free_days if self.grade else 0


class Share(NamedTuple):
    """What one or more groups bring to the total: `points` of `most`, worth `weight` percent."""

    title: str
    points: Decimal
    most: Decimal
    weight: Decimal


class Row(NamedTuple):
    """`cells` are in the order of the deadlines. Without a total there are no `shares`."""

    person: Person
    cells: Sequence[Cell]
    dropped: Sequence[str]
    shares: Sequence[Share]

    @property
    def total(self) -> Decimal | None:
        if not self.shares:
            return None
        total = sum(it.weight * it.points / it.most for it in self.shares)
        return Decimal(total).quantize(Decimal("0.01"), ROUND_HALF_UP)

    @property
    def late_days_used(self) -> int:
        return sum(it.free_days for it in self.cells)

    @property
    def behind(self) -> str:
        """Why the student seems to have fallen behind, if they do."""
        done = [it for it in self.cells if it.state in ("scored", "missing")]
        missing = [it.name for it in done if it.state == "missing"]
        if missing and (missing[1:] or done[-1].state == "missing"):
            return f"No work that counts for {', '.join(missing)}."
        earlier = [it.percent for it in done[:-1] if it.state == "scored"]
        if earlier and done[-1].percent <= mean(earlier) - _FALL:
            last = done[-1]
            return f"{last.percent:.0f}% in {last.name}, after {mean(earlier):.0f}% before."
        return ""


class Term:
    def __init__(self, course: Course, classes: Sequence[Class], listed: Sequence[Person]) -> None:
        """`listed` are the gradebook's students."""
        self.course, self.classes = course, classes
        people = {it.key: it for it in listed if it.key}
        self._grades = [grades_by_person(it) for it in classes]
        for one in classes:
            for person in (it for own in one.owners.people.values() for it in own):
                if person.key not in people or not people[person.key].name:
                    people[person.key] = person
        self._unknown = {key for it in classes for key in it.owners.unknown}
        self.rows = [self._row(people[key]) for key in sorted(people)]

    def notes(self) -> Iterator[str]:
        for one, grades in zip(self.classes, self._grades, strict=True):
            name = one.entry.name
            if one.failure:
                yield f"{name} could not be graded, so there are no totals: {one.failure}"
            if unmatched := [f"{it.name} ({it.id})" for it in one.owners.unmatched]:
                yield (
                    f"{name}: these are not matched to a student of the gradebook, and have rows"
                    f" of their own: {', '.join(unmatched)}"
                )
            for key, own in grades.items():
                if own[1:]:
                    ids = " and ".join(it.student.id for it in own)
                    yield f"{name}: {ids} both fit {key}, who gets no score until one is taken out."
            yield from self._about_times(one)

    def _about_times(self, one: Class) -> Iterator[str]:
        if not (one.results and one.entry.due):
            return
        lms, name = one.results.graded.lms, one.entry.name
        handed_in = [it.student for it in one.results.grades if it.student.attempts]
        untimed = [it.id for it in handed_in if not it.attempts[0][0]]
        if lms == "canvas":
            yield (
                "Canvas's downloads have no times. Work that Canvas marks late is taken to be one"
                " day late, by Canvas's own deadline and with no grace. All other work is on time."
            )
        elif len(untimed) == len(handed_in):
            advice = " Name its grading worksheet with the key worksheet." * (lms == "moodle")
            yield f"{name}: the download has no times, so all work is taken to be on time.{advice}"
        elif untimed:
            yield f"{name}: these have no time, and are taken to be on time: {', '.join(untimed)}"

    def _row(self, person: Person) -> Row:
        pairs = zip(self.classes, self._grades, strict=True)
        cells = [_cell(one, grades.get(person.key, ())) for one, grades in pairs]
        if person.key in self._unknown or any(it.state == "open" for it in cells):
            return Row(person, cells, (), ())
        dropped: list[str] = []
        pools: dict[str, list[Cell]] = {}
        for name, group in self.course.groups.items():
            own = [
                cell
                for cell, one in zip(cells, self.classes, strict=True)
                if one.entry.group == name and cell.state != "not_yet" and cell.most
            ]
            own.sort(key=lambda it: (it.percent, -it.most))
            count = max(0, min(group.drop_lowest, len(own) - 1))
            dropped += [it.name for it in own[:count]]
            if own:
                pools.setdefault("" if group.weight is None else name, []).extend(own[count:])
        return Row(person, cells, dropped, self._shares(pools))

    def _shares(self, pools: Mapping[str, Sequence[Cell]]) -> list[Share]:
        """The weights of groups that have no download yet go to the others."""
        course = self.course
        weights = {name: course.groups[name].weight or Decimal(0) for name in pools}
        if "" in pools:
            weights[""] = course.spare_weight
        whole = sum(weights.values())
        return [
            Share(
                name or ("The rest" if len(pools) > 1 else "All assignments"),
                Decimal(sum(it.score or 0 for it in cells)),
                sum((it.most for it in cells), Decimal(0)),
                100 * weights[name] / whole,
            )
            for name, cells in pools.items()
            if whole
        ]


def grades_by_person(one: Class) -> dict[str, list[Grade]]:
    """There is more than one where two submissions fit one row of the gradebook."""
    found: dict[str, list[Grade]] = {}
    for grade in one.results.grades if one.results else ():
        for person in one.owners.people[grade.student.id]:
            found.setdefault(person.key, []).append(grade)
    return found


def _cell(one: Class, grades: Sequence[Grade]) -> Cell:
    name, grade = one.entry.name, next(iter(grades), None)
    if one.failure:
        return Cell(name, "open", grade=grade, words="not graded")
    if not one.results:
        return Cell(name, "not_yet", words="no download yet")
    most = one.results.most
    if grades[1:]:
        return Cell(name, "open", most, words="two submissions")
    if grade and grade.score is not None:
        return Cell(name, "scored", most, grade)
    if not grade or grade.status in ("late", "no_submission"):
        words = "too late" if grade and grade.status == "late" else "missing"
        return Cell(name, "missing", most, grade, words)
    words = "not yet marked" if grade.status == "needs_marks" else "not graded"
    return Cell(name, "open", most, grade, words)
