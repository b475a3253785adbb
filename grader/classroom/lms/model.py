"""Defines what reading a download yields."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, NamedTuple

from grader.submission.intake import Member, Submission

Lms = Literal["blackboard", "canvas", "moodle", "brightspace", "folder", "git"]
Status = Literal["submitted", "late", "no_submission"]
Fate = Literal["graded", "superseded", "ignored", "refused"]


SET_BY_THE_STUDENT = "A student can set a commit's time."


class Person(NamedTuple):
    """`key` is the LMS's own identifier."""

    key: str
    name: str
    email: str


@dataclass(frozen=True)
class Learner:
    """A student of the download, with one attempt in hand.

    `submission` is set exactly when the status is "submitted". Notes are for the instructor.
    `time`, `entry` and `entries` are those with this attempt in hand. `others` is the same student
    with each other attempt in hand that may count; with none on time, also one that is too late.
    `attempts` has the time and the days late of every attempt.
    """

    id: str
    name: str
    login: str | None
    status: Status
    submission: Submission | None
    notes: list[str]
    time: datetime | None = None
    due: datetime | None = None
    days_late: int = 0
    entry: str = ""
    others: "list[Learner]" = field(default_factory=list)
    entries: "list[Entry]" = field(default_factory=list)
    attempts: list[tuple[datetime | None, int]] = field(default_factory=list)
    # Whether only the gradebook knows of them.
    absent: bool = False
    # The school's number for them, where the download has one besides its own id.
    number: str = ""
    # What an instructor may choose to count, and how many of their works such a choice fits.
    offered: list[str] = field(default_factory=list)
    readings: int = 0
    # Of a repository: the commit in hand, that of each attempt, and whose work it is.
    commit: str = ""
    commits: list[str] = field(default_factory=list)
    members: list[Person] = field(default_factory=list)


class Concession(NamedTuple):
    """Holds what an instructor has decided about one student's attempts."""

    due: datetime | None = None
    file: str | None = None


@dataclass(frozen=True)
class Entry:
    """Says what became of one entry of the download, and whose it is."""

    path: str
    student: str | None
    fate: Fate
    reason: str


@dataclass(frozen=True)
class Download:
    """Holds students in order of id and entries in order of path. Commits' times are in `zone`."""

    lms: Lms
    students: list[Learner]
    entries: list[Entry]
    zone: str | None = None


@dataclass
class Attempt:
    """Holds what one student handed in at one time. `extras` are not graded, and each says why."""

    student: str
    name: str
    login: str | None = None
    time: datetime | None = None
    marked_late: bool = False
    number: str = ""
    files: list[Member] = field(default_factory=list)
    extras: dict[Member, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    commit: str = ""

    def __str__(self) -> str:
        return attempt_in_words(self.time, self.commit)

    def add_upload(self, member: Member, top: str, own_name: str) -> None:
        """Give a file that the LMS renamed `top` its own name; files in a folder have theirs."""
        self.files.append(replace(member, own_name=own_name) if member.name == top else member)


def attempt_in_words(time: datetime | None, commit: str) -> str:
    return f"commit {commit[:7]} of {time}" if commit else f"attempt of {time}"


# The files and folders at the top of a download, by name, each with the members in it.
Tops = dict[str, list[Member]]

TYPED_ANSWER = "Text or a link typed into the LMS, not an uploaded file."
