"""Turns one student's commits into attempts. Only those that could count are looked into."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from grader.classroom.lms.git import Branch, Commit, Repository
from grader.classroom.lms.model import Attempt
from grader.classroom.lms.policy import Deadline
from grader.core.layout import Layout
from grader.core.printable import first_few, printable
from grader.submission.intake import MAX_FILE_BYTES, Member, Refused, walk
from grader.submission.intake.unpacking import MAX_ENTRIES

_DOCUMENT = re.compile(r"(?i)(.*/)?(readme|licen[cs]e)(\.txt)?|.*\.(md|rst|pdf)")
_COMMIT_ID = re.compile(r"(?i)[0-9a-f]{7,64}")
# Clocks differ a little between the computers of a team.
_CLOCKS_DIFFER_SECONDS = 600


@dataclass
class History:
    """Holds the default branch's `commits`, the oldest first, and `notes` for the instructor."""

    folder: Path
    repository: Repository
    zone: ZoneInfo
    layout: Layout
    commits: list[Commit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def time_of(self, commit: Commit) -> datetime:
        return datetime.fromtimestamp(commit.seconds, self.zone).replace(tzinfo=None)

    def attempts(self, student: str, deadline: Deadline, picked: str) -> list[Attempt]:
        """Return the last commit of each day that may count, and any that the instructor picked.

        One that changes none of the student's files is the same attempt as the one before it.
        """
        self._read_default_branch()
        last_of_day = {self._day(commit, deadline): commit for commit in self.commits}
        chosen = self.repository.history(picked)[-1:] if _COMMIT_ID.fullmatch(picked) else []
        attempts: dict[str, Attempt] = {}
        files: dict[str, dict[Member, str]] = {}
        before = None
        for commit in (*(last_of_day[day] for day in sorted(last_of_day)), *chosen):
            files[commit.id] = own = self.repository.files(commit.id, f"{student}/")
            work = {file.path: content for file, content in own.items() if self._is_work(file.path)}
            if work != before or commit in chosen:
                attempts[commit.id] = Attempt(
                    student, student, time=self.time_of(commit), files=list(own), commit=commit.id
                )
            before = work
        if self.commits:
            self.notes += self._about_times(deadline)
        self.notes += self._about_the_folder(files[self.commits[-1].id] if self.commits else ())
        return list(attempts.values())

    def _day(self, commit: Commit, deadline: Deadline) -> tuple[int, int]:
        """Return how late it is: by the student's deadline, or within that by the class's."""
        time = self.time_of(commit)
        if days := deadline.days_after(time):
            return min(days, deadline.days + 1), 0
        return 0, deadline._replace(due=deadline.usual).days_after(time)

    def _is_work(self, path: str) -> bool:
        path = path.partition("/")[2]
        if path in (*self.layout.own, *self.layout.own_data):
            return True
        return not (self.layout.authors.get(path) or _DOCUMENT.fullmatch(path))

    def _read_default_branch(self) -> None:
        branches = self.repository.branches()
        name = _default_name(branches, is_bare=not (self.folder / ".git").exists())
        own = {f"refs/heads/{name}", f"refs/remotes/origin/{name}"}
        tips = [branch.commit for branch in branches if branch.name in own]
        self.commits = self.repository.history(*tips or ["HEAD"])
        known = {commit.id for commit in self.commits}
        others = {branch.commit: branch for branch in branches if branch.commit not in known}
        if names := [f"{_short(other.name)} ({other.commit[:7]})" for other in others.values()]:
            self.notes.append(
                f"Only the branch {name} counts. There are other commits on {first_few(names)}."
            )
        elif not self.commits:
            self.notes.append("The repository has no commit.")

    def _about_times(self, deadline: Deadline) -> Iterator[str]:
        if self.repository.is_shallow and deadline.days_after(self.time_of(self.commits[0])):
            yield "The clone is shallow, and lacks any commit on time. Run: git fetch --unshallow"
        by_id = {commit.id: commit for commit in self.commits}
        for commit in reversed(self.commits):
            for parent in filter(None, map(by_id.get, commit.parents)):
                is_earlier = commit.seconds + _CLOCKS_DIFFER_SECONDS < parent.seconds
                if is_earlier and self._day(commit, deadline) < self._day(parent, deadline):
                    yield (
                        f"The commit {commit.id[:7]} is dated {self.time_of(commit)}, but was made"
                        f" after one of {self.time_of(parent)}."
                    )
                    return

    def _about_the_folder(self, committed: Iterable[Member]) -> Iterator[str]:
        """Name the code in a clone's folder that the last commit does not have."""
        by_path = {file.path.partition("/")[2]: file for file in committed}
        if not (self.folder / ".git").exists():
            return
        with suppress(Refused), walk(self.folder, MAX_ENTRIES) as members:
            code = [
                file for file in members if file.reader and file.path.endswith((".py", ".ipynb"))
            ]
            if changed := [file.path for file in code if _differ(file, by_path.get(file.path))]:
                yield (
                    "Only commits count. The folder has code that is not committed, or is of"
                    f" another commit than the last: {first_few(changed)}."
                )


def _differ(on_disk: Member, committed: Member | None) -> bool:
    """Tell whether they differ beyond the ends of lines, which git may change as it writes."""
    if not committed or committed.refused:
        return not committed
    one, other = (file.read(MAX_FILE_BYTES).replace(b"\r", b"") for file in (on_disk, committed))
    is_cut = max(on_disk.size, committed.size) > MAX_FILE_BYTES
    return not (one.startswith(other) or other.startswith(one)) if is_cut else one != other


def _default_name(branches: Sequence[Branch], is_bare: bool) -> str:
    """Return the remote's own default. In a clone, any other branch may be checked out."""
    names = [branch.target for branch in branches if branch.name == "refs/remotes/origin/HEAD"]
    checked_out = [branch.name for branch in branches if branch.is_checked_out]
    usual = [branch.name for branch in branches if _short(branch.name) in ("main", "master")]
    names += (*checked_out, *usual) if is_bare else (*usual, *checked_out)
    return next(map(_short, filter(None, names)), "main")


def _short(name: str) -> str:
    return printable(re.sub("^refs/(heads|remotes/[^/]+)/", "", name))
