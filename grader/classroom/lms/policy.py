"""Decides which of a student's attempts can count, and what becomes of each of their files."""

import math
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from grader.classroom.lms.model import TYPED_ANSWER, Attempt, Entry, Fate, Learner, Status
from grader.classroom.lms.picking import Chooser, offered
from grader.submission.intake import Member, Submission


class Deadline(NamedTuple):
    """Work may be `days` late. An `extended` deadline also excuses what the LMS marks as late.

    `usual` is the deadline of the rest of the class. Work within the `grace` is on time. With
    `free_days`, which are among the `days`, any late attempt may turn out the best.
    """

    due: datetime | None = None
    days: int = 0
    extended: bool = False
    usual: datetime | None = None
    grace: timedelta = timedelta()
    free_days: int = 0

    def days_late(self, attempt: Attempt) -> int:
        if self.due and attempt.time:
            return self.days_after(attempt.time)
        return 1 if attempt.marked_late and not self.extended else 0

    def days_after(self, time: datetime) -> int:
        return max(0, math.ceil((time - (self.due or time) - self.grace) / timedelta(days=1)))


def settle(
    attempts: list[Attempt],
    deadline: Deadline,
    choose: Chooser,
    pick: Callable[[Attempt], list[Attempt]],
) -> Learner:
    """Return the student with the last attempt on time in hand, or the work that is picked."""
    attempts = sorted(attempts, key=lambda attempt: attempt.time or datetime.min)
    # A name that fits several attempts means the last of those that are least late.
    latest_first = attempts[::-1]
    for attempt in sorted(latest_first, key=deadline.days_late):
        if readings := pick(attempt):
            attempts[attempts.index(attempt)] = readings[0]
            return replace(
                _student_with(attempts, readings[0], deadline, choose), readings=len(readings)
            )
    on_time = [attempt for attempt in attempts if not deadline.days_late(attempt)]
    allowed = [attempt for attempt in attempts if 0 < deadline.days_late(attempt) <= deadline.days]
    if deadline.usual and deadline.due and deadline.usual < deadline.due:
        # Whatever counted without the extension, or with a shorter one, can still count.
        usual = [
            attempt
            for attempt in attempts
            if not deadline._replace(due=deadline.usual).days_late(attempt)
        ]
        rivals = [*on_time[max(0, len(usual) - 1) : -1], *allowed]
    else:
        rivals = allowed if deadline.free_days else allowed[-1:]
    if not (on_time or rivals):
        rivals = attempts[-1:]
    student, *others = (
        _student_with(attempts, attempt, deadline, choose)
        for attempt in (on_time[-1] if on_time else None, *rivals)
    )
    return replace(student, others=others)


def _student_with(
    attempts: list[Attempt],
    counted: Attempt | None,
    deadline: Deadline,
    choose: Chooser,
) -> Learner:
    """Return the student with this attempt in hand, whatever it holds. Only its files are read."""
    last = attempts[-1]
    entries: list[Entry] = []
    notes = list(dict.fromkeys(note for attempt in attempts for note in attempt.notes))
    student = Learner(
        id=last.student,
        name=last.name,
        login=last.login,
        number=last.number,
        status="late",
        submission=None,
        notes=notes,
        due=deadline.due,
        entries=entries,
        attempts=[(attempt.time, deadline.days_late(attempt)) for attempt in attempts],
        offered=offered(attempts),
        commits=[attempt.commit for attempt in attempts],
    )

    def record(member: Member, fate: Fate, reason: str) -> None:
        entries.append(Entry(member.path, last.student, fate, reason))

    replaced = False
    for attempt in attempts:
        for member, reason in attempt.extras.items():
            record(member, "ignored", reason)
        if attempt is counted:
            continue
        if deadline.days_late(attempt) > deadline.days or not counted:
            notes.append(reason := _too_late(attempt, deadline))
            fate: Fate = "ignored"
        else:
            fate, reason = "superseded", f"Replaced by the {counted}."
            replaced |= bool(attempt.files) and not deadline.days_late(attempt)
        whole_commit = [Member(f"{last.student}@{attempt.commit[:7]}")]
        for member in whole_commit if attempt.commit else attempt.files:
            record(member, fate, reason)
    if not counted:
        return student

    for member in counted.files:
        if member.is_empty_folder:
            record(member, "ignored", "An empty folder.")
    status: Status = "no_submission"
    submission: Submission | None = None
    entry = ""
    if files := [member for member in counted.files if not member.is_empty_folder]:
        choice = choose(files)
        status, submission, entry = "submitted", choice.submission, (choice.chosen or files[0]).path
        notes += filter(None, [submission.problem, *choice.notes])
        if choice.chosen:
            record(choice.chosen, "graded", f"Graded as {submission.name}.")
        for member in choice.beside:
            record(member, "graded", f"Graded with {submission.name}.")
        for member, reason in choice.ignored.items():
            record(member, "ignored", reason)
        for member, reason in choice.refused.items():
            record(member, "refused", reason)
    elif TYPED_ANSWER in counted.extras.values():
        notes.append("Typed text or a link into the LMS instead of uploading a file.")
    else:
        notes.append("No file was handed in.")
    if replaced and (submission is None or submission.problem):
        notes.append("An earlier attempt has files, but only the last one counts.")
    days_late = deadline.days_late(counted)
    return replace(
        student,
        status=status,
        submission=submission,
        time=counted.time,
        commit=counted.commit,
        days_late=days_late,
        entry=entry,
    )


def _too_late(attempt: Attempt, deadline: Deadline) -> str:
    if not attempt.time:
        return "Canvas marks this work as late, so it does not count."
    return f"The {attempt} came after {deadline.due}, so it does not count."
