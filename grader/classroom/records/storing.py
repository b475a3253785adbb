"""Grade one file of a class, and keep what later runs need of it: record, report and summary."""

import hashlib
import json
from collections.abc import Container, Iterator
from itertools import groupby

from markupsafe import Markup

from grader.assignment.suite import Suite
from grader.classroom.folder import ClassFolder, digest
from grader.classroom.groups.behaviour import Behaviour, behaviours, missed_bugs, without_calls
from grader.classroom.groups.witness import Action
from grader.classroom.records.summary import Summary, summary_of
from grader.core.record import Record
from grader.core.staging import write
from grader.feedback.reports.findings import concealed
from grader.feedback.reports.html import page
from grader.grading.pipeline import Options, chosen_checks, fault_record, grade
from grader.submission.intake import Submission

SUFFIXES = _RECORD, _REPORT, _SUMMARY, WORK = "json", "html", "summary", "work"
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
