"""Holds the options of `grade new`, and reads the author's files that students get as they are."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from grader.assignment.ledger import path_from
from grader.authoring.solution_files import read_data, read_plain
from grader.core.errors import InputError
from grader.core.printable import printable
from grader.submission.intake import MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES, check_readable

_MOST_IN_A_FOLDER = 500
_CLUTTER = ("__pycache__", "node_modules", "site-packages")
# A folder with one of these is an environment, an assignment or a class's results.
_NOT_A_COURSES = ("pyvenv.cfg", "assignment.toml", "class.json")
_NO_PATHS = ("args", "added_points", "run", "results", "result_line")


class Recipe(NamedTuple):
    """Holds the options of `grade new`.

    `solutions` are the files and folders of --from. `cwd` is where the command was given.
    """

    solutions: Sequence[Path]
    tests: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    starter: Path | None = None
    handout: Path | None = None
    typed: Sequence[Path] = ()
    args: Sequence[str] = ()
    given: Sequence[Path] = ()
    added_points: float = 0
    cwd: Path = Path()
    student_tests: Path | None = None
    buggy: Sequence[Path] = ()
    run: str = ""
    results: str = ""
    result_line: str = ""

    def stored(self, folder: Path) -> dict[str, Any]:
        """Return the options with paths from the assignment's folder, so both can move together."""

        def near(value: Any) -> Any:
            if isinstance(value, Path):
                return path_from(folder, value)
            return list(map(near, value)) if isinstance(value, list | tuple) else value

        return {name: near(value) for name, value in self._asdict().items()}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], folder: Path) -> "Recipe":
        def path(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(path, value))
            return value and Path(path_from(Path(), folder / value))

        return cls(
            **{key: value if key in _NO_PATHS else path(value) for key, value in stored.items()}
        )

    def originals(self) -> Iterator[Path]:
        """Yield the files that it names, and the Python and pairs in the folders of tests."""
        for path in self.solutions:
            yield from files_in(path) if path.is_dir() else [path]
        for path in filter(None, (self.starter, self.handout, self.student_tests, *self.given)):
            yield from [path] if path.is_file() else ()
        for path in (*self.tests, *self.hidden, *self.buggy):
            inside = (file for file in path.rglob("*") if file.suffix in (".py", ".in", ".out"))
            yield from [path] if path.is_file() else sorted(inside)

    def scripts(self) -> list[Path]:
        """Return the files that the command of --run names."""
        paths = (self.cwd / word for word in re.findall(r"[\w./-]{1,200}", self.run))
        return [path for path in paths if path.is_file()]

    def typed_samples(self) -> list[str]:
        return [read_plain(path, MAX_FILE_BYTES) for path in self.typed]

    def words(self) -> list[str]:
        """Return all that the samples type, or have on the command line."""
        words = [line.strip() for text in self.typed_samples() for line in text.splitlines()]
        for sample in self.args:
            try:
                words += shlex.split(sample)
            except ValueError as error:
                raise InputError(f"--args {printable(sample)}: {error}") from None
        return words

    def starter_files(self, solution: Mapping[str, Path]) -> dict[str, bytes]:
        """Return the starter's files, by the paths at which students get them.

        `solution` has the files that students write, by the same paths. The last is the main one.
        """
        if not self.starter:
            return {}
        check_readable(path := self.starter)
        main = PurePosixPath([*solution][-1])
        if path.is_dir():
            named = {file.relative_to(path).as_posix(): file for file in files_in(path)}
            if main.name in named and str(main) not in named:  # it stands for that one's folder
                named = {str(main.parent / name): file for name, file in named.items()}
        elif path.suffix in (".py", ".ipynb"):
            alike = (name for name in solution if PurePosixPath(name).name == path.name)
            named = {next(alike, str(main.with_suffix(path.suffix))): path}
        else:
            raise InputError(f"--starter {path} must be a Python file, a notebook or a folder")
        files = {name: read_data(file, MAX_NOTEBOOK_BYTES) for name, file in named.items()}
        solved = {file.read_bytes() for file in solution.values()}
        if any(data.strip() and data in solved for data in files.values()):
            raise InputError(f"--starter {path} would hand out the solution itself")
        return files

    def handout_files(self, main: Path) -> dict[str, bytes]:
        if not (path := self.handout):
            return {}
        if path.stem == main.stem and path.suffix in (".py", ".ipynb"):
            raise InputError(
                f"--handout {path} has the name of the students' own file. Give it as --starter"
            )
        return {path.name: read_data(path, MAX_NOTEBOOK_BYTES)}


def files_in(folder: Path) -> list[Path]:
    """Return all but hidden files, Python's own, and those of an environment or an assignment."""
    found = sorted(path for path in files_below(folder) if path.name[0] != ".")
    if len(found) > _MOST_IN_A_FOLDER:
        raise InputError(
            f"{folder} holds more than the {_MOST_IN_A_FOLDER} files that an option can name"
        )
    return found


def files_below(folder: Path) -> Iterator[Path]:
    for parent, inner, names in os.walk(folder):
        inner[:] = [
            name
            for name in inner
            if not (name[0] == "." or name in _CLUTTER)
            and not any(os.path.exists(os.path.join(parent, name, sign)) for sign in _NOT_A_COURSES)
        ]
        yield from (path for name in names if (path := Path(parent, name)).is_file())


def as_toml(keys: Mapping[str, object]) -> str:
    return "".join(f"{key} = {quoted(value)}\n" for key, value in keys.items())


def quoted(value: object) -> str:
    """Write the value so that both TOML and Python can read it."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
