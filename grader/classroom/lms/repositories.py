"""Reads a folder of git repositories, one for each student or team."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

from grader.classroom.lms.classroom50 import SCORES, Scores
from grader.classroom.lms.commits import History
from grader.classroom.lms.git import Repository, git_folder_of
from grader.classroom.lms.model import Attempt, Concession, Download, Entry, Learner, Person
from grader.classroom.lms.policy import Deadline
from grader.core.errors import InputError
from grader.core.layout import Layout
from grader.core.printable import first_few, printable
from grader.submission.intake import Member, Refused, walk
from grader.submission.intake.unpacking import MAX_ENTRIES
from grader.submission.intake.walk import file_member, is_clutter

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
