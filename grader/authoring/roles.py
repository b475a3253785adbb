"""Tell which of an author's files students write, and which they get. All others are secret."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.authoring.formats import notebooks, otter_masters
from grader.authoring.formats.marker_check import confirm_markers
from grader.authoring.formats.python_tests import is_for_a_test_tool, uses_a_test_framework
from grader.authoring.recipe import Recipe, files_in
from grader.authoring.solution_files import code_of
from grader.core.errors import InputError
from grader.core.imports import files_reached
from grader.submission.intake import check_readable


class Roles(NamedTuple):
    """Holds the author's files, by their absolute paths.

    Students write the `code`, whose last file is the one that is run, and the `data`. They get all
    that is `given`. Of that, the `given_modules` are there for their own code to import.
    """

    code: list[Path]
    data: list[Path]
    given: list[Path]
    given_modules: list[Path]
    # Whether several files of a folder could be the one that is run.
    has_no_clear_main: bool

    @property
    def main(self) -> Path:
        return self.code[-1]


def roles_in(recipe: Recipe) -> Roles:
    named = [path.resolve() for path in recipe.solutions if not path.is_dir()]
    given = _files_of([*recipe.given, *_support_files(named)])
    if both := [path for path in named if path in map(Path.resolve, recipe.given)]:
        raise InputError(f"--given {both[0].name} would hand out the solution itself")
    given = [path for path in given if path not in named]
    tests = _TestFiles(recipe)
    inside = [
        path for path in _files_of(recipe.solutions) if path not in given and path not in tests
    ]
    own = list(dict.fromkeys([*named, *inside]))
    starts = [path for path in own if path.suffix == ".py" or _is_a_notebook(path, named)]
    imported = [path for path in _imported_by(starts, recipe, given) if path not in tests]
    own += [path for path in imported if path not in own and path not in given]

    unchanged = _unchanged_in_the_starter(recipe, own)
    if solved := [path for path in named if path in unchanged and not _is_blank(path)]:
        raise InputError(
            f"--starter {recipe.starter} would hand out the solution itself: its"
            f" {solved[0].name} is the same as that of --from"
        )
    # An empty file, such as most `__init__.py`, holds no work. A student's own takes its place.
    free = [path for path in own if path not in named and (path in unchanged or _is_blank(path))]
    given = list(dict.fromkeys([*given, *unchanged, *free]))
    given = [path for path in given if path not in named]
    own = [path for path in own if path not in given]
    code = [path for path in own if path.suffix == ".py" or _is_a_notebook(path, named)]
    mains = _possible_mains(code, named, recipe)
    modules = _given_modules(given, code, mains[0], recipe, tests)
    code = [*(path for path in code if path != mains[0]), mains[0]]
    return Roles(code, [path for path in own if path not in code], given, modules, len(mains) > 1)


class _TestFiles:
    """Holds the files of --tests and --hidden, and those that are the test tool's by their name."""

    def __init__(self, recipe: Recipe) -> None:
        self._solutions = [path.resolve() for path in recipe.solutions]
        paths = [path.resolve() for path in (*recipe.tests, *recipe.hidden, *recipe.scripts())]
        # A folder that holds the solution too says nothing about its other files.
        self._paths = [
            path
            for path in paths
            if not any(solution.is_relative_to(path) for solution in self._solutions)
        ]
        self._model = recipe.student_tests and recipe.student_tests.resolve()

    def __contains__(self, path: Path) -> bool:
        if path in self._solutions:
            return False
        is_named = path == self._model or any(map(path.is_relative_to, self._paths))
        return is_named or is_for_a_test_tool(path)


def is_among_the_tests(path: Path, recipe: Recipe) -> bool:
    """Tell whether the author has put the file with the tests, by an option or by its name."""
    return path in _TestFiles(recipe)


def _files_of(paths: Iterable[Path]) -> list[Path]:
    found = []
    for path in paths:
        check_readable(path)
        found += files_in(path.resolve()) if path.is_dir() else [path.resolve()]
    return list(dict.fromkeys(found))


def _support_files(named: Sequence[Path]) -> list[Path]:
    """Return the files that the settings in otter's master notebook give to students."""
    files = []
    for path in (path for path in named if path.suffix == ".ipynb"):
        if otter_masters.is_a_master(notebook := notebooks.read(path)):
            confirm_markers(path, notebook)
            files += [path.parent / name for name in otter_masters.Master(path).config.files]
    return files


def _is_a_notebook(path: Path, named: Sequence[Path]) -> bool:
    """Tell whether it is a solution's notebook. One in a folder is so only if no file is named."""
    return path.suffix == ".ipynb" and (path in named or not named)


def _is_blank(path: Path) -> bool:
    return path.stat().st_size < 100 and not path.read_bytes().strip()


def _imported_by(starts: Sequence[Path], recipe: Recipe, given: Sequence[Path]) -> list[Path]:
    """Return the author's modules that these files import, directly or not."""

    def read(name: str) -> str | bytes | None:
        if not (path := Path(name)).is_file():
            return None
        return code_of(path) if path in starts else path.read_bytes()

    folders = [recipe.cwd.resolve(), *(path.parent for path in (*starts, *given))]
    places = list(dict.fromkeys(folder.as_posix() for folder in folders))
    reached = files_reached((path.as_posix() for path in starts), read, places)
    return [Path(name) for name in reached[len(starts) :]]


def _unchanged_in_the_starter(recipe: Recipe, own: Sequence[Path]) -> list[Path]:
    """Return the author's files that the starter holds too, at the same path and just the same."""
    starter = recipe.starter and recipe.starter.resolve()
    if not starter:
        return []
    check_readable(starter)
    if not starter.is_dir():
        return [path for path in own if _are_alike(path, starter)]
    near = [*own, *(path.resolve() for path in (*recipe.tests, *recipe.hidden))]
    folders = dict.fromkeys(
        [recipe.cwd.resolve(), *(up for path in near for up in path.parents[:3])]
    )
    same = []
    for copy in files_in(starter):
        originals = (folder / copy.relative_to(starter) for folder in folders)
        same += [path for path in originals if path.is_file() and _are_alike(path, copy)][:1]
    return same


def _are_alike(one: Path, other: Path) -> bool:
    return one.read_bytes().replace(b"\r\n", b"\n") == other.read_bytes().replace(b"\r\n", b"\n")


def _possible_mains(code: Sequence[Path], named: Sequence[Path], recipe: Recipe) -> list[Path]:
    """Return what may be the file to run: the notebook, the first one named, or a folder's top."""
    if not code:
        paths = " and ".join(map(str, recipe.solutions))
        raise InputError(
            f"--from {paths} must be a .py file or a notebook, or a folder that holds one which"
            " students do not get as it is"
        )
    if books := [path for path in code if path.suffix == ".ipynb"]:
        if books[1:]:
            raise InputError(
                f"{books[0].name} and {books[1].name} are both notebooks, and an assignment has"
                f" one. Make an assignment of each, as with: grade new {books[0].stem} --from"
                f" {os.path.relpath(books[0])}\n`grade course` then adds their scores up."
            )
        return books
    if first := [path for path in named if path in code]:
        return first[:1]
    if programs := [path for path in code if path.stem in ("main", "__main__")]:
        return programs
    imported = {other for path in code for other in _imported_by([path], recipe, ())}
    ranked = sorted(code, key=lambda path: (path.name == "__init__.py", path in imported))
    return [path for path in ranked if path not in imported] or ranked[:1]


def _given_modules(
    given: Sequence[Path], code: Sequence[Path], main: Path, recipe: Recipe, tests: _TestFiles
) -> list[Path]:
    """Return the given modules that the solution imports, and those beside it but not for tests."""
    python = [path for path in given if path.suffix == ".py" and not _is_blank(path)]
    beside = [
        path
        for path in python
        if (path.parent == main.parent or not (recipe.tests or recipe.hidden or recipe.run))
        and path not in tests
        and not uses_a_test_framework(path.read_bytes())
    ]
    imported = _imported_by([*code, *beside], recipe, python)
    return [path for path in python if path in (*beside, *imported) and path not in tests]


def shared_folder(folders: Iterable[Path]) -> Path:
    """Return the lowest folder that holds them all. Two drives of Windows have none."""
    try:
        return Path(os.path.commonpath(list(folders)))
    except ValueError:
        raise InputError("the solution and the tests must be on the same drive") from None
