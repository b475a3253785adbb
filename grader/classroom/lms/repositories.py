"""Reads a folder of git repositories, one for each student or team.

Commits are attempts, and only those that could count are looked into. Classroom 50's scores.csv
says whose each repository is.
"""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from zoneinfo import ZoneInfo

from grader.classroom.delimited import DELIMITERS, CsvTable
from grader.classroom.lms.git import Branch, Commit, Repository, git_folder_of
from grader.classroom.lms.model import Attempt, Concession, Download, Entry, Learner, Person
from grader.classroom.lms.policy import Deadline
from grader.core.errors import InputError
from grader.core.layout import Layout
from grader.core.printable import first_few, printable
from grader.submission.intake import MAX_FILE_BYTES, Member, Refused, walk
from grader.submission.intake.unpacking import MAX_ENTRIES
from grader.submission.intake.walk import file_member, is_clutter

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


_WORK = (".py", ".ipynb", ".zip")
_NO_REPOSITORY = "This is no git repository, so it has no time, and is taken to be on time."


def repositories_in(source: Path, skip: Path | None) -> dict[str, Path]:
    """Return each student's folder or file by their id, if at least half are repositories."""
    if not source.is_dir():
        return {}
    paths = [
        path
        for path in sorted(source.iterdir())
        if not (is_clutter(path.name) or path.is_symlink() or (path / "class.json").exists())
        if (path.is_dir() or path.suffix in _WORK)
        and not (skip and path.resolve() == skip.resolve())
    ]
    count = sum(bool(git_folder_of(path)) for path in paths)
    if len(paths) == 1 and not count:
        return repositories_in(paths[0], skip)
    if not count or 2 * count < len(paths):
        return {}
    found: dict[str, Path] = {}
    for path in paths:
        student = printable(path.name.removesuffix(".git") if path.is_dir() else path.stem)
        if (other := found.setdefault(student, path)) != path:
            raise Refused(f"has both {printable(other.name)} and {printable(path.name)}. Keep one")
    return found


def zone_named(name: str | None) -> ZoneInfo:
    """Return the time zone of that name, or else this computer's."""
    if not name:
        import tzlocal

        with suppress(LookupError, OSError, ValueError):
            name = tzlocal.get_localzone_name()
        name = name or ("" if time.timezone or time.daylight else "UTC")
    try:
        return ZoneInfo(name)
    except (LookupError, OSError, ValueError):
        cause = f"{printable(name)} is no time zone" if name else "this computer's zone has no name"
        raise InputError(f"{cause}. Give the deadline's, as in --zone America/New_York") from None


def read_repositories(
    paths: Mapping[str, Path],
    zone: ZoneInfo,
    layout: Layout,
    concessions: Mapping[str, Concession],
    deadline_with: Callable[[Concession], Deadline],
    settled: Callable[[list[Attempt], Concession], Learner],
) -> Download:
    """Read a class from its repositories.

    `settled` turns one student's attempts into the work that counts.
    """
    top = next(iter(paths.values())).parent
    scores, students = Scores(top, list(paths)), []
    for name, path in sorted(paths.items()):
        concession = concessions.get(name, Concession())
        try:
            if git_folder := git_folder_of(path):
                with closing(Repository(git_folder)) as repository:
                    history = History(path, repository, zone, layout)
                    deadline = deadline_with(concession)
                    attempts = history.attempts(name, deadline, concession.file or "")
                    notes = [*history.notes, *scores.notes(name, history, deadline)]
                    student = settled(attempts or [Attempt(name, name)], concession)
            else:
                attempt = Attempt(name, name, files=_plain_files(path))
                student, notes = settled([attempt], concession), [_NO_REPOSITORY]
        except Refused as refusal:
            student = settled([Attempt(name, name)], concession)
            notes = [f"Not graded: {name} {refusal}."]
        members = scores.members(name)
        full_name = ", ".join(member.name for member in members if member.name) or name
        students.append(_described(student, full_name, members, notes))
    entries = [entry for student in students for entry in student.entries]
    if scores.rows:
        lacking = first_few(scores.without_a_repository(), 50)
        reason = "Read for names and addresses." + (
            f" No repository: {lacking}." if lacking else ""
        )
        entries.append(Entry(SCORES, None, "ignored", reason))
    return Download("git", students, sorted(entries, key=lambda entry: entry.path), zone.key)


def _described(student: Learner, name: str, members: list[Person], notes: Sequence[str]) -> Learner:
    others = [_described(other, name, members, notes) for other in student.others]
    return replace(
        student, name=name, members=members, notes=[*notes, *student.notes], others=others
    )


def _plain_files(path: Path) -> list[Member]:
    name = printable(path.name)
    if not path.is_dir():
        return [file_member(path, name, path.stat().st_size)]
    with walk(path, MAX_ENTRIES) as members:
        return [replace(file, path=f"{name}/{file.path}") for file in members if not file.clutter]
