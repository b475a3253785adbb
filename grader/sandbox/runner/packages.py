"""The installed packages that an assignment names, and where they lie. None is imported here."""

import ast
import functools
import importlib.util
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grader.core.errors import InputError
from grader.core.uses import modules_in, nodes_in

if TYPE_CHECKING:
    from importlib.metadata import Distribution

# The package of each tool for notebooks, and its versions. We call more than their public names.
NOTEBOOK_TOOLS = {"otter": "otter-grader", "nbgrader": "nbgrader"}
_SUPPORTED = {"otter-grader": "~=7.0.0", "nbgrader": "~=0.9.6"}


class Installed(NamedTuple):
    """Describes some packages, with all that they need.

    `versions` goes by the names that pip takes. `folders` has, by each name that can be imported,
    the folder that holds it. `records` are the folders in which pip describes them.
    """

    versions: dict[str, str]
    folders: dict[str, str]
    records: list[str]
    # All that a child must be able to read of them.
    paths: list[str]


@functools.cache
def installed(packages: tuple[str, ...]) -> Installed:
    """Find these packages and all that they need. One that is missing is the instructor's error."""
    found = Installed({}, {}, [], [])
    if not packages:
        return found
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet
    from packaging.utils import canonicalize_name

    pending = [(name, "") for name in packages]
    met = set()
    command = f"pip install {' '.join(name + _SUPPORTED.get(name, '') for name in packages)}"
    while pending:
        if (wanted := pending.pop()) in met:
            continue
        met.add(wanted)
        name, extra = wanted
        if name == "check50" and sys.platform == "win32":
            raise InputError(
                "this assignment's tests are for check50, which does not run on Windows itself."
                " Run grade in WSL, as you would check50."
            )
        if not (distributions := _distributions(name)):
            raise InputError(
                f"this assignment needs the package {name}, which is not installed where grade"
                f" is. Run: {command}"
            )
        for distribution in distributions:
            if name in _SUPPORTED and distribution.version not in SpecifierSet(_SUPPORTED[name]):
                raise InputError(
                    f"grade does not work with {name} {distribution.version}. Run: {command}"
                )
            if (known_as := canonicalize_name(distribution.name)) not in found.versions:
                found.versions[known_as] = distribution.version
                _locate(distribution, found)
            for need in map(Requirement, distribution.requires or ()):
                if not need.marker or need.marker.evaluate({"extra": extra}):
                    pending += [(need.name, its_extra) for its_extra in ("", *need.extras)]
    return found._replace(versions=dict(sorted(found.versions.items())))


@functools.cache
def is_installed(name: str) -> bool:
    """Say whether one is imported by this name. The grader and otter hold tests, so never count."""
    return name not in ("grader", "otter", "__main__") and bool(
        importlib.util.find_spec(name) and _distributions(name)
    )


def usable(names: Collection[str], code: Sequence[ast.AST]) -> list[str]:
    """Return those of its imports that are installed, less broken ones that the code tries."""
    tries = (node for node in nodes_in(code) if isinstance(node, ast.Try) and node.handlers)
    tried = modules_in(statement for node in tries for statement in node.body)
    return [
        name for name in sorted(filter(is_installed, names)) if name not in tried or _works(name)
    ]


@functools.cache
def _works(name: str) -> bool:
    """Tell whether another Python can import it, and whether all that it needs is installed."""
    import subprocess

    code = f"import sys; sys.path[:] = sys.argv[1:]; import {name}"
    command = [sys.executable, "-c", code, *sys.path]
    try:
        installed((name,))
        subprocess.run(command, input=b"", capture_output=True, timeout=120, check=True)
    except (InputError, subprocess.SubprocessError):
        return False
    return True


def modules_of(package: str) -> list[str]:
    """Return the names under which a package is imported: "PIL" for "PIL" and for "pillow"."""
    if package in installed((package,)).folders:
        return [package]
    names = (name for found in _distributions(package) for name in _top_names(found))
    return [name for name in names if name.isidentifier() and not name.startswith("_")][:1]


@functools.cache
def programs_of(packages: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """Return the module and the function of each command that these packages install."""
    distributions = (found for name in packages for found in _distributions(name))
    points = (found.entry_points.select(group="console_scripts") for found in distributions)
    return {point.name: (point.module, point.attr) for own in points for point in own}


def time_zones() -> str:
    """Return the folder of tzdata's time zones, which are the same on every machine."""
    spec = importlib.util.find_spec("tzdata")
    assert spec and spec.origin
    return str(Path(spec.origin).with_name("zoneinfo"))


def _distributions(name: str) -> "list[Distribution]":
    """Find a package by the name that pip takes, or else by the one that is imported."""
    from importlib import metadata

    try:
        return [metadata.distribution(name)]
    except metadata.PackageNotFoundError:
        owners = dict.fromkeys(metadata.packages_distributions().get(name, ()))
        return list(map(metadata.distribution, owners))


def _top_names(distribution: "Distribution") -> Iterator[str]:
    """Yield the names that it has put among the installed packages, a module's without ending."""
    rows = (distribution.read_text("RECORD") or "").splitlines()
    tops = dict.fromkeys(row.partition(",")[0].partition("/")[0] for row in rows)
    for name in (*tops, *(distribution.read_text("top_level.txt") or "").split()):
        if name not in ("", "..", "__pycache__"):
            yield name.partition(".")[0] if name.endswith((".py", ".so", ".pyd")) else name


def _locate(distribution: "Distribution", found: Installed) -> None:
    for name in _top_names(distribution):
        path = Path(str(distribution.locate_file(name)))
        if name.endswith(".dist-info"):
            found.records.append(str(path))
        # A module that mypyc has compiled may start with a digit.
        if not f"_{name}".isidentifier():  # its record, or its shared libraries
            found.paths.append(str(path))
        elif name != "grader" and (spec := importlib.util.find_spec(name)):
            for place in spec.submodule_search_locations or filter(None, [spec.origin]):
                found.folders[name] = str(Path(place).parent)
                found.paths.append(place)
