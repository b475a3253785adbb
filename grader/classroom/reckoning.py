"""From graded files and what people decided, to scores, groups and doubts. Nothing is run."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from grader.authoring.assignment import Assignment
from grader.authoring.part import Check
from grader.classroom.choices import Choices
from grader.classroom.decisions import Decision, Decisions
from grader.classroom.doubts import Doubt, doubts
from grader.classroom.folder import DECISIONS
from grader.classroom.groups import Group, groups_of
from grader.classroom.marks import Marks, Rubric
from grader.classroom.own_files import RUBRIC, RULINGS, OwnFiles
from grader.classroom.rulings import Ruled, Rulings
from grader.classroom.sheet import Names, exact, figure
from grader.classroom.standing import Graded, Standing, standing
from grader.classroom.summary import Summary
from grader.lms import Learner
from grader.printable import counted
from grader.record import part_name, total


class Stated:
    """What people's files say. Making it checks all that needs no knowledge of the class."""

    def __init__(self, files: OwnFiles, assignment: Assignment) -> None:
        self.files = files
        self.rubric = Rubric(
            files.sheets[RUBRIC], assignment.tests.checks.manual if assignment.tests else ()
        )
        self.rulings = Rulings(files.sheets[RULINGS])
        most = exact(total(check.points for check in assignment.checks)) + self.rubric.points
        self.decisions = Decisions(files.sheets[DECISIONS], most)

    def marks(self, students: Names) -> Marks:
        return Marks(self.rubric, self.files.marks, students)


class GradedClass(NamedTuple):
    """`key_of` has the key of each submission's summary, by the submission's `id`."""

    students: Sequence[Learner]
    names: Names
    summaries: Mapping[str, Summary]
    key_of: Mapping[int, str]
    checks: Sequence[Check]
    choices: Choices
    penalties: Sequence[float]


class Reckoning:
    """`most` is the maximum, with what is marked by hand."""

    def __init__(self, graded: GradedClass, stated: Stated) -> None:
        self.graded, self.stated = graded, stated
        # Marks, and the points and scores of decisions, are for the whole assignment.
        self._is_whole = not graded.choices.part
        self.autograded_most = total(check.points for check in graded.checks)
        by_hand = stated.rubric.points if self._is_whole else Decimal(0)
        self.most = Decimal(figure(exact(self.autograded_most) + by_hand))
        self.parts = list(dict.fromkeys(check.part for check in graded.checks))
        self.decisions = stated.decisions.of(graded.names)
        self._marks = stated.marks(graded.names)
        self._ruled = stated.rulings.applied(graded.summaries, graded.checks)
        self.standings = list(map(self._standing, graded.students))

    @cached_property
    def groups(self) -> list[Group]:
        return groups_of(self.standings, self.parts, self.stated.rulings.by_group)

    @cached_property
    def doubts(self) -> list[Doubt]:
        return doubts(self.standings, self.groups, self.graded.checks)

    def notes(self) -> Iterator[str]:
        if self._is_whole:
            yield from self.stated.rulings.unfitting(self.graded.summaries.values())
        for at, part in enumerate(self.parts):
            for group in self.groups:
                if group.part is part and (ruling := group.ruling) and ruling.score is not None:
                    members = {it.student for it in group.members}
                    own = (it.summary for it in self.standings if it.student.id in members)
                    if lowered := sum(ruling.score < (it.parts[at] or 0) for it in own if it):
                        yield (
                            f"Note: {RULINGS}, row {ruling.row}, lowers {part_name(part.number)}"
                            f" to {figure(ruling.score)} for {counted(lowered, 'student')}."
                        )
        for name in self.stated.files.unread:
            yield f"Note: {name} is not read. Save marks as CSV."

    def _standing(self, student: Learner) -> Standing:
        graded, decision = self.graded, self.decisions.get(student.id, Decision())
        return standing(
            self._attempt(student),
            list(map(self._attempt, student.others)),
            graded.penalties,
            self._marks.of(student.id) if self._is_whole else (),
            decision if self._is_whole else decision._replace(points=None, score=None),
            student.id in graded.choices.zero,
            self.most,
        )

    def _attempt(self, student: Learner) -> Graded:
        if not student.submission:
            return Graded(student, None, Ruled())
        key = self.graded.key_of[id(student.submission)]
        return Graded(student, self.graded.summaries[key], self._ruled[key])
