"""Decides which of a student's attempts can count, and what becomes of each of their files.

That follows from the deadline and the late policy as the instructor types them, unless the
instructor has named the attempt, folder or file that counts.
"""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from grader.classroom.lms.model import TYPED_ANSWER, Attempt, Entry, Fate, Learner, Status
from grader.core.errors import InputError
from grader.submission.intake import Choice, Member, Submission
from grader.submission.intake.trees import likeness
from grader.submission.intake.unpacking import Unpacker

_ISO = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d|\d{8})"
    r"(?:[T ](?P<time>\d\d:\d\d(?::\d\d(?:\.\d+)?)?|\d{4}(?:\d\d)?))?"
    r"(?P<zone> ?(?:Z|UTC|GMT|[A-Z]{1,3}T|[+-]\d\d(?::?\d\d)?))?",
    re.IGNORECASE,
)


def parse_due(text: str) -> datetime:
    """Return the last moment that is on time. A bare date means the end of that day."""
    match = _ISO.fullmatch(text.strip())
    if match and match["zone"]:
        raise InputError(
            f"--due {text!r} names a time zone, but the LMS's times have none. "
            "Give the time as the LMS shows it, such as 2026-01-05T23:59. For git, add --zone."
        )
    if match:
        with suppress(ValueError):
            clock = time.fromisoformat(match["time"] or "23:59:59")
            return datetime.combine(date.fromisoformat(match["date"]), clock)
    raise InputError(
        f"--due {text!r} is not a date and time that can be read only one way. Write year, month "
        "and day, then a 24-hour time if you need one: 2026-01-05 or 2026-01-05T23:59."
    )


def parse_late(text: str) -> tuple[float, ...]:
    """Return the percentage that is taken off for each day."""
    items = [item.strip().removesuffix("%") for item in re.split("[,;]", text)]
    if not all(re.fullmatch(r"\d{1,3}(\.\d+)?", item) and float(item) <= 100 for item in items):
        raise InputError(f"--late {text!r} is not percentages from 0 to 100, such as 10,25,50")
    return tuple(map(float, items))


Chooser = Callable[[Sequence[Member]], Choice]
_SHORTEST_TIME = len("2026-01-05 14:03")
_SHORTEST_COMMIT, _MOST_OFFERED = 7, 50


def offered(attempts: Sequence[Attempt]) -> list[str]:
    """Return names that can be picked: each attempt's commit or time, and the files of code."""
    timed = (attempt for attempt in reversed(attempts) if attempt.time)
    times = [attempt.commit[:7] or str(attempt.time) for attempt in timed]
    paths = (member.path for attempt in reversed(attempts) for member in attempt.files)
    code = dict.fromkeys(path for path in paths if path.lower().endswith((".py", ".ipynb")))
    return [*times[:_MOST_OFFERED], *list(code)[:_MOST_OFFERED]]


class Picker:
    """Zips that it looks into stay open as long as the `stack`. `wanted` are the task's files."""

    def __init__(self, stack: ExitStack, wanted: Sequence[str], choose: Chooser) -> None:
        self._stack, self._wanted, self._choose = stack, wanted, choose

    def pick(self, name: str, attempt: Attempt) -> list[Attempt]:
        """Return the attempt as each reading of the name leaves it."""
        name = name.replace("\\", "/").strip("/")
        if not name:
            return []
        if len(name) >= _SHORTEST_TIME and str(attempt.time).startswith(name.replace("T", " ")):
            return [attempt]
        if len(name) >= _SHORTEST_COMMIT and attempt.commit.startswith(name.lower()):
            return [attempt]
        loose = self._in(attempt, attempt.files, name)
        return loose or self._in(attempt, self._unpacked(attempt.files), name)

    def _unpacked(self, files: Sequence[Member]) -> list[Member]:
        members = []
        for label, member, holder in Unpacker(self._stack, self._wanted[0], False).leaves(files):
            inner = label.removeprefix(holder.own_name or holder.path)
            members.append(replace(member, path=holder.path + inner))
        return members

    def _in(self, attempt: Attempt, files: Sequence[Member], name: str) -> list[Attempt]:
        """The name is the end of a file's or a folder's path, or a file's name before upload."""
        named = [file for file in files if f"/{file.path}".endswith(f"/{name}")]
        named = named or [file for file in files if file.own_name == name]
        readings = [self._without_rivals(file, files) for file in named]
        paths = (f"/{file.path}".partition(f"/{name}/") for file in files)
        for folder in sorted({start + middle for start, middle, _ in paths if middle}):
            readings.append([file for file in files if f"/{file.path}".startswith(folder)])
        reason = f"The instructor chose {name}."
        return [
            replace(
                attempt,
                files=kept,
                extras=attempt.extras
                | {file: reason for file in attempt.files if file not in kept},
            )
            for kept in readings
        ]

    def _without_rivals(self, named: Member, files: Sequence[Member]) -> list[Member]:
        """Return the file with those of the others that do not take its place."""
        roles = [path for path in self._wanted if likeness(named.name, path)] or self._wanted[:1]
        kept = [file for file in files if file is named or not likeness(file.name, roles[0])]
        while len(kept) > 1:
            choice = self._choose(kept)
            if named is choice.chosen or named in choice.beside:
                break
            kept = (
                [file for file in kept if file is not choice.chosen] if choice.chosen else [named]
            )
        return kept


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
