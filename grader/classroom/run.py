"""Grade a class from its download, and write everything that the instructor gets."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.authoring import frozen
from grader.authoring.suite import Suite
from grader.classroom import decisions, history, student, tables
from grader.classroom.attention import attention_notes
from grader.classroom.decisions import Decision, Decisions
from grader.classroom.folder import MANIFEST, ClassFolder, digest
from grader.classroom.history import Change, Choices, Snapshot, State
from grader.classroom.likeness import Likeness, likeness
from grader.classroom.marking import shared_out, summaries
from grader.classroom.overview import index_page
from grader.classroom.standing import Graded, Standing, figure, standing
from grader.errors import InputError
from grader.grading.pipeline import Options, chosen_checks
from grader.grading.workers import Workers
from grader.lms import Download, Entry, Gradebook, Learner, read_class
from grader.lms.due import parse_late
from grader.lms.feedback import feedback_cell, feedback_zip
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
            raise InputError(f"{folder.path} holds another assignment; choose another --out")
        self.options = Options(choices.part, choices.salvage)
        self.checks = chosen_checks(suite, self.options)
        self.most = sum(check.points for check in self.checks)
        self.penalties = parse_late(choices.late) if choices.late is not None else ()
        decided = Decisions(
            folder.path / decisions.FILE_NAME, sum(it.points for it in assignment.parts)
        )
        self.download = read_class(
            Path(choices.source),
            assignment.functions,
            assignment.file_name,
            choices.due,
            folder.path,
            len(self.penalties),
            lambda ids: {name: it.due for name, it in decided.of(ids).items() if it.due},
        )
        ids = [it.id for it in self.download.students]
        self.decisions = decided.of(ids)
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
                assignment.name,
                self.choices,
                digest([assignment.digest(), self.suite.id, VERSION]),
                self._states(standings),
            )
            names = self._write_pages(workers, standings, now)
        texts = {
            it.student.id: it.student.submission.text
            for it in standings
            if it.student.submission and it.status != "late"
        }
        similar = likeness(folder, texts, assignment.given_code())
        entries, changes = _entries(self.download, standings), list(history.changes(self.last, now))
        notes = list(self._notes(entries))

        credit = 0 if self.choices.part else assignment.settings.extra_credit / self.most
        parts = list(dict.fromkeys(check.part.number for check in self.checks))
        files: dict[str, str | bytes] = {
            "grades.csv": tables.grades_csv(standings, parts, credit),
            "changes.csv": tables.table(Change._fields, changes),
            "entries.csv": tables.entries_csv(entries),
            "similar.csv": tables.similar_csv(similar.pairs),
            **self._for_the_lms(standings, notes),
        }
        if self.choices.seed is not None:
            files[frozen.FILE_NAME] = self.suite.drawn_text
        attention = attention_notes(assignment, standings, entries, self.gradebook)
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
        for name, content in {**files, MANIFEST: now.to_json()}.items():
            folder.stage(name, content)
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
        students = self.download.students
        handed = [
            it.submission for one in students for it in (one, one.late) if it and it.submission
        ]
        key_of = dict(
            zip(map(id, handed), student.record_keys(self.suite, self.options, handed), strict=True)
        )
        distinct = {key_of[id(it)]: it for it in handed}
        found, kept = summaries(self.suite, self.folder, workers, distinct, self.options, progress)

        def graded(it: Learner) -> Graded:
            return Graded(it, found[key_of[id(it.submission)]] if it.submission else None)

        standings = []
        for it in students:
            late, decision = (
                graded(it.late) if it.late else None,
                self.decisions.get(it.id, Decision()),
            )
            zeroed = it.id in self.choices.zero
            standings.append(
                standing(graded(it), late, self.penalties, decision, zeroed, self.most)
            )
        return standings, list(distinct), kept

    def _states(self, standings: Sequence[Standing]) -> dict[str, State]:
        paths: dict[str | None, list[str]] = {}
        for entry in self.download.entries:
            paths.setdefault(entry.student, []).append(entry.path.rpartition("/")[2])
        states = {}
        for it in standings:
            who, (due, points, score, _) = it.student, it.decision
            said = [who.name, it.summary and it.summary.key, it.summary and it.summary.status]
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
            )
        return states

    def _write_pages(
        self, workers: Workers, standings: Sequence[Standing], now: Snapshot
    ) -> list[str]:
        """Only those that would differ are written again. Returns the names of all."""
        folder, names, jobs = self.folder, [], {}
        for it in standings:
            who = it.student.id
            names.append(student.name_of(who, "html"))
            before = self.last.students.get(who) if self.last else None
            if not (
                before
                and before.page == now.students[who].page
                and (folder.path / names[-1]).exists()
            ):
                jobs[who] = (folder, it, self.most)
            if it.summary:
                names.append(student.name_of(who, "json"))
                folder.stage(names[-1], folder.kept(it.summary.key).read_bytes())
        if len(jobs) >= _PAGES_FOR_WORKERS:
            results = shared_out(workers, student.write_page, jobs)
            jobs = {who: jobs[who] for who, result in results if isinstance(result, Exception)}
        for arguments in jobs.values():
            student.write_page(self.suite, *arguments)
        return names

    def _notes(self, entries: Sequence[Entry]) -> Iterator[str]:
        before, after = self.last.choices.flags() if self.last else {}, self.choices.flags()
        for key in sorted(before.keys() - after.keys() - {"allow_unconfined", "column"}):
            yield f"Note: the last run had {before[key]}, and this one does not."
        lms = self.download.lms
        if self.penalties and lms != "canvas" and not self.choices.due:
            cause = "there is no --due" if lms == "blackboard" else "this download has no times"
            yield f"Note: --late finds no late work, because {cause}."
        for entry in entries:
            if entry.fate == "refused" and entry.student is None:
                yield f"{entry.path} was refused: {entry.reason}"

    def _for_the_lms(self, standings: Sequence[Standing], notes: list[str]) -> Mapping[str, bytes]:
        """The files to upload. What the instructor should know of them is added to `notes`."""
        folder, lms, files = self.folder, self.download.lms, {}
        if lms in ("canvas", "moodle"):
            pages = (
                (
                    it.student,
                    student.page_to_hand_back(folder, it.student.id),
                    student.as_text(folder, it, self.most) if lms == "canvas" else "",
                )
                for it in standings
            )
            files["feedback.zip"] = feedback_zip(lms, pages)
        if not self.gradebook:
            return files
        scores = {it.student.id: None if it.score is None else float(it.score) for it in standings}
        cells = {
            it.student.id: feedback_cell(
                [*student.in_words(it, self.most), *(it.summary.advice if it.summary else ())]
            )
            for it in standings
        }
        filled = self.gradebook.filled(self.download.students, scores, self.most, cells)
        files[f"gradebook_filled{Path(self.choices.gradebook or '').suffix or '.csv'}"] = (
            filled.data
        )
        if filled.feedback:
            files["feedback.csv"] = tables.table(filled.feedback[0], filled.feedback[1:])
        notes += filled.notes
        for place, names in (
            ("gradebook", filled.only_in_gradebook),
            ("download", filled.only_in_download),
        ):
            if names:
                notes.append(f"Only in the {place}: {', '.join(names)}")
        return files


def _entries(download: Download, standings: Sequence[Standing]) -> list[Entry]:
    late = {it.student.id for it in standings if it.student.days_late and it.counts}
    entries = [entry for entry in download.entries if entry.student not in late]
    entries += [entry for name in late for entry in download.late_entries[name]]
    return sorted(entries, key=lambda entry: entry.path)
