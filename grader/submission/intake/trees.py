"""Find where a student's files lie in the project, whatever folders they came in."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from grader.core.layout import Layout, is_portable
from grader.submission.intake.unpacking import Leaf
from grader.submission.intake.walk import Member, Refused, file_member, walk

MAX_FILES = 1000
# What a browser or an LMS adds to the name of a file that it has seen before.
_COPY = r"( ?\(\d+\)|[- ]\d+)"


class Tree(Protocol):
    """A student's files, by their paths in the project."""

    def find(self, path: str) -> Member | None: ...

    def paths(self, names: Collection[str], folders: Collection[str]) -> Iterable[str]:
        """Return those that were handed in. The code in the `folders` has these `names` in it."""


class Anchor(NamedTuple):
    """The student's folder `theirs` is the project's `ours`. Each is empty or ends in "/"."""

    theirs: str
    ours: str = ""

    @classmethod
    def of(cls, label: str, path: str) -> Self:
        """Return the widest one that takes the file at `label` to the folder of `path`."""
        shared = 1 + _shared_folders(label, path)
        return cls(
            *("".join(f"{step}/" for step in one.split("/")[:-shared]) for one in (label, path))
        )


class HandedIn:
    """A tree of the files in a folder, a zip or an upload."""

    def __init__(self, leaves: Iterable[Leaf], anchor: Anchor, layout: Layout) -> None:
        self.top = anchor.theirs
        self.leaves: dict[str, Leaf] = {}
        self._renamed: dict[str, Leaf] = {}
        known = {*layout.authors, *layout.own_data} - {"__init__.py"}
        inside = [
            (leaf.label.removeprefix(self.top), leaf)
            for leaf in leaves
            if leaf.label.startswith(self.top)
        ]
        lacking = set(layout.own_data).difference(rest for rest, _ in inside)
        loose_data = {
            name: path for name, path in _by_unique_name(layout.own_data).items() if path in lacking
        }
        for rest, leaf in inside:
            plain = re.sub(_COPY + r"(?=\.\w+$)", "", rest)
            path = rest if rest in known else loose_data.get(plain, anchor.ours + rest)
            self.leaves.setdefault(path, leaf)
            if plain != rest and "/" not in rest:  # only a loose file is renamed on its way
                self._renamed.setdefault(anchor.ours + plain, leaf)

    def leave_out(self, leaf: Leaf, role: str) -> None:
        """Forget a file that stands for one of the assignment's, unless it may be imported too."""
        if leaf.member.name != posixpath.basename(role):
            self.leaves = {path: other for path, other in self.leaves.items() if other != leaf}

    def find(self, path: str) -> Member | None:
        leaf = self.leaves.get(path) or self._renamed.get(path)
        return leaf.member if leaf else None

    def paths(self, names: Collection[str], folders: Collection[str]) -> Iterable[str]:
        return [
            *self.leaves,
            *(path for path in self._renamed if posixpath.basename(path) in names),
        ]


class Around:
    """A tree of the files around one that was named by itself and stands for the project's `path`.

    It may lie in a home folder, so only what is asked for by name is looked at.
    """

    def __init__(self, file: Path, path: str) -> None:
        file = Path(os.path.abspath(file))
        anchor = Anchor.of(file.as_posix(), path)
        self._folder, self._ours = Path(anchor.theirs), anchor.ours

    def _on_disk(self, path: str) -> Path:
        return self._folder / path.removeprefix(self._ours)

    def find(self, path: str) -> Member | None:
        file = self._on_disk(path)
        with suppress(OSError):
            # Python tells capitals from small letters, also where the disk does not.
            if is_portable(path) and file.is_file() and file.name in os.listdir(file.parent):
                return file_member(file, path, file.stat().st_size)
        return None

    def paths(self, names: Collection[str], folders: Collection[str]) -> Iterator[str]:
        for folder in sorted(folders):
            with suppress(OSError):
                for name in sorted(os.listdir(self._on_disk(f"{folder}/" if folder else ""))):
                    if name in names or name.removesuffix(".py") in names:
                        yield from self._within(posixpath.join(folder, name))

    def _within(self, path: str) -> list[str]:
        if not self._on_disk(path).is_dir():
            return [path]
        with suppress(Refused), walk(self._on_disk(path), MAX_FILES) as members:
            return [f"{path}/{member.path}" for member in members if member.reader]
        return []


def project_roots(
    labels: Collection[str], wanted: Sequence[str], layout: Layout
) -> tuple[str, list[str]]:
    """Return the first wanted path that is there, and the likeliest folders that it starts from.

    A copy lies deeper than the project that it was made of, or has less of that around it.
    """
    known = {*wanted, *layout.authors}

    def distance(root: str) -> tuple[bool, int, int]:
        is_in_place = f"/{root}".endswith(f"/{layout.place}")
        return not is_in_place, root.count("/"), -sum(root + path in labels for path in known)

    for path in wanted:
        found = (label.removesuffix(path) for label in labels if f"/{label}".endswith(f"/{path}"))
        if distances := {root: distance(root) for root in found}:
            least = min(distances.values())
            return path, [root for root, own in distances.items() if own == least]
    return "", []


def likeness(name: str, expected: str) -> int:
    """Return 2 for that very name, and 1 for a copy's. Folders do not count."""
    name, expected = (posixpath.basename(path).lower() for path in (name, expected))
    stem = re.escape(expected.removesuffix(".py"))
    if re.fullmatch(rf"{stem}{_COPY}?(\.py)*(\.txt|\.ipynb)?", name):
        return 2 if name == expected else 1
    return 0


def namesakes(label: str, wanted: Iterable[str]) -> list[str]:
    """Return the wanted paths that the file's name, and then its folders, fit best."""
    fits = {path: _shared_folders(label, path) for path in wanted if likeness(label, path)}
    return [path for path, fit in fits.items() if fit == max(fits.values())]


def _shared_folders(one: str, other: str) -> int:
    """Count the innermost folders that the two paths have in common."""
    pairs = zip(one.split("/")[-2::-1], other.split("/")[-2::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _by_unique_name(paths: Sequence[str]) -> Mapping[str, str]:
    names = [posixpath.basename(path) for path in paths]
    return {name: path for name, path in zip(names, paths, strict=True) if names.count(name) == 1}
