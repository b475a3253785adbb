"""One student's submission, from a path or from an upload."""

import os
import re
import stat
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from grader.errors import InputError
from grader.intake.choice import MAX_ENTRIES, choose
from grader.intake.submission import Submission
from grader.intake.walk import Member, Refused, file_member, walk
from grader.printable import printable


def read_submission(
    path: Path,
    functions: Collection[str],
    file_name: str,
    modules: Sequence[str] = (),
    tests_name: str = "",
) -> Submission:
    """Read a file of any name, or pick from a folder or zip the file that defines `functions`.

    The assignment's other files are looked for beside a single one.
    Only a path that is missing or unreadable raises; bad content becomes `Submission.problem`.
    """
    check_readable(path)
    name = printable(path.absolute().name or str(path))
    if path.is_file():
        members = [file_member(path, name, path.stat().st_size)]
        if path.suffix in (".py", ".ipynb"):
            wanted = [*(modules if path.suffix == ".py" else ()), *filter(None, [tests_name])]
            wanted += [file_name] * (path.name in wanted)
            beside = (path.with_name(it) for it in wanted if it != path.name)
            members += [
                file_member(it, it.name, it.stat().st_size) for it in beside if it.is_file()
            ]
        return choose(members, functions, file_name, modules, tests_name).submission
    try:
        with walk(path, MAX_ENTRIES) as members:
            return choose(
                members, functions, file_name, modules, tests_name, folder=name
            ).submission
    except Refused as refusal:
        return Submission(name, problem=f"{name} {refusal}. Give {file_name} itself.")


def uploaded(
    files: Iterable[tuple[str, bytes]],
    functions: Collection[str],
    file_name: str,
    modules: Sequence[str] = (),
    tests_name: str = "",
) -> Submission:
    """As read_submission, for uploaded files or zips, each with its name. Never raises."""
    members = [_member(name, data, file_name) for name, data in files]
    return choose(members, functions, file_name, modules, tests_name).submission


def _member(name: str, data: bytes, otherwise: str) -> Member:
    name = printable(re.split(r"[/\\]", name)[-1]) or otherwise
    return Member(name, len(data), lambda limit: data[:limit])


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
