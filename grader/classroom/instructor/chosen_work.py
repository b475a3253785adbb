"""Applies the decisions' column `file`, which names work that counts in place of what would."""

import os
from dataclasses import replace
from pathlib import Path

from grader.assignment.assignment import Assignment
from grader.classroom.instructor.decisions import Decisions
from grader.classroom.lms import Learner
from grader.core.printable import first_few
from grader.submission.intake import read_submission


def place_of_a_copy(folder: Path, name: str) -> Path:
    return folder.resolve() / name.replace("\\", "/")


def with_chosen_work(
    student: Learner, name: str, decisions: Decisions, folder: Path, assignment: Assignment
) -> Learner:
    """Check that the name has one reading. A copy in or beside the `folder` is read here.

    A copy is as late as the first of the student's attempts that may count.
    """
    path = place_of_a_copy(folder, name)
    readings = student.readings + os.path.exists(path)
    if readings > 1:
        raise decisions.error_about(
            name, f"{name} may be several files of {student.id}. Write more of its path."
        )
    if not readings:
        choices = f" They handed in: {first_few(student.offered)}." if student.offered else ""
        raise decisions.error_about(
            name, f"{student.id} handed in no {name}, and there is no {path}.{choices}"
        )
    if student.readings:
        return student
    counting = student.others[0] if student.status == "late" and student.others else student
    reason = f"The instructor chose {name}."
    return replace(
        counting,
        status="submitted",
        submission=read_submission(path, *assignment.wanted),
        others=[],
        notes=[],
        entries=[
            replace(entry, fate="superseded", reason=reason) if entry.fate == "graded" else entry
            for entry in counting.entries
        ],
    )
