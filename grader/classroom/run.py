"""Grade a class from its download, and write everything that the instructor gets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from grader.assignment import frozen
from grader.assignment.assignment import Assignment
from grader.assignment.ledger import changed, read_ledger
from grader.assignment.settings import read_text
from grader.assignment.suite import Suite
from grader.classroom import history
from grader.classroom.choices import Choices, InCourse
from grader.classroom.folder import GRADED, MANIFEST, ClassFolder, digest
from grader.classroom.groups.following import followed
from grader.classroom.history import states_of
from grader.classroom.instructor.decisions import with_chosen_work
from grader.classroom.instructor.files import InstructorFiles
from grader.classroom.instructor.sheet import Names, figure
from grader.classroom.lms import Download, Entry, Gradebook, read_class
from grader.classroom.lms.model import SET_BY_THE_STUDENT, Concession
from grader.classroom.lms.policy import Deadline
from grader.classroom.manifest import Change, Manifest
from grader.classroom.outputs import csv_files
from grader.classroom.outputs.dashboard import attention_notes, index_page
from grader.classroom.outputs.for_the_lms import files_for_the_lms
from grader.classroom.outputs.similar_files import Likeness, likeness
from grader.classroom.outputs.student_page import write_pages
from grader.classroom.records import storing
from grader.classroom.records.summary import CheckSummary
from grader.classroom.scores.grade import Grade
from grader.classroom.scores.graded import GradedClass, Work
from grader.classroom.scores.results import Decided, Results
from grader.core.errors import InputError
from grader.core.record import total
from grader.core.version import VERSION
from grader.grading.pipeline import Options, chosen_checks, require_confinement
from grader.grading.workers import Workers

Progress = Callable[[int, int], object]


class RunReport(NamedTuple):
    """`has_news` says whether this very run changed anything that a person should hear of."""

    results: Results
    changes: list[Change]
    similar: Likeness
    attention: int
    kept: int
    notes: list[str]
    written: list[Path]
    has_news: bool


class ClassRun:
    """A run whose input has all been read and checked. Nothing is written before `finish`."""

    def __init__(
        self,
        suite: Suite,
        choices: Choices,
        folder: ClassFolder,
        last: Manifest | None,
        gradebook: Gradebook | None,
        edited: Mapping[str, bytes] = {},
    ) -> None:
        """The `edited` contents stand in for the instructor's files of those names."""
        self.suite, self.choices, self.folder, self.last = suite, choices, folder, last
        self.gradebook = gradebook
        assignment = suite.assignment
        if last and last.name != assignment.name:
            raise InputError(
                f"{folder.path} holds another assignment, {last.name}. Name that with -a, or"
                " choose another --out"
            )
        assignment.confirm_frozen()
        assignment.confirm_whole()
        self.options = Options(choices.part, choices.salvage)
        self.checks = list(map(CheckSummary.of, chosen_checks(suite, self.options)))
        self.manual = assignment.tests.checks.manual if assignment.tests else ()
        self.whole = total(check.points for part in assignment.all_parts for check in part.checks)
        self.before = (last or Manifest(assignment.name, choices))._replace(choices=choices)
        files = InstructorFiles(folder, bool(last and last.has_decisions), edited)
        self.decided = Decided(files, self.manual, self.whole, self.before)
        course = choices.course
        self.download = read_class(
            Path(choices.source),
            assignment.functions,
            assignment.file_name,
            choices.due,
            folder.path,
            len(choices.penalties) + (course.late_days if course else 0),
            self._concessions,
            assignment.settings.modules,
            course
            and Deadline(grace=timedelta(minutes=course.grace_minutes), free_days=course.late_days),
            gradebook.roll.times if gradebook else lambda students: {},
            assignment.settings.student_tests,
            assignment.layout,
            choices.zone,
        )
        # A folder keeps the zone of its first run, so that it means the same on any computer.
        self.choices = choices._replace(zone=self.download.zone or choices.zone)
        self.before = self.before._replace(choices=self.choices)
        handed_in = self.download.students
        self.roster = gradebook.roster(self.download.lms, handed_in) if gradebook else None
        absent = self.roster.absent if self.roster else []
        self.students = sorted([*handed_in, *absent], key=lambda student: student.id)
        ids = [student.id for student in self.students]
        self.decided.marks(Names.of_students(ids))
        decisions = self.decided.decisions
        for name, decision in decisions.of(Names.of_students(ids)).items():
            if decision.file:
                at = ids.index(name)
                self.students[at] = with_chosen_work(
                    self.students[at], decision.file, decisions, folder.path, assignment
                )
        if unknown := sorted(set(choices.zero) - set(ids)):
            is_old = last and unknown[0] in last.choices.zero
            advice = (
                f"add --drop zero={unknown[0]}" if is_old else "use the `student` of grades.csv"
            )
            raise InputError(f"--zero {unknown[0]}: no such student; {advice}")

    @classmethod
    def again(
        cls,
        folder: ClassFolder,
        last: Manifest | None,
        choices: Choices,
        edited: Mapping[str, bytes] = {},
    ) -> "ClassRun":
        """Prepare a run that asks nothing and draws no cases: a seed's are those in the folder."""
        private = None if choices.seed is None else read_text(folder.path / frozen.FILE_NAME)
        suite = Suite(Assignment(choices.assignment), private)
        if not choices.allow_unconfined:
            require_confinement(suite)
        book = choices.gradebook
        gradebook = Gradebook.open(Path(book), choices.column) if book else None
        return cls(suite, choices, folder, last, gradebook, edited)

    def set_course(self, course: InCourse) -> None:
        """Take who has which days left, which a term can say only once it knows the students."""
        self.choices = self.choices._replace(course=course)
        self.before = self.before._replace(choices=self.choices)

    def _concessions(self, ids: Sequence[str]) -> dict[str, Concession]:
        decided = self.decided.decisions.of(Names.of_students(ids), everyone=False)
        return {name: Concession(own.due, own.file) for name, own in decided.items()}

    def finish(
        self, jobs: int, progress: Progress = lambda done, total: None, unasked: bool = False
    ) -> RunReport:
        """Grade and write. An `unasked` run follows the review page, and no terminal shows it."""
        folder, assignment, last = self.folder, self.suite.assignment, self.last
        graded, kept = self._graded(jobs, progress)
        now = self._with_rulings_followed(graded)
        results = Results(graded, self.decided.files, now)
        rules = digest([assignment.digest(), self.suite.id, VERSION])
        now = now._replace(rules=rules, students=states_of(results, self.download.entries, rules))
        news = list(self._news(last, now)) if last else []
        if last:
            now = history.with_history(last, now, news, folder.is_untold, unasked)

        names = write_pages(folder, results, self.before, now)
        texts = {
            grade.student.id: grade.student.submission.text
            for grade in results.grades
            if grade.student.submission and grade.status != "late"
        }
        similar = likeness(folder, texts, assignment.given_code())
        entries = _entries(self.download, results.grades)
        files = self._tables(results, now, entries, similar)
        returned, lms_notes = files_for_the_lms(
            folder, self.download.lms, results.grades, results.most, self.gradebook, self.roster
        )
        files |= returned
        notes = [*self._notes(entries), *results.notes(), *lms_notes]
        attention = attention_notes(assignment, results, entries, self.roster)
        files["index.html"] = index_page(
            results, now.latest_changes, similar, attention, [*now.notes, *notes]
        )
        own = {GRADED: graded.to_json(), MANIFEST: now.to_json(folder)}
        for name, content in (files | own).items():
            folder.stage(name, content)
        names += self.decided.files.stage_copies()
        names += [
            f".kept/{key}.{suffix}" for key in graded.summaries for suffix in storing.SUFFIXES
        ]
        notes = [*(now.notes if folder.is_untold else news), *notes]
        folder.commit([*names, *files, *own, f".kept/{similar.key}.json"])
        return RunReport(
            results=results,
            changes=now.changes,
            similar=similar,
            attention=len(attention),
            kept=kept,
            notes=notes,
            written=[folder.path / name for name in files],
            has_news=bool(news) or len(now.history) > len(self.before.history),
        )

    def _graded(self, jobs: int, progress: Progress) -> tuple[GradedClass, int]:
        """Return the graded class, and how many records were kept from before."""
        attempts = [(student, *student.others) for student in self.students]
        handed = [attempt.submission for own in attempts for attempt in own if attempt.submission]
        keys = storing.record_keys(self.suite, self.options, handed)
        distinct = dict(zip(keys, handed, strict=True))
        with Workers(self.suite, jobs, at_once=True) as workers:
            found, kept = storing.summaries(
                self.suite, self.folder, workers, distinct, self.options, progress
            )
        key_of = dict(zip(map(id, handed), keys, strict=True))
        works = [
            [Work.of(attempt, key_of.get(id(attempt.submission), "")) for attempt in own]
            for own in attempts
        ]
        graded = GradedClass(
            title=self.suite.assignment.title,
            lms=self.download.lms,
            works=works,
            summaries=found,
            checks=self.checks,
            whole=self.whole,
            manual=self.manual,
            decided=self.decided.files.digest,
            column_most=figure(self.gradebook.maximum if self.gradebook else None),
            excused=self.gradebook.excused(self.roster) if self.gradebook and self.roster else (),
        )
        return graded, kept

    def _with_rulings_followed(self, graded: GradedClass) -> Manifest:
        if self.choices.part:  # the other Parts' groups are not there to be found
            return self.before
        earlier = storing.earlier_summaries(self.folder, graded.summaries)
        return self.before._replace(
            followed=followed(self.decided.rulings, graded, self.before, earlier),
            parts={str(check.part.number): check.part.function for check in graded.checks},
        )

    def _tables(
        self, results: Results, now: Manifest, entries: Sequence[Entry], similar: Likeness
    ) -> dict[str, str | bytes]:
        extra = 0 if self.choices.part else self.suite.assignment.settings.extra_credit
        numbers, credit = [part.number for part in results.parts], extra / float(results.most or 1)
        files: dict[str, str | bytes] = {
            "grades.csv": csv_files.grades_csv(results.grades, numbers, credit),
            "groups.csv": csv_files.groups_csv(results.groups),
            "changes.csv": csv_files.table(Change._fields, now.changes),
            "history.csv": csv_files.history_csv(now.history),
            "entries.csv": csv_files.entries_csv(entries),
            "similar.csv": csv_files.similar_csv(similar.pairs),
        }
        if self.choices.seed is not None:
            files[frozen.FILE_NAME] = self.suite.drawn_text
        return files

    def _news(self, last: Manifest, now: Manifest) -> Iterator[str]:
        """Yield what differs from the last run, besides scores."""
        for was, is_now in last.moved:
            if is_now in self.choices:
                yield f"Note: {is_now} was read in place of {was}, as it goes with this folder."
        for name, group in now.followed.items():
            if last.followed.get(name) != group:
                yield f"Note: the group {name} is now {group}. Its ruling still applies."
        yield from history.withdrawals(last, now, self.decided.rubric.items)

    def _notes(self, entries: Sequence[Entry]) -> Iterator[str]:
        folder = self.suite.assignment.folder
        if zone := self.download.zone:
            yield f"Note: times are those of the commits, in the zone {zone}. {SET_BY_THE_STUDENT}"
        for path in changed(folder, read_ledger(folder).originals):
            yield (
                f"Note: {path} has changed since the assignment was made from it, and that change"
                f" does not count. To take it in, run: grade new {folder} --update"
            )
        if self.choices.penalties and self.download.lms != "canvas" and not self.choices.due:
            timed = any(student.attempts[0][0] for student in self.download.students)
            cause = "there is no --due" if timed else "this download has no times"
            yield f"Note: --late finds no late work, because {cause}."
        for entry in entries:
            if entry.fate == "refused" and entry.student is None:
                yield f"{entry.path} was refused: {entry.reason}"


def _entries(download: Download, grades: Sequence[Grade]) -> list[Entry]:
    """Return the download's entries, each student's as of the attempt that counts."""
    counting = {grade.student.id: grade.student for grade in grades if grade.counts}
    entries = [entry for entry in download.entries if entry.student not in counting]
    entries += [entry for student in counting.values() for entry in student.entries]
    return sorted(entries, key=lambda entry: entry.path)
