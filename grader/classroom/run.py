"""Grade a class from its download, and write everything that the instructor gets."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.authoring import frozen
from grader.authoring.suite import Suite
from grader.classroom import decisions, history, student, tables
from grader.classroom.attention import attention_notes
from grader.classroom.choices import Choices
from grader.classroom.decisions import Decision, Decisions
from grader.classroom.folder import MANIFEST, ClassFolder, digest
from grader.classroom.handing_back import files_for_the_lms
from grader.classroom.likeness import Likeness, likeness
from grader.classroom.marking import shared_out, summaries
from grader.classroom.overview import index_page
from grader.classroom.snapshot import Change, Event, Snapshot, State
from grader.classroom.standing import Graded, Standing, figure, standing
from grader.errors import InputError
from grader.grading.pipeline import Options, chosen_checks
from grader.grading.workers import Workers
from grader.lms import Download, Entry, Gradebook, Learner, read_class
from grader.lms.due import parse_late
from grader.version import VERSION

# Fewer pages than this are written sooner than the workers start.
_PAGES_FOR_WORKERS = 40


class Result(NamedTuple):
    lms: str
    standings: list[Standing]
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
        self.options = Options(choices.part, choices.salvage)
        self.checks = chosen_checks(suite, self.options)
        self.most = sum(check.points for check in self.checks)
        self.penalties = parse_late(choices.late) if choices.late is not None else ()
        self.decided = decided = Decisions(
            folder.path / decisions.FILE_NAME,
            sum(it.points for it in assignment.parts),
            _way_back(folder) if last and last.format > 1 else "",
        )
        self.download = read_class(
            Path(choices.source),
            assignment.functions,
            assignment.file_name,
            choices.due,
            folder.path,
            len(self.penalties),
            lambda ids: {name: it.due for name, it in decided.of(ids, False).items() if it.due},
        )
        lms, handed_in = self.download.lms, self.download.students
        self.roster = gradebook.roster(lms, handed_in) if gradebook else None
        absent = self.roster.absent if self.roster else []
        ids = [it.id for it in (*handed_in, *absent)]
        self.stated = self.decisions = decided.of(ids)
        # Whoever handed in nothing gets a row and a page once something is decided for them.
        decided_for = {*self.decisions, *choices.zero}
        self.absent = [it for it in absent if it.id not in decided_for]
        listed = [*handed_in, *(it for it in absent if it.id in decided_for)]
        self.students = sorted(listed, key=lambda it: it.id)
        if choices.part:  # points and scores are for the whole assignment
            self.decisions = {
                name: it._replace(points=None, score=None) for name, it in self.decisions.items()
            }
        if unknown := sorted(set(choices.zero) - set(ids)):
            raise InputError(
                f"--zero {unknown[0]}: no such student; use the `student` of grades.csv"
            )

    def finish(self, jobs: int, progress: Callable[[int, int], object]) -> Result:
        folder, assignment = self.folder, self.suite.assignment
        with Workers(self.suite, jobs) as workers:
            standings, keys, kept = self._standings(workers, progress)
            now = Snapshot(
                name=assignment.name,
                choices=self.choices,
                rules=digest([assignment.digest(), self.suite.id, VERSION]),
                students=self._states(standings),
                earlier=self._earlier(),
            )
            now = history.with_history(self.last, now, folder.is_untold)
            names = self._write_pages(workers, standings, now)
        texts = {
            it.student.id: it.student.submission.text
            for it in standings
            if it.student.submission and it.status != "late"
        }
        similar = likeness(folder, texts, assignment.given_code())
        entries, changes = _entries(self.download, standings), now.changes
        notes = list(self._notes(entries, now))

        credit = 0 if self.choices.part else assignment.settings.extra_credit / self.most
        parts = list(dict.fromkeys(check.part.number for check in self.checks))
        files: dict[str, str | bytes] = {
            "grades.csv": tables.grades_csv(standings, parts, credit),
            "changes.csv": tables.table(Change._fields, changes),
            "history.csv": tables.history_csv(now.history),
            "entries.csv": tables.entries_csv(entries),
            "similar.csv": tables.similar_csv(similar.pairs),
        }
        returned, said = files_for_the_lms(
            folder, self.download.lms, standings, self.most, self.gradebook, self.roster
        )
        files |= returned
        notes += said
        if self.choices.seed is not None:
            files[frozen.FILE_NAME] = self.suite.drawn_text
        attention = attention_notes(assignment, standings, entries, self.roster, self.absent)
        files["index.html"] = index_page(
            assignment.title,
            self.download.lms,
            self.choices,
            self.checks,
            standings,
            changes,
            similar,
            attention,
            notes,
        )
        for name, content in {**files, MANIFEST: now.to_json(folder)}.items():
            folder.stage(name, content)
        names += folder.stage_decisions(self.decided.data)
        folder.commit(
            [*names, *files, MANIFEST, *(f".kept/{key}.json" for key in (*keys, similar.key))]
        )
        written = [folder.path / name for name in files]
        return Result(
            self.download.lms, standings, changes, similar, len(attention), kept, notes, written
        )

    def _standings(
        self, workers: Workers, progress: Callable[[int, int], object]
    ) -> tuple[list[Standing], list[str], int]:
        """Also the keys of the records, and how many of those were kept from before."""
        students = self.students
        handed = [it.submission for one in students for it in (one, *one.others) if it.submission]
        key_of = dict(
            zip(map(id, handed), student.record_keys(self.suite, self.options, handed), strict=True)
        )
        distinct = {key_of[id(it)]: it for it in handed}
        found, kept = summaries(self.suite, self.folder, workers, distinct, self.options, progress)

        def graded(it: Learner) -> Graded:
            return Graded(it, found[key_of[id(it.submission)]] if it.submission else None)

        standings = []
        for it in students:
            others, decision = list(map(graded, it.others)), self.decisions.get(it.id, Decision())
            zeroed = it.id in self.choices.zero
            standings.append(
                standing(graded(it), others, self.penalties, decision, zeroed, self.most)
            )
        return standings, list(distinct), kept

    def _states(self, standings: Sequence[Standing]) -> dict[str, State]:
        paths: dict[str | None, list[str]] = {}
        for entry in self.download.entries:
            paths.setdefault(entry.student, []).append(entry.path.rpartition("/")[2])
        states = {}
        for it in standings:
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
                page=digest([VERSION, self.suite.id, *said, *student.in_words(it, self.most)]),
                decided=self.stated.get(who.id, Decision()).as_text(),
            )
        return states

    def _write_pages(
        self, workers: Workers, standings: Sequence[Standing], now: Snapshot
    ) -> list[str]:
        """Only those that would differ are written again. Returns the names of all."""
        folder, names, jobs = self.folder, [], {}
        events: dict[str, list[Event]] = {}
        for event in now.history:
            events.setdefault(event.change.student, []).append(event)
        changed = {it.student for it in now.changes}
        for it in standings:
            who = it.student.id
            names.append(student.name_of(who, "html"))
            before = self.last.students.get(who) if self.last else None
            if not (
                before
                and before.page == now.students[who].page
                and who not in changed
                and (folder.path / names[-1]).exists()
            ):
                jobs[who] = (folder, it, self.most, events.get(who, []))
            if it.summary:
                names.append(student.name_of(who, "json"))
                folder.stage(names[-1], folder.kept(it.summary.key).read_bytes())
        if len(jobs) >= _PAGES_FOR_WORKERS:
            results = shared_out(workers, student.write_page, jobs)
            jobs = {who: jobs[who] for who, result in results if isinstance(result, Exception)}
        for arguments in jobs.values():
            student.write_page(self.suite, *arguments)
        return names

    def _earlier(self) -> Choices | None:
        """The last run's choices, where naming a new source has dropped some of them."""
        last = self.last.choices if self.last else None
        moved = last and last.source != self.choices.source
        return last if last and moved and self.choices.dropped_from(last) else None

    def _notes(self, entries: Sequence[Entry], now: Snapshot) -> Iterator[str]:
        if last := self.last:
            for flag in self.choices.dropped_from(last.choices):
                yield f"Note: the last run had {flag}, and this one does not."
            if now.earlier:
                yield "If the download has only moved, run this again with --keep-options."
            for was, is_now in last.moved:
                if is_now in self.choices:
                    yield f"Note: {is_now} was read in place of {was}, as it goes with this folder."
            yield from history.withdrawals(last, now)
        lms = self.download.lms
        if self.penalties and lms != "canvas" and not self.choices.due:
            timed = any(it.attempts[0][0] for it in self.download.students)
            cause = "there is no --due" if timed else "this download has no times"
            yield f"Note: --late finds no late work, because {cause}."
        for entry in entries:
            if entry.fate == "refused" and entry.student is None:
                yield f"{entry.path} was refused: {entry.reason}"


def _way_back(folder: ClassFolder) -> str:
    if copy := folder.last_copy():
        return f"To go on, put back {copy}, which is what the last run read."
    return "To go on, put it back."


def _entries(download: Download, standings: Sequence[Standing]) -> list[Entry]:
    """Each student's are those of the attempt that counts."""
    counting = {it.student.id: it.student for it in standings if it.counts}
    entries = [entry for entry in download.entries if entry.student not in counting]
    entries += [entry for student in counting.values() for entry in student.entries]
    return sorted(entries, key=lambda entry: entry.path)
