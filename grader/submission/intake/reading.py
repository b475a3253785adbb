"""Read one student's submission: from a path, an upload, or a page's files and boxes or tabs."""

import os
import posixpath
import re
import stat
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grader.core.errors import InputError
from grader.core.layout import Layout
from grader.core.printable import printable
from grader.core.syntax import parse
from grader.submission.intake.choice import NO_LAYOUT, choose, count_definitions
from grader.submission.intake.own_files import some
from grader.submission.intake.submission import Submission
from grader.submission.intake.text import is_a_zip
from grader.submission.intake.trees import Around, likeness, namesakes
from grader.submission.intake.unpacking import MAX_ENTRIES
from grader.submission.intake.walk import Member, Refused, file_member, is_clutter, walk

_SIGN_OF_CODE = re.compile(r"\w\(|=|^\s*(def|import|print)\b", re.MULTILINE)


def chosen_beside(
    files: Sequence[tuple[str, bytes]],
    boxes: Mapping[str, str],
    functions: Collection[str],
    file_name: str,
    modules: Sequence[str],
    tests_name: str,
    layout: Layout,
) -> Submission:
    """Return the chosen files, with the text of each box that none of them replaces.

    A zip is a whole project, and takes no box. If no chosen file is of use, the submission has
    only a `problem`.
    """
    wanted = functions, file_name, modules, tests_name, layout
    alone = uploaded(files, *wanted)
    if any(is_a_zip(data) for _, data in files):
        return _as_prose(alone, functions) or alone

    # A page's own code comes first, since a file with a new name may be one that it imports.
    together = uploaded([*_encoded(boxes), *files], *wanted)
    own = [*(file.role for file in together.files), *together.needed]
    known = list(dict.fromkeys([file_name, *modules, *boxes, *layout.own_data, *filter(None, own)]))
    paths = {name: fits for name, _ in files if (fits := namesakes(name, known))}
    if alone.tests:
        paths.setdefault(alone.tests.name, [tests_name])
    first = alone.files[0] if alone.files else None
    if first and [file_name] not in paths.values() and not namesakes(first.name, known):
        paths[first.name] = [file_name]
    is_data = first and not paths.get(first.name, [".py"])[0].endswith(".py")
    if not is_data and (refused := _as_prose(alone, functions)):
        return refused

    written = {cell.writes for file in alone.files for cell in file.cells}
    replaced = written.union(*paths.values())
    kept = {path: text for path, text in boxes.items() if path not in replaced}
    if not (paths and kept):
        return alone

    placed = [(_place(name, paths.get(name, ()), layout), data) for name, data in files]
    submission = uploaded([*placed, *_encoded(kept)], *wanted)
    taken = _taken(submission, file_name)
    if replaced.isdisjoint(taken):
        return Submission(alone.name, problem=alone.problem or _unused([name for name, _ in files]))
    if added := [path for path in kept if path in taken]:
        note = f"This page supplied {some(added, ' and ')}. When you hand in, give all your files."
        submission = replace(submission, notes=(*submission.notes, note))
    return submission


def _encoded(boxes: Mapping[str, str]) -> list[tuple[str, bytes]]:
    return [(path, text.encode(errors="replace")) for path, text in boxes.items()]


def _place(name: str, paths: Sequence[str], layout: Layout) -> str:
    """Return the path in the project for a chosen file, which may stand for these `paths`."""
    if len(paths) != 1:
        return name
    return layout.handed_in_as(paths[0]) if name.endswith(".ipynb") else paths[0]


def _taken(submission: Submission, file_name: str) -> set[str]:
    """Return the paths of all that is graded."""
    code = (file for file in (*submission.files, submission.tests) if file)
    written = (cell.writes for file in submission.files for cell in file.cells if cell.writes)
    return {*(file.role or file_name for file in code), *written, *submission.needed}


def _unused(names: Sequence[str]) -> str:
    return f"Your code does not use {some(names, ' or ')}."


def _as_prose(submission: Submission, functions: Collection[str]) -> Submission | None:
    """Return a refusal if its only file is not code. Code with a syntax error is code."""
    if len(submission.files) != 1 or submission.tests:
        return None
    (file,) = submission.files
    if file.cells or count_definitions(file.text, functions)[1]:
        return None
    is_named_as_code = ".py" in file.name.lower()
    if is_named_as_code and (_SIGN_OF_CODE.search(file.text) or parse(file.text)):
        return None
    problem = f"{file.name} is not Python code. Choose the file that your Python editor saved."
    return Submission(file.name, problem=problem)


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
