"""Read one student's submission, from a path or from an upload."""

import os
import posixpath
import re
import stat
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from grader.core.errors import InputError
from grader.core.layout import Layout
from grader.core.printable import printable
from grader.submission.intake.choice import NO_LAYOUT, choose
from grader.submission.intake.submission import Submission
from grader.submission.intake.trees import Around, likeness, namesakes
from grader.submission.intake.unpacking import MAX_ENTRIES
from grader.submission.intake.walk import Member, Refused, file_member, is_clutter, walk

MAX_UPLOAD_BYTES = 128 * 2**20


def read_submission(
    path: Path,
    functions: Collection[str],
    file_name: str,
    modules: Sequence[str] = (),
    tests_name: str = "",
    layout: Layout = NO_LAYOUT,
) -> Submission:
    """Read a folder or zip, or a file of any name with the files around it that belong to it.

    Only a path that is missing or unreadable raises; bad content becomes `Submission.problem`.
    """
    check_readable(path)
    name = printable(path.absolute().name or str(path))
    wanted = functions, file_name, modules, tests_name, layout
    if not path.is_file():
        try:
            with walk(path, MAX_ENTRIES) as members:
                return choose(members, *wanted, folder=name).submission
        except Refused as refusal:
            return Submission(name, problem=f"{name} {refusal}. Give {file_name} itself.")
    if path.suffix not in (".py", ".ipynb"):
        return choose([file_member(path, name, path.stat().st_size)], *wanted).submission

    roles = [file_name, *modules, *filter(None, [tests_name])]
    alike = namesakes(path.absolute().as_posix(), roles) or [file_name]
    role = max(alike, key=lambda role: likeness(name, role))
    named = file_member(path, posixpath.join(posixpath.dirname(role), name), path.stat().st_size)
    around = Around(path, role)
    names = [posixpath.basename(other) for other in roles]
    beside = {}
    for other in (layout.handed_in_as(other) for other in roles if other != role):
        loose = posixpath.join(posixpath.dirname(role), base := posixpath.basename(other))
        if found := around.find(other) or (names.count(base) == 1 and around.find(loose)):
            beside[other] = replace(found, path=other)
    if beside and path.suffix == ".ipynb":  # what it writes is newer than the files that it left
        files = choose([named], *wanted).submission.files
        written = {cell.writes for file in files for cell in file.cells}
        beside = {other: member for other, member in beside.items() if other not in written}
    return choose([named, *beside.values()], *wanted, around=around).submission


def uploaded(
    files: Iterable[tuple[str, bytes]],
    functions: Collection[str],
    file_name: str,
    modules: Sequence[str] = (),
    tests_name: str = "",
    layout: Layout = NO_LAYOUT,
) -> Submission:
    """Read uploaded files or zips, each with its name or path. This never raises."""
    members = [_member(name, data, file_name) for name, data in files]
    return choose(members, functions, file_name, modules, tests_name, layout).submission


def _member(path: str, data: bytes, otherwise: str) -> Member:
    *folders, name = re.split(r"[/\\]", printable(path))
    if re.match(r"[/\\]|[A-Za-z]:", path):  # some browsers tell where the file was
        folders = []
    folders = [folder for folder in folders if folder.strip(".")]
    path = "/".join([*folders, name]) if name else otherwise
    return Member(
        path, len(data), lambda limit: data[:limit], clutter=any(map(is_clutter, folders))
    )


def check_readable(path: Path) -> None:
    """Raise InputError unless the path is a file or folder that can be read."""
    shown = printable(str(path))
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            os.scandir(path).close()
        elif stat.S_ISREG(mode):
            path.open("rb").close()
        else:
            raise InputError(f"{shown} is a device, pipe or socket, not a file or folder.")
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"There is no file or folder named {shown}.") from None
    except OSError as error:
        raise InputError(f"{shown} cannot be read ({error.strerror}).") from None
