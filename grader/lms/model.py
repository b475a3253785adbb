"""What reading a download yields."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from grader.intake import Member, Submission

Lms = Literal["blackboard", "canvas", "moodle", "folder"]
Status = Literal["submitted", "late", "no_submission"]
Fate = Literal["graded", "superseded", "ignored", "refused"]


@dataclass(frozen=True)
class Learner:
    """`submission` is set exactly when the status is "submitted". Notes are for the instructor.

    `time` and `entry` are those of the attempt in hand. `late` is the same student with a late
    attempt in hand instead: the last within the policy, or else, with none on time, the last.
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
    late: "Learner | None" = None


@dataclass(frozen=True)
class Entry:
    """What became of one entry of the download, and whose it is."""

    path: str
    student: str | None
    fate: Fate
    reason: str


@dataclass(frozen=True)
class Download:
    """Students in order of id, entries in order of path.

    `late_entries` replace a student's entries if the late attempt is the one that counts.
    """

    lms: Lms
    students: list[Learner]
    entries: list[Entry]
    late_entries: dict[str, list[Entry]] = field(default_factory=dict)


@dataclass
class Attempt:
    """What one student handed in at one time. `extras` are never graded, for the reason given."""

    student: str
    name: str
    login: str | None = None
    time: datetime | None = None
    marked_late: bool = False
    files: list[Member] = field(default_factory=list)
    extras: dict[Member, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add_upload(self, member: Member, top: str, own_name: str) -> None:
        """Give a file that the LMS renamed `top` its own name; files in a folder have theirs."""
        self.files.append(replace(member, own_name=own_name) if member.name == top else member)


# The files and folders at the top of a download, by name, each with the members in it.
Tops = dict[str, list[Member]]

TYPED_ANSWER = "Text or a link typed into the LMS, not an uploaded file."
