"""Grade a class's files among the workers, and keep what later runs need of each.

That is its record, report and summary, and what a marker reads: the graded code, the other files
and the notebook.
"""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from markupsafe import Markup

from grader.assignment.suite import Suite
from grader.classroom.folder import ClassFolder, digest
from grader.classroom.groups.behaviour import Behaviour, behaviours, missed_bugs, without_calls
from grader.classroom.groups.witness import Action
from grader.classroom.instructor.marks import Lines
from grader.classroom.records.summary import Summary, summary_of
from grader.core.printable import printable, shown_line
from grader.core.record import Record
from grader.core.staging import write
from grader.feedback.reports.findings import concealed
from grader.feedback.reports.html import page
from grader.grading.pipeline import Options, chosen_checks, fault_record, grade
from grader.grading.workers import Workers
from grader.submission.intake import MAX_FILE_BYTES, Submission, decode, kind_of

SUFFIXES = _RECORD, _REPORT, _SUMMARY, _WORK = "json", "html", "summary", "work"
_INPUTS = ("format", "file", "case_set", "options", "grader_version", "python_version")


def record_keys(suite: Suite, options: Options, submissions: list[Submission]) -> list[str]:
    """Return keys that change with anything that a record and its kept work follow from."""
    blank = fault_record(suite, Submission(""), options, "")
    shared = digest([blank.get(key) for key in _INPUTS])
    keys = []
    for submission in submissions:
        # What a notebook holds beside its code matters only to a course's tests.
        rest = [
            repr((own.cells, own.answers)) for own in submission.files if suite.assignment.tests
        ]
        rest += (f"{path} {hashlib.sha256(data).hexdigest()}" for path, data in submission.others)
        rest += (
            hashlib.sha256(own.notebook).hexdigest() for own in submission.files if own.notebook
        )
        rest += (own.role for own in submission.files[1:])
        keys.append(
            digest(
                [
                    shared,
                    submission.name,
                    submission.data,
                    submission.problem,
                    *submission.notes,
                    *rest,
                ]
            )
        )
    return keys


def read_summary(folder: ClassFolder, key: str) -> Summary:
    return Summary.from_json(folder.kept(key, _SUMMARY).read_bytes())


def earlier_summaries(folder: ClassFolder, current: Container[str]) -> Iterator[Summary]:
    """Yield the summaries of earlier runs, which are there until this one is done."""
    for path in sorted(folder.kept("").parent.glob(f"*.{_SUMMARY}")):
        if path.stem not in current and (summary := kept_summary(folder, path.stem)):
            yield summary


def kept_summary(folder: ClassFolder, key: str) -> Summary | None:
    """Return the kept summary if it is whole, and need not be tried again."""
    try:
        summary = read_summary(folder, key)
    except (LookupError, OSError, TypeError, ValueError):
        return None
    is_whole = all(folder.kept(key, suffix).exists() for suffix in (_RECORD, _REPORT))
    return summary if is_whole and summary.status != "grader_error" else None


def kept_record(folder: ClassFolder, key: str) -> Record:
    record: Record = json.loads(folder.kept(key, _RECORD).read_bytes())
    return record


def kept_report(folder: ClassFolder, key: str) -> Markup:
    return Markup(folder.kept(key, _REPORT).read_text(encoding="utf-8"))


def grade_and_keep(
    suite: Suite,
    folder: ClassFolder,
    key: str,
    submission: Submission,
    options: Options,
    fault: str = "",
) -> Summary:
    """Grade a file and store the results. With a `fault`, record that instead of grading."""
    found: list[Behaviour] = []
    if fault:
        record = fault_record(suite, submission, options, fault)
    else:
        record = grade(
            suite,
            submission,
            options,
            judged=lambda verdicts: found.extend(behaviours(suite, verdicts)),
        )
    if record["status"] == "did_not_load" and (problem := record["problem"]):
        got = Action("fail", f"to load: {problem['cause']}")
        of_code = chosen_checks(suite, options._replace(code_only=True))
        by_part = groupby(of_code, lambda check: check.part)
        found = [without_calls(list(checks), "unloaded", got) for _, checks in by_part]
    if own := suite.assignment.student_tests:
        found += missed_bugs(own.part, record)
    summary = summary_of(key, record, found if record["score"] is not None else [])
    record = concealed(record)
    write(folder.kept(key, _RECORD), json.dumps(record) + "\n")
    write(folder.kept(key, _REPORT), page("found.html", record=record))
    write(folder.kept(key, _SUMMARY), json.dumps(summary))
    return summary


MOST_OTHER_FILES = 30
MOST_OTHER_LINES = 2000


class Section(NamedTuple):
    """A file or a cell, which comments know by its `name`. `row` is 0 outside the record."""

    name: str
    heading: str
    lines: list[str]
    row: int = 0

    @property
    def is_python(self) -> bool:
        return bool(self.row) or self.name.endswith(".py")


class KeptWork(NamedTuple):
    """Holds what is stored of a student's work beside the record.

    `texts` has the lines of each file that the record lacks, and `notebooks` each one's JSON.
    `unshown` are the paths of the other files.
    """

    texts: dict[str, list[str]]
    unshown: list[str]
    notebooks: dict[str, str]


def keep_work(folder: ClassFolder, key: str, submission: Submission) -> None:
    """Store what the record leaves out, unless an earlier run has."""
    if (path := folder.kept(key, _WORK)).exists():
        return
    files = dict(sorted(submission.others, key=lambda file: not file[0].endswith(".py")))
    if tests := submission.tests:
        files = {tests.role or tests.name: tests.data} | files
    work = KeptWork({}, [], {})
    for name, data in files.items():
        has_room = len(work.texts) < MOST_OTHER_FILES and len(data) <= MAX_FILE_BYTES
        lines = decode(data).rstrip().split("\n") if has_room and not kind_of(data) else []
        if 0 < len(lines) <= MOST_OTHER_LINES:
            work.texts[printable(name)] = list(map(shown_line, lines))
        else:
            work.unshown.append(printable(name))
    for file in submission.files:
        if file.notebook:
            work.notebooks[printable(file.name)] = decode(file.notebook)
    write(path, json.dumps(work))


def kept_work(folder: ClassFolder, key: str) -> KeptWork:
    """Return what is stored. That is nothing in a folder that an older version ran last."""
    try:
        return KeptWork(*json.loads(folder.kept(key, _WORK).read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):
        return KeptWork({}, [], {})


def sections_of(folder: ClassFolder, key: str) -> list[Section]:
    """Return all that can be commented on, with the graded code first."""
    record = kept_record(folder, key)
    source, starts = record["source"], record.get("sections", [])
    sections = [] if starts else [Section("", record["file"]["name"], source, 1)]
    ends = [*(start["row"] for start in starts[1:]), len(source) + 1]
    for start, end in zip(starts, ends, strict=False):
        name = f"cell {start['cell']}" if start["cell"] else start["file"]
        heading = name.capitalize() if start["cell"] else name
        sections.append(Section(name, heading, source[start["row"] - 1 : end - 1], start["row"]))
    graded = {section.name for section in sections}
    others = kept_work(folder, key).texts.items()
    return sections + [Section(name, name, lines) for name, lines in others if name not in graded]


def section_with(lines: Lines, sections: Sequence[Section]) -> Section | None:
    """Find the file or cell that has these lines. Letter case counts only between namesakes."""
    wanted = lines.section.casefold()
    alike = [own for own in sections if wanted in (own.name.casefold(), own.heading.casefold())]
    alike.sort(key=lambda section: section.name != lines.section)
    return alike[0] if alike and lines.last <= len(alike[0].lines) else None


def why_not_found(lines: Lines, sections: Sequence[Section]) -> str:
    """Say that these lines do not exist, and which do."""
    existing = [str(Lines(1, len(own.lines), own.name)) for own in sections if own.lines]
    more = ", and more" if existing[8:] else ""
    return f"this student's work has no {lines}. It has {', '.join(existing[:8])}{more}."


T = TypeVar("T")


def summaries(
    suite: Suite,
    folder: ClassFolder,
    workers: Workers,
    submissions: Mapping[str, Submission],
    options: Options,
    progress: Callable[[int, int], object],
) -> tuple[dict[str, Summary], int]:
    """Return each submission's summary by its key, and how many of them were kept from before."""
    found = {key: summary for key in submissions if (summary := kept_summary(folder, key))}
    kept = len(found)
    for key, submission in submissions.items():
        keep_work(folder, key, submission)
    jobs = {
        key: (folder, key, work, options) for key, work in submissions.items() if key not in found
    }
    for key, result in _shared_out(workers, grade_and_keep, jobs):
        if isinstance(result, Exception):
            result = grade_and_keep(suite, *jobs[key], repr(result))
        found[key] = result
        progress(len(found), len(submissions))
    return found, kept


def _shared_out(
    workers: Workers, job: Callable[..., T], arguments: Mapping[str, tuple[Any, ...]]
) -> Iterator[tuple[str, T | Exception]]:
    """Yield each result as it is finished. A job that fails gets one more try, by itself."""
    waiting, interrupted = deque(arguments), []
    running: dict[Future[T], str] = {}
    while waiting or running:
        while waiting and len(running) < 2 * workers.count:
            key = waiting.popleft()
            running[workers.submit(job, *arguments[key])] = key
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            key = running.pop(future)
            if future.exception():
                interrupted.append(key)
            else:
                yield key, future.result()
    for key in interrupted:
        try:
            yield key, workers.submit(job, *arguments[key]).result()
        except OSError:  # such as a full disk, which is no matter of this student's
            raise
        except Exception as error:
            yield key, error
