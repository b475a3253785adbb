"""Read a whole class from an LMS download, a folder of repositories or a plain folder."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from grader.classroom.lms import brightspace
from grader.classroom.lms.layout import find_attempts
from grader.classroom.lms.model import Attempt, Concession, Download, Entry, Learner, Lms
from grader.classroom.lms.policy import Deadline, Picker, parse_due, settle
from grader.classroom.lms.repositories import read_repositories, repositories_in, zone_named
from grader.core.errors import InputError
from grader.core.layout import Layout
from grader.core.printable import printable
from grader.submission.intake import (
    HEAD_BYTES,
    NO_LAYOUT,
    ZIP,
    Choice,
    Member,
    Refused,
    check_readable,
    choose,
    kind_of,
    kind_of_zip,
    walk,
)

MAX_ENTRIES = 500_000
MAX_HELD_BYTES = 1024 * 1024 * 1024
MAX_NOTEBOOKS_HELD_BYTES = 2 * MAX_HELD_BYTES
_NOT_HELD = "The class's notebooks are too large to keep them all. To mark this one, open it."


def read_class(
    source: Path,
    functions: Collection[str],
    file_name: str,
    due: str | None = None,
    skip: Path | None = None,
    late_days: int = 0,
    concessions: Callable[[Sequence[str]], Mapping[str, Concession]] = lambda students: {},
    modules: Sequence[str] = (),
    lenient: Deadline | None = None,
    times: Callable[[Sequence[Learner]], Mapping[str, datetime]] = lambda students: {},
    tests_name: str = "",
    layout: Layout = NO_LAYOUT,
    zone: str | None = None,
) -> Download:
    """Find each student's submission, and account for every entry. Nothing is unpacked.

    `skip` is the output folder. Inside `source` it is passed over unlisted, so reruns agree.
    `concessions` gives what was decided for the students that were found.
    `lenient` has a course's grace and free days; a download without times is then no error.
    `times` gives those that a Moodle download lacks. Commits' times are read in the `zone`.
    """
    deadline = None if due is None else parse_due(due)
    shown = printable(str(source))
    # Most of a class has the same few files from the starter, and each is held once.
    shared: dict[bytes, bytes] = {}
    held = held_notebooks = 0

    def chosen(members: Sequence[Member]) -> Choice:
        nonlocal held, held_notebooks
        choice = choose(members, functions, file_name, modules, tests_name, layout)
        submission = choice.submission
        held += sum(len(file.data) + sys.getsizeof(file.text) for file in submission.files)
        whole_notebooks = sum(len(file.notebook) for file in submission.files)
        if held_notebooks + whole_notebooks > MAX_NOTEBOOKS_HELD_BYTES:
            files = tuple(replace(file, notebook=b"") for file in submission.files)
            submission = replace(submission, files=files)
            choice = replace(choice, notes=[*choice.notes, _NOT_HELD])
        else:
            held_notebooks += whole_notebooks
        held += sum(len(data) for _, data in submission.others if data not in shared)
        if held > MAX_HELD_BYTES:
            raise InputError(
                f"{shown} needs more than {MAX_HELD_BYTES >> 20:,} MB of memory for its"
                " submissions. Split it, and grade each part."
            )
        others = tuple((path, shared.setdefault(data, data)) for path, data in submission.others)
        return replace(choice, submission=replace(submission, others=others))

    def deadline_with(concession: Concession) -> Deadline:
        return (lenient or Deadline())._replace(
            due=max(filter(None, (concession.due, deadline)), default=None),
            days=late_days,
            extended=bool(concession.due),
            usual=deadline,
        )

    def settled(attempts: list[Attempt], concession: Concession) -> Learner:
        with ExitStack() as zips:
            pick = partial(Picker(zips, [file_name, *modules], chosen).pick, concession.file or "")
            return settle(attempts, deadline_with(concession), chosen, pick)

    check_readable(source)
    if skip and skip.resolve() == source.resolve():
        raise InputError(f"{shown} is both the class and the output folder. Choose another --out.")
    try:
        if paths := repositories_in(source, skip):
            decided = concessions(sorted(paths))
            return read_repositories(
                paths, zone_named(zone), layout, decided, deadline_with, settled
            )
        if source.is_file():
            with source.open("rb") as file:
                _expect_zip(
                    kind_of(file.read(HEAD_BYTES))
                    or ("a single text file" if source.stat().st_size else "empty")
                )
        with walk(source, MAX_ENTRIES, skip) as members:
            if source.is_file():
                _expect_zip(kind_of_zip({member.path for member in members}) or ZIP)
            placed = [member for member in members if not (member.clutter or member.escapes)]
            lms, attempts = find_attempts(placed, functions, file_name)
            if not attempts:
                raise Refused("holds no submissions")
            if lms == "folder" and len(attempts) == 1:
                _refuse_packed_class(attempts[0], functions, file_name)
            if deadline and lms == "moodle":
                found = times(
                    [
                        Learner(attempt.student, attempt.name, None, "late", None, [])
                        for attempt in attempts
                    ]
                )
                attempts = [
                    replace(attempt, time=found.get(attempt.student)) for attempt in attempts
                ]
            may_lack_times = lenient and lms != "brightspace"
            if deadline and not (may_lack_times or all(attempt.time for attempt in attempts)):
                raise _no_times(lms)
            groups = _by_student(attempts)
            decided = concessions([own[0].student for own in groups])
            students = [settled(own, decided.get(own[0].student, Concession())) for own in groups]
    except Refused as refusal:
        raise InputError(f"{shown} {refusal}.") from None
    entries = [entry for student in students for entry in student.entries]
    entries += _unclaimed(members, entries)
    return Download(lms, students, sorted(entries, key=lambda entry: entry.path))


def _expect_zip(kind: str) -> None:
    if kind != ZIP:
        raise Refused(f"is {kind}, not a zip or a folder of submissions")


def _refuse_packed_class(only: Attempt, functions: Collection[str], file_name: str) -> None:
    """What looks like one student's zip may be the whole download, not yet unpacked."""
    for member in only.files:
        lms = "folder"
        with suppress(Refused), walk(member.read(member.size), MAX_ENTRIES) as inside:
            lms, _ = find_attempts(
                [inner for inner in inside if not inner.clutter], functions, file_name
            )
        if lms != "folder":
            raise Refused(f"holds only the download {member.path}. Name that file itself")


def _no_times(lms: Lms) -> InputError:
    if lms == "brightspace":
        return InputError(f"--due cannot be used: {brightspace.UNREADABLE_DATES}")
    source = "a plain folder" if lms == "folder" else f"a {lms.title()} download"
    instead = {
        "canvas": " Work that Canvas marks as late is left out, or penalised with --late.",
        "moodle": " Give its grading worksheet with --gradebook.",
        "folder": " Git repositories have them, but not inside a zip.",
    }.get(lms, "")
    return InputError(
        f"--due cannot be used: {source} has no submission times.{instead} If it is left from an"
        " earlier run, add --drop due."
    )


def _by_student(attempts: list[Attempt]) -> list[list[Attempt]]:
    groups = defaultdict(list)
    for attempt in attempts:
        groups[attempt.student].append(attempt)
    return [groups[student] for student in sorted(groups)]


def _unclaimed(members: list[Member], entries: list[Entry]) -> list[Entry]:
    claimed = Counter(entry.path for entry in entries)
    rest = []
    for member in members:
        if claimed[member.path]:
            claimed[member.path] -= 1
        elif member.refused:
            rest.append(Entry(member.path, None, "refused", f"It {member.refused}."))
        elif member.clutter:
            rest.append(Entry(member.path, None, "ignored", "Made by a system or an editor."))
        else:
            rest.append(Entry(member.path, None, "ignored", "Not part of any student's work."))
    return rest
