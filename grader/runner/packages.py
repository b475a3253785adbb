"""The installed packages that an assignment may name, and where they lie."""

import functools
import importlib.util
from collections.abc import Collection, Iterator
from pathlib import Path

from grader.errors import InputError

KNOWN = ("numpy", "pandas")


@functools.cache
def versions(packages: tuple[str, ...]) -> dict[str, str]:
    """Of these and of all that they need. A package that is missing is the instructor's error."""
    if not packages:
        return {}
    from importlib import metadata

    from packaging.requirements import Requirement

    found: dict[str, str] = {}
    pending = list(packages)
    while pending:
        name = pending.pop().lower()
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            raise InputError(
                f"this assignment needs the package {name}, which is not installed where grade"
                f" is. Run: pip install {' '.join(packages)}"
            ) from None
        for need in map(Requirement, metadata.requires(name) or ()):
            if not need.marker or need.marker.evaluate({"extra": ""}):
                pending.append(need.name)
    return dict(sorted(found.items()))


@functools.cache
def folders(packages: tuple[str, ...]) -> dict[str, str]:
    """By the name under which each is imported, the folder that holds it. None is imported."""
    found = {}
    for name in (it.removeprefix("python-") for it in versions(packages)):
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            origin = Path(spec.origin)
            found[name] = str(origin.parents[1 if spec.submodule_search_locations else 0])
    return found


def paths(packages: Collection[str]) -> Iterator[Path]:
    """All that the child must be able to read of them."""
    for name, folder in folders(tuple(packages)).items():
        yield from (Path(folder, name + ending) for ending in ("", ".py", ".libs"))
