"""The options of `grade new`, and the author's files that go to students as they are."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from grader.authoring.ledger import path_from
from grader.errors import InputError
from grader.intake import MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES, check_readable
from grader.printable import printable
from grader.tools.solution_files import read_data, read_plain

_MOST_IN_A_FOLDER = 500
_NO_PATHS = ("args", "added_points")


class Recipe(NamedTuple):
    """`cwd` is where it was given, which may be where the tests expect to run."""

    solution: Path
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

    def stored(self, folder: Path) -> dict[str, Any]:
        """With paths that start at the assignment's folder, so that both can move together."""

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

        return cls(**{key: it if key in _NO_PATHS else path(it) for key, it in stored.items()})

    def originals(self) -> Iterator[Path]:
        """The files that it names, and the Python and pairs in the folders of tests."""
        for path in filter(
            None, (self.solution, self.starter, self.handout, self.student_tests, *self.given)
        ):
            yield from [path] if path.is_file() else ()
        for path in (*self.tests, *self.hidden, *self.buggy):
            inside = (it for it in path.rglob("*") if it.suffix in (".py", ".in", ".out"))
            yield from [path] if path.is_file() else sorted(inside)

    def typed_samples(self) -> list[str]:
        return [read_plain(it, MAX_FILE_BYTES) for it in self.typed]

    def words(self) -> list[str]:
        """All that the samples type, or have on the command line."""
        words = [line.strip() for text in self.typed_samples() for line in text.splitlines()]
        for sample in self.args:
            try:
                words += shlex.split(sample)
            except ValueError as error:
                raise InputError(f"--args {printable(sample)}: {error}") from None
        return words

    def given_modules(self) -> list[Path]:
        """A module that the starter has just as the solution has it is given too."""
        same = [
            beside
            for name, data in self.starter_files([]).items()
            if name.endswith(".py") and (beside := self.solution.parent / name).is_file()
            if "/" not in name and beside.stem != self.solution.stem and beside.read_bytes() == data
        ]
        is_a_folder = self.starter and self.starter.is_dir()
        return [*(it for it in self.given if it.suffix == ".py"), *(same if is_a_folder else ())]

    def starter_files(self, modules: Sequence[str]) -> dict[str, bytes]:
        """By the names under which students get them. `modules` are their other files."""
        if not self.starter:
            return {}
        check_readable(path := self.starter)
        if path.is_dir():
            named = {it.relative_to(path).as_posix(): it for it in files_in(path)}
        elif path.suffix in (".py", ".ipynb"):
            named = {path.name if path.name in modules else self.solution.stem + path.suffix: path}
        else:
            raise InputError(f"--starter {path} must be a Python file, a notebook or a folder")
        files = {name: read_data(it, MAX_NOTEBOOK_BYTES) for name, it in named.items()}
        if self.solution.read_bytes() in files.values():
            raise InputError(f"--starter {path} would hand out the solution itself")
        return files

    def handout_files(self) -> dict[str, bytes]:
        if not (path := self.handout):
            return {}
        if path.stem == self.solution.stem and path.suffix in (".py", ".ipynb"):
            raise InputError(
                f"--handout {path} has the name of the students' own file. Give it as --starter"
            )
        return {path.name: read_data(path, MAX_NOTEBOOK_BYTES)}


def files_in(folder: Path) -> list[Path]:
    """Without hidden ones, and Python's own."""
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(it[0] == "." or it == "__pycache__" for it in path.relative_to(folder).parts)
    ]
    if len(found) > _MOST_IN_A_FOLDER:
        raise InputError(
            f"{folder} holds more than the {_MOST_IN_A_FOLDER} files that can be handed out"
        )
    return found


def as_toml(keys: Mapping[str, object]) -> str:
    return "".join(f"{key} = {quoted(value)}\n" for key, value in keys.items())


def quoted(value: object) -> str:
    """As both TOML and Python read it."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
