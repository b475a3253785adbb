"""Grade a class from its download, and write everything that the instructor gets."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from grader.authoring import frozen
from grader.authoring.ledger import changed, read_ledger
from grader.authoring.suite import Suite
from grader.classroom import history, keeping, student, tables
from grader.classroom.attention import attention_notes
from grader.classroom.choices import Choices
from grader.classroom.decisions import Decision
from grader.classroom.folder import MANIFEST, ClassFolder, digest
from grader.classroom.handing_back import files_for_the_lms
from grader.classroom.likeness import Likeness, likeness
from grader.classroom.overview import index_page
from grader.classroom.own_files import OwnFiles
from grader.classroom.reckoning import GradedClass, Reckoning, Stated
from grader.classroom.sharing import summaries
from grader.classroom.sheet import Names, figure
from grader.classroom.snapshot import Change, Event, Snapshot, State
from grader.classroom.standing import Standing
from grader.errors import InputError
from grader.grading.pipeline import Options, chosen_checks
from grader.grading.workers import Workers
from grader.lms import Download, Entry, Gradebook, read_class
from grader.lms.due import parse_late
from grader.version import VERSION


class Result(NamedTuple):
    lms: str
    reckoning: Reckoning
    changes: list[Change]
    similar: Likeness
    attention: int
    kept: int
    notes: list[str]
    written: list[Path]


class ClassRun:
    """Making one reads and checks all the input. Nothing is written before `finish`."""

    def __init__(
        self,
        suite: Suite,
        choices: Choices,
        folder: ClassFolder,
        last: Snapshot | None,
        gradebook: Gradebook | None,
    ) -> None:
        self.suite, self.choices, self.folder, self.last = suite, choices, folder, last
        self.gradebook = gradebook
        assignment = suite.assignment
        if last and last.name != assignment.name:
            raise InputError(
                f"{folder.path} holds another assignment, {last.name}. Name that with -a, add"
                " --keep-options, or choose another --out"
            )
        assignment.confirm_frozen()
        if assignment.tests and not assignment.tests.whole and assignment.tests.has_more:
            raise InputError(
                f"{assignment.folder} has no reference/, where its hidden tests are. Use the"
                " author's own copy of the assignment."
            )
        self.options = Options(choices.part, choices.salvage)
        self.checks = chosen_checks(suite, self.options)
        self.penalties = parse_late(choices.late) if choices.late is not None else ()
        self.stated = Stated(OwnFiles(folder, bool(last and last.format > 1)), assignment)
        self.download = read_class(
            Path(choices.source),
            assignment.functions,
            assignment.file_name,
            choices.due,
            folder.path,
            len(self.penalties),
            self._extensions,
            assignment.settings.modules,
        )
        lms, handed_in = self.download.lms, self.download.students
        self.roster = gradebook.roster(lms, handed_in) if gradebook else None
        absent = self.roster.absent if self.roster else []
        ids = [it.id for it in (*handed_in, *absent)]
        self.names = Names.of_students(ids)
        self.stated.marks(self.names)
        # Whoever handed in nothing gets a row and a page once something is decided for them.
        decided_for = {*self.stated.decisions.of(self.names), *choices.zero}
        self.absent = [it for it in absent if it.id not in decided_for]
        listed = [*handed_in, *(it for it in absent if it.id in decided_for)]
        self.students = sorted(listed, key=lambda it: it.id)
        if unknown := sorted(set(choices.zero) - set(ids)):
            raise InputError(
                f"--zero {unknown[0]}: no such student; use the `student` of grades.csv"
            )

    def _extensions(self, ids: Sequence[str]) -> dict[str, datetime]:
        decided = self.stated.decisions.of(Names.of_students(ids), everyone=False)
        return {name: it.due for name, it in decided.items() if it.due}

    def finish(self, jobs: int, progress: Callable[[int, int], object]) -> Result:
        folder, assignment = self.folder, self.suite.assignment
        graded, kept = self._graded(jobs, progress)
        reckoning = Reckoning(graded, self.stated)
        standings, most = reckoning.standings, reckoning.most
        now = Snapshot(
            name=assignment.name,
            choices=self.choices,
            rules=digest([assignment.digest(), self.suite.id, VERSION]),
            students=self._states(reckoning),
            earlier=self._earlier(),
        )
        now = history.with_history(self.last, now, folder.is_untold)
        names = self._write_pages(reckoning, now)
        texts = {
            it.student.id: it.student.submission.text
            for it in standings
            if it.student.submission and it.status != "late"
        }
        similar = likeness(folder, texts, assignment.given_code())
        entries, changes = _entries(self.download, standings), now.changes
        notes = [*self._notes(entries, now), *reckoning.notes()]

        credit = 0 if self.choices.part else assignment.settings.extra_credit / float(most or 1)
        files: dict[str, str | bytes] = {
            "grades.csv": tables.grades_csv(
                standings, [it.number for it in reckoning.parts], credit
            ),
            "groups.csv": tables.groups_csv(reckoning.groups),
            "changes.csv": tables.table(Change._fields, changes),
            "history.csv": tables.history_csv(now.history),
            "entries.csv": tables.entries_csv(entries),
            "similar.csv": tables.similar_csv(similar.pairs),
        }
        returned, said = files_for_the_lms(
            folder, self.download.lms, standings, most, self.gradebook, self.roster
        )
        files |= returned
        notes += said
        if self.choices.seed is not None:
            files[frozen.FILE_NAME] = self.suite.drawn_text
        attention = attention_notes(
            assignment, reckoning.autograded_most, standings, entries, self.roster, self.absent
        )
        files["index.html"] = index_page(
            assignment.title, self.download.lms, reckoning, changes, similar, attention, notes
        )
        for name, content in {**files, MANIFEST: now.to_json(folder)}.items():
            folder.stage(name, content)
        names += self.stated.files.stage_copies()
        names += [f".kept/{key}.{it}" for key in graded.summaries for it in keeping.SUFFIXES]
        folder.commit([*names, *files, MANIFEST, f".kept/{similar.key}.json"])
        written = [folder.path / name for name in files]
        return Result(
            self.download.lms, reckoning, changes, similar, len(attention), kept, notes, written
        )

    def _graded(self, jobs: int, progress: Callable[[int, int], object]) -> tuple[GradedClass, int]:
        """Also how many records were kept from before."""
        students = self.students
        handed = [it.submission for one in students for it in (one, *one.others) if it.submission]
        keys = keeping.record_keys(self.suite, self.options, handed)
        distinct = dict(zip(keys, handed, strict=True))
        with Workers(self.suite, jobs) as workers:
            found, kept = summaries(
                self.suite, self.folder, workers, distinct, self.options, progress
            )
        key_of = dict(zip(map(id, handed), keys, strict=True))
        graded = GradedClass(
            students, self.names, found, key_of, self.checks, self.choices, self.penalties
        )
        return graded, kept

    def _states(self, reckoning: Reckoning) -> dict[str, State]:
        paths: dict[str | None, list[str]] = {}
        for entry in self.download.entries:
            paths.setdefault(entry.student, []).append(entry.path.rpartition("/")[2])
        states = {}
        for it in reckoning.standings:
            who, (due, points, score, _) = it.student, it.decision
            said = [
                who.name,
                it.attempts,
                it.summary and it.summary.key,
                it.summary and it.summary.status,
            ]
            states[who.id] = State(
                status=it.status,
                score=figure(it.score),
                autograded=figure(it.autograded),
                attempt=str(who.time or ""),
                file=hashlib.sha256(who.submission.data).hexdigest() if who.submission else "",
                entries=digest(sorted(paths.get(who.id, ()))),
                penalty=figure(it.penalty),
                decision=(str(due or ""), figure(points), figure(score)),
                page=digest([VERSION, self.suite.id, *said, *student.in_words(it, reckoning.most)]),
                decided=reckoning.decisions.get(who.id, Decision()).as_text(),
                rulings=[effect.words for effect in it.ruled.effects],
                marks={marked.item.name: figure(marked.points) for marked in it.marks},
            )
        return states

    def _write_pages(self, reckoning: Reckoning, now: Snapshot) -> list[str]:
        """Only those that would differ are written again. Returns the names of all."""
        folder, title, names = self.folder, self.suite.assignment.title, []
        events: dict[str, list[Event]] = {}
        for event in now.history:
            events.setdefault(event.change.student, []).append(event)
        moved = {it.change.student for it in now.fresh_events}
        for it in reckoning.standings:
            who = it.student.id
            names.append(student.name_of(who, "html"))
            before = self.last.students.get(who) if self.last else None
            if not (
                before
                and before.page == now.students[who].page
                and who not in moved
                and (folder.path / names[-1]).exists()
            ):
                student.write_page(title, folder, it, reckoning.most, events.get(who, []))
            if it.summary:
                names.append(student.name_of(who, "json"))
                folder.stage(names[-1], folder.kept(it.summary.key).read_bytes())
        return names

    def _earlier(self) -> Choices | None:
        """The last run's choices, where naming a new source has dropped some of them."""
        last = self.last.choices if self.last else None
        moved = last and last.source != self.choices.source
        return last if last and moved and self.choices.dropped_from(last) else None

    def _notes(self, entries: Sequence[Entry], now: Snapshot) -> Iterator[str]:
        folder = self.suite.assignment.folder
        for path in changed(folder, read_ledger(folder).originals):
            yield (
                f"Note: {path} has changed since the assignment was made from it, and that change"
                f" does not count. To take it in, run: grade new {folder} --update"
            )
        if last := self.last:
            for flag in self.choices.dropped_from(last.choices):
                yield f"Note: the last run had {flag}, and this one does not."
            if now.earlier:
                yield "If the download has only moved, run this again with --keep-options."
            for was, is_now in last.moved:
                if is_now in self.choices:
                    yield f"Note: {is_now} was read in place of {was}, as it goes with this folder."
            yield from history.withdrawals(last, now)
            yield from history.marked_too_early(last, now)
        lms = self.download.lms
        if self.penalties and lms != "canvas" and not self.choices.due:
            timed = any(it.attempts[0][0] for it in self.download.students)
            cause = "there is no --due" if timed else "this download has no times"
            yield f"Note: --late finds no late work, because {cause}."
        for entry in entries:
            if entry.fate == "refused" and entry.student is None:
                yield f"{entry.path} was refused: {entry.reason}"


def _entries(download: Download, standings: Sequence[Standing]) -> list[Entry]:
    """Each student's are those of the attempt that counts."""
    counting = {it.student.id: it.student for it in standings if it.counts}
    entries = [entry for entry in download.entries if entry.student not in counting]
    entries += [entry for student in counting.values() for entry in student.entries]
    return sorted(entries, key=lambda entry: entry.path)
