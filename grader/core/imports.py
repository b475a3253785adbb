"""Find which of a project's own files its Python imports. Paths have forward slashes."""

import ast
import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence

from grader.core.syntax import parse

# Gives the text of the project's Python file at a path, or None if there is none.
Reader = Callable[[str], str | bytes | None]


def files_reached(starts: Iterable[str], read: Reader, folders: Sequence[str] = ("",)) -> list[str]:
    """Return these files, and all that they import, directly or not.

    A module is looked for beside the file that imports it, beside that file's package, and in the
    `folders`.
    """
    found = list(dict.fromkeys(starts))
    for path in found:  # the list grows as it is read
        found += (new for new in _files_imported(path, read, folders) if new not in found)
    return found


def module_name(path: str) -> str:
    """Return the name under which the file is imported from the project's folder."""
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _files_imported(path: str, read: Reader, folders: Sequence[str]) -> Iterator[str]:
    here = top = posixpath.dirname(path)
    while top.strip("/") and read(package := posixpath.join(top, "__init__.py")) is not None:
        yield package
        top = posixpath.dirname(top)
    tree = parse(read(path) or "")
    for node in ast.walk(tree) if tree else ():
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        places, module = [here, top, *folders], []
        if isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            if node.level:
                places = [_above(here, node.level - 1)]
        for alias in node.names:
            yield from _files_of([*module, *alias.name.split(".")], places, read)


def _above(folder: str, levels: int) -> str:
    for _ in range(levels):
        folder = posixpath.dirname(folder)
    return folder


def _files_of(steps: Sequence[str], places: Sequence[str], read: Reader) -> list[str]:
    """Return the files of a dotted name and of its packages, from the first place that has any."""
    for place in places:
        stems = (posixpath.join(place, *steps[: count + 1]) for count in range(len(steps)))
        paths = (stem + ending for stem in stems for ending in ("/__init__.py", ".py"))
        if found := [path for path in paths if read(path) is not None]:
            return found
    return []
