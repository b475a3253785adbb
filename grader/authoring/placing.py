"""Propose where the author's files lie in the project that a student's run gets."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.authoring.formats.found import Source
from grader.authoring.formats.python_tests import pytests_settings
from grader.authoring.recipe import Recipe
from grader.authoring.roles import Roles, shared_folder

# Their tool runs in the folder of the student's file, wherever the tests lie.
_BESIDE_THE_PROGRAM = {"doctest", "pairs", "check50", "otter", "nbgrader"}
_SIGNS_OF_A_PROJECT = ("pytest.ini", "conftest.py")
_MOST_LEVELS_APART = 2


class Placing(NamedTuple):
    """Says that the tests run in `root`, and that the solution's files in `home` are laid there.

    Where the two are the same, every path keeps its place. They differ for a solution that is kept
    apart, as in `solution/hw.py`. Python also looks for modules in the folders of `imports`.
    """

    root: Path
    home: Path
    imports: tuple[str, ...] = ()

    def name_of(self, path: Path) -> str:
        """Return the path in the project. A file from elsewhere lies at its top."""
        for folder in sorted({self.home, self.root}, key=lambda folder: -len(folder.parts)):
            if path.is_relative_to(folder):
                return path.relative_to(folder).as_posix()
        return path.name


def placings(roles: Roles, recipe: Recipe, sources: Sequence[Source]) -> Iterator[Placing]:
    """Yield the likeliest first. Running the tests then tells which one they are written for."""
    cwd = recipe.cwd.resolve()
    beside = shared_folder(path.parent for path in roles.code)
    homes = dict.fromkeys([_above_packages(beside, cwd), beside])
    home = next(iter(homes))
    tools = {source.tool for source in sources}
    if any(source.bundled for source in sources):  # its script fetches the student's files
        yield from (Placing(folder, folder) for folder in homes)
    if "command" in tools:  # it runs where the author runs it
        yield from (Placing(cwd, folder) for folder in (cwd, *homes))
        return
    test_folders = [file.resolve().parent for source in sources for file in source.files]
    shared = _above_packages(shared_folder([home, *test_folders]), cwd)
    nearest = shared_folder(test_folders or [home])
    levels = max(len(folder.parts) for folder in (home, nearest)) - len(shared.parts)
    roots = [shared] if levels <= _MOST_LEVELS_APART else []
    is_flat = tools <= _BESIDE_THE_PROGRAM or roles.main.suffix == ".ipynb"
    if test_folders and shared.is_relative_to(cwd):
        is_the_project = shared.parent == cwd
        is_the_project |= any((cwd / name).is_file() for name in _SIGNS_OF_A_PROJECT)
        roots.insert(0 if is_the_project and not is_flat else len(roots), cwd)
    settings = pytests_settings(nearest)[0] if "pytest" in tools else None
    if settings and settings.is_relative_to(cwd) and not is_flat:
        roots = [root for root in roots if settings.is_relative_to(root)] or [settings.parent]
    for root in roots:
        in_place, moved = Placing(root, root), [Placing(root, folder) for folder in homes]
        importing = in_place._replace(imports=_folders_to_import(in_place, homes))
        if is_flat:
            yield from (*moved, importing)
        elif _students_have_this_folder(in_place.name_of(roles.main), recipe):
            yield from (in_place, importing, *moved)
        else:
            yield from (in_place, *moved, importing)
    for root in [nearest, nearest.parent] if test_folders else [nearest]:
        yield from (Placing(root, folder) for folder in homes)


def name_as_imported(roles: Roles, recipe: Recipe, path: Path) -> str:
    """Return the file's path from the folder in which the solution's own imports start."""
    home = _above_packages(shared_folder(file.parent for file in roles.code), recipe.cwd.resolve())
    return Placing(home, home).name_of(path)


def _above_packages(folder: Path, cwd: Path) -> Path:
    while folder not in (cwd, folder.parent) and (folder / "__init__.py").is_file():
        folder = folder.parent
    return folder


def _folders_to_import(placing: Placing, homes: dict[Path, None]) -> tuple[str, ...]:
    return tuple(placing.name_of(home) for home in homes if home != placing.root)


def _students_have_this_folder(name: str, recipe: Recipe) -> bool:
    """Tell a folder of the project, such as `src`, from one in which the solution is kept."""
    is_in_the_starter = bool(recipe.starter and (recipe.starter / name).is_file())
    return is_in_the_starter or "src" in posixpath.dirname(name).split("/")
