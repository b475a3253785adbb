"""Finds whose each repository is, and what Classroom 50's scores.csv says of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from grader.classroom.delimited import DELIMITERS, CsvTable
from grader.classroom.lms.commits import History
from grader.classroom.lms.model import Person
from grader.classroom.lms.policy import Deadline
from grader.core.errors import InputError
from grader.core.printable import printable

SCORES = "scores.csv"
_MOST_BYTES = 64 * 2**20
_LATE = {"true": True, "yes": True, "false": False, "no": False}


class Scores:
    """Holds a row for each member and attempt, the newest first, or none without the file."""

    def __init__(self, folder: Path, repositories: Sequence[str]) -> None:
        self.rows = _rows(folder / SCORES) if (folder / SCORES).is_file() else []
        names = [name.casefold() for name in repositories]
        self._start = _shared_start(names, {row["username"].casefold() for row in self.rows})
        self._rows_of: dict[str, list[dict[str, str]]] = {name: [] for name in names}
        for row in self.rows:
            own = self._start + row["username"].casefold()
            # A team's rows name its repository only in their link.
            linked = row.get("review_url", "").casefold().split("/")[4:5]
            if home := next((name for name in (own, *linked) if name in self._rows_of), None):
                self._rows_of[home].append(row)

    def members(self, repository: str) -> list[Person]:
        rows = self._rows_of[repository.casefold()]
        people = {row["username"].casefold(): _person(row) for row in rows}
        return list(people.values()) or [
            Person(repository.casefold().removeprefix(self._start), "", "")
        ]

    def without_a_repository(self) -> list[str]:
        placed = {row["username"] for rows in self._rows_of.values() for row in rows}
        return sorted({printable(row["username"]) for row in self.rows} - placed)

    def notes(self, repository: str, history: History, deadline: Deadline) -> Iterator[str]:
        """Yield what is amiss: a repository without a row, or another opinion on lateness."""
        rows = self._rows_of[repository.casefold()]
        if self.rows and not rows:
            yield f"{SCORES} does not say whose repository this is."
        for row in rows if history.commits and not deadline.extended else ():
            is_late = _LATE.get(row.get("late", "").casefold())
            tag, seconds = row.get("submission_tag", ""), _seconds(row.get("datetime", ""))
            same = [
                commit
                for commit in history.commits
                if tag.endswith(commit.id[:7]) or commit.seconds == seconds
            ]
            # The newest attempt may have been replaced, by a commit with another date.
            if not same and row is rows[0]:
                same = history.commits
            for commit in same[-1:]:
                time = history.time_of(commit)
                if is_late is not None and is_late != bool(deadline.days_after(time)):
                    theirs, ours = ("late", "on time") if is_late else ("on time", "late")
                    yield (
                        f"Classroom 50 has {printable(tag) or 'an attempt'} as {theirs}. Here the"
                        f" commit {commit.id[:7]} of {time} is {ours}."
                    )
                    return


def _shared_start(repositories: Sequence[str], usernames: set[str]) -> str:
    """Return what stands before the user's name, which may have hyphens of its own."""
    starts = Counter(
        name[: at + 1]
        for name in repositories
        for at, char in enumerate(name)
        if char == "-" and name[at + 1 :] in usernames
    )
    if starts:
        return max(starts, key=lambda start: (starts[start], -len(start)))
    words = zip(*(name.split("-")[:-1] for name in repositories), strict=False)
    common = takewhile(lambda alike: len(set(alike)) == 1, words)
    return "".join(f"{alike[0]}-" for alike in common).removesuffix("group-")


def _person(row: dict[str, str]) -> Person:
    name = f"{row.get('first_name', '')} {row.get('last_name', '')}".strip()
    return Person(*map(printable, (row["username"].casefold(), name, row.get("email", ""))))


def _seconds(text: str) -> float | None:
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.timestamp()
    return None


def _rows(path: Path) -> list[dict[str, str]]:
    """Return none if the file is some other table of scores."""
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path} is larger than {_MOST_BYTES >> 20} MB")
    for delimiter in DELIMITERS:
        try:
            rows = [row.texts for row in CsvTable(path.read_bytes(), delimiter).rows()]
        except UnicodeError:
            raise InputError(f"{path} is cut short or damaged. Download it again.") from None
        for at, row in enumerate(rows):
            header = [text.casefold().replace(" ", "_") for text in row]
            if "username" in header and header[1:]:
                cells = ([text.removeprefix("'") for text in row] for row in rows[at + 1 :])
                named = (dict(zip(header, row, strict=False)) for row in cells)
                return [
                    row
                    for row in named
                    if row.get("username", "").casefold() not in ("", "username")
                ]
    return []
