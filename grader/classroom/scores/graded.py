"""Holds a class once its files are graded, before anyone has decided anything.

A run stores it. With the instructor's files it gives the results, with no download or assignment.
"""

import dataclasses
import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from grader.assignment.checks_file import Manual
from grader.classroom.folder import GRADED, ClassFolder
from grader.classroom.instructor.marks import version_of
from grader.classroom.lms import Learner, Person
from grader.classroom.lms.model import Lms
from grader.classroom.records.storing import read_summary
from grader.classroom.records.summary import CheckSummary, PartSummary, Summary
from grader.core.version import VERSION
from grader.submission.intake import Submission


class Work(NamedTuple):
    """A student with one attempt in hand. `key` names its record, and marks are for a `version`."""

    student: Learner
    key: str = ""
    version: str = ""

    @classmethod
    def of(cls, student: Learner, key: str) -> "Work":
        if not (submission := student.submission):
            return cls(student)
        answers = "".join(answer.text for file in submission.files for answer in file.answers)
        data = submission.data + answers.encode(errors="replace")
        return cls(student, key, version_of(hashlib.sha256(data).hexdigest()))


class GradedClass(NamedTuple):
    """Holds a class whose files are graded.

    `works` has each student's attempts that may count, the one on time first. `whole` is the points
    of all the checks, also if only one Part's were run. `decided` is the digest of the instructor's
    files as the run read them. `column_most` is the maximum of the gradebook's column, if there is
    one, and it marks some students as `excused`.
    """

    title: str
    lms: Lms
    works: Sequence[Sequence[Work]]
    summaries: Mapping[str, Summary]
    checks: Sequence[CheckSummary]
    whole: float
    manual: Sequence[Manual]
    decided: str
    column_most: str
    excused: Sequence[str] = ()

    def to_json(self) -> str:
        works = [[(_plain(work.student), *work[1:]) for work in own] for own in self.works]
        stored = {**self._asdict(), "works": works, "summaries": sorted(self.summaries)}
        return json.dumps({**stored, "version": VERSION}, default=str)

    @classmethod
    def read(cls, folder: ClassFolder, known: Mapping[str, Summary] = {}) -> "GradedClass | None":
        """Read it, if this version has stored it whole. `known` summaries are not read again."""
        try:
            stored = json.loads((folder.path / GRADED).read_bytes())
            if stored.pop("version") != VERSION:
                return None
            graded = cls(**stored)
            return graded._replace(
                works=[
                    [Work(_learner(student), *rest) for student, *rest in own]
                    for own in stored["works"]
                ],
                summaries={
                    key: known.get(key) or read_summary(folder, key) for key in graded.summaries
                },
                checks=[
                    CheckSummary(PartSummary(*part), *rest) for part, *rest in stored["checks"]
                ],
                manual=[Manual(*question) for question in stored["manual"]],
            )
        except (LookupError, OSError, TypeError, ValueError):
            return None


def _plain(student: Learner) -> dict[str, Any]:
    """Return a student's fields for JSON, with only the name of their files."""
    name = student.submission and student.submission.name
    return {**vars(student), "submission": name, "others": [], "entries": []}


def _learner(fields: dict[str, Any]) -> Learner:
    def moment(text: str | None) -> datetime | None:
        return datetime.fromisoformat(text) if text else None

    return dataclasses.replace(
        Learner(**fields),
        submission=None if fields["submission"] is None else Submission(fields["submission"]),
        time=moment(fields["time"]),
        due=moment(fields["due"]),
        members=[Person(*member) for member in fields["members"]],
        attempts=[(moment(time), days) for time, days in fields["attempts"]],
    )
