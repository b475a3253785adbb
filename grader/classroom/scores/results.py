"""Turns graded files and what people decided into scores, groups and doubts. Nothing is run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from functools import cached_property

from grader.assignment.checks_file import Manual
from grader.classroom.folder import DECISIONS
from grader.classroom.groups.doubts import Doubt, doubts, with_shared_differences_withheld
from grader.classroom.groups.grouping import Group, groups_of
from grader.classroom.instructor.decisions import Decision, Decisions
from grader.classroom.instructor.files import MARKS, RUBRIC, RULINGS, InstructorFiles
from grader.classroom.instructor.marks import Marks, Rubric, Seen
from grader.classroom.instructor.rulings import Ruled, Rulings
from grader.classroom.instructor.sheet import Names, exact, figure
from grader.classroom.lms.gradebook import scaled
from grader.classroom.lms.policy import Deadline, parse_due
from grader.classroom.manifest import Manifest
from grader.classroom.scores.grade import Grade, Graded, final_grade
from grader.classroom.scores.graded import GradedClass, Work
from grader.core.printable import counted
from grader.core.record import part_name, total


class Decided:
    """Holds what people's files say, checked as far as that needs no knowledge of the class.

    `manual` are the assignment's own items for marking, and `whole` is its autograded points.
    """

    def __init__(
        self, files: InstructorFiles, manual: Sequence[Manual], whole: float, manifest: Manifest
    ) -> None:
        self.files = files
        self.rubric = Rubric(files.sheets[RUBRIC], manual)
        self.rulings = Rulings(files.sheets[RULINGS], manifest.followed)
        self.decisions = Decisions(files.sheets[DECISIONS], exact(whole) + self.rubric.points)
        self._seen = {
            name: Seen(state.version, state.given) for name, state in manifest.students.items()
        }

    def marks(self, students: Names) -> Marks:
        return Marks(self.rubric, self.files.marks, students, self._seen)


class Results:
    """Holds every student's grade, with the class's groups and doubts.

    `most` is the maximum, with what is marked by hand. Whoever is only on the gradebook is
    `absent`, until something is decided for them.
    """

    def __init__(self, graded: GradedClass, files: InstructorFiles, manifest: Manifest) -> None:
        self.graded, self.choices = graded, manifest.choices
        self.decided = decided = Decided(files, graded.manual, graded.whole, manifest)
        self.names = Names.of_students([own[0].student.id for own in graded.works])
        # Marks, and the points and scores of decisions, are for the whole assignment.
        self._is_whole = not self.choices.part
        self.autograded_most = total(check.points for check in graded.checks)
        by_hand = decided.rubric.points if self._is_whole else Decimal(0)
        self.most = Decimal(figure(exact(self.autograded_most) + by_hand))
        self.parts = list(dict.fromkeys(check.part for check in graded.checks))
        self.decisions = decided.decisions.of(self.names)
        self.marks = decided.marks(self.names)
        self._ruled = decided.rulings.applied(graded.summaries, graded.checks)
        course = self.choices.course
        self._excused = {*graded.excused, *(course.excused if course else ())}
        self._works = {own[0].student.id: own for own in graded.works}
        everyone = [self.grade_with(name, self.choices.free_days_of(name)) for name in self._works]
        self.everyone = with_shared_differences_withheld(everyone, graded.checks)
        decided_for = {*self.decisions, *self.choices.zero, *self._excused}
        self.grades = [
            grade
            for grade in self.everyone
            if not grade.student.absent or grade.student.id in decided_for
        ]
        self.absent = [
            grade.student
            for grade in self.everyone
            if grade.student.absent and grade.student.id not in decided_for
        ]

    @cached_property
    def groups(self) -> list[Group]:
        return groups_of(self.grades, self.parts, self.decided.rulings.by_group)

    @cached_property
    def doubts(self) -> list[Doubt]:
        return doubts(self.grades, self.groups, self.graded.checks)

    def notes(self) -> Iterator[str]:
        """Yield a note on whatever in people's files does not do what they may expect."""
        if self._is_whole:
            yield from self.decided.rulings.unfitting(self.graded.summaries.values())
            yield from self._unused_marks()
        for group in self.groups:
            if (ruling := group.ruling) and ruling.score is not None:
                members = {member.student for member in group.members if not member.fails_tests}
                at = self.parts.index(group.part)
                own = (grade.summary for grade in self.grades if grade.student.id in members)
                if lowered := sum(
                    ruling.score < (summary.parts[at] or 0) for summary in own if summary
                ):
                    yield (
                        f"Note: {RULINGS}, row {ruling.row}, lowers {part_name(group.part.number)}"
                        f" to {figure(ruling.score)} for {counted(lowered, 'student')}."
                    )
        for name in self.decided.files.unread:
            yield f"Note: {name} is not read. Save marks as CSV."

    def _unused_marks(self) -> Iterator[str]:
        for grade in self.everyone:
            name = grade.student.id
            given = self.marks.by_student.get(name, ())
            if given and not grade.summary:
                unused = ", ".join(f"{mark.item} {mark.points}".strip() for mark in given)
                yield (
                    f"Note: {name} has no file, so this in {MARKS}/{given[0].marker}.csv is not"
                    f" used: {unused}. To give points, set a score in {DECISIONS}."
                )
            elif offers := [
                f"{marked.item.name} {marked.offered}" for marked in grade.marks if marked.offered
            ]:
                yield (
                    f"Note: {name} was marked for another file than the one that counts now:"
                    f" {', '.join(offers)}. Mark it again. To keep a mark, use `grade review`, or"
                    f" put {grade.version} beside it in a column named file."
                )
            elif old := [mark for mark in given if mark.on_lines and mark not in grade.on_lines]:
                yield (
                    f"Note: {name} is not shown {counted(len(old), 'comment')} on the lines of"
                    " another file than the one that counts now."
                )

    def grade_with(self, name: str, free_days: int, with_extension: bool = True) -> Grade:
        """Return the student's grade if they have so many free days left."""
        decision = self.decisions.get(name, Decision())
        works = self._works[name]
        if decision.due and not with_extension:
            works = list(map(self._by_the_usual_deadline, works))
        on_time, *others = map(self._attempt, works)
        is_excused = name in self._excused
        applied = decision._replace(excused=decision.excused or is_excused)
        grade = final_grade(
            on_time,
            others,
            self.choices.penalties,
            self.marks.of(name) if self._is_whole else (),
            applied if self._is_whole else applied._replace(points=None, score=None),
            name in self.choices.zero and not is_excused,
            self.most,
            free_days,
        )
        grade = grade._replace(decision=grade.decision._replace(excused=decision.excused))
        if grade.summary:
            grade = grade._replace(on_lines=self.marks.on_lines(name, grade.version))
        maximum = Decimal(self.graded.column_most or self.most)
        if grade.score is None or maximum == self.most:
            return grade
        return grade._replace(in_the_gradebook=(scaled(grade.score, self.most, maximum), maximum))

    def _by_the_usual_deadline(self, work: Work) -> Work:
        due, course, student = self.choices.due, self.choices.course, work.student
        if not (due and course and student.time):
            return work
        deadline = Deadline(parse_due(due), grace=timedelta(minutes=course.grace_minutes))
        return work._replace(student=replace(student, days_late=deadline.days_after(student.time)))

    def _attempt(self, work: Work) -> Graded:
        summary, ruled = self.graded.summaries.get(work.key), self._ruled.get(work.key, Ruled())
        return Graded(work.student, summary, ruled, work.version)
