"""Which paths of a project a student may fill. Paths have forward slashes."""

import enum
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from grader.core.imports import module_name

_CONFIGURATION = re.compile(
    r"(conftest|sitecustomize|usercustomize)\.py|\.?pytest\.(ini|toml)|setup\.cfg|tox\.ini"
    r"|pyproject\.toml"
)
_TOOLS = "pytest _pytest py pluggy iniconfig check50 lib50 gradescope_utils otter nose grader"
_COMPILED = (".pyc", ".pyd", ".so")
_LONGEST_PATH = 200


class Ignored(enum.Enum):
    """Why a student's file is not laid out. Each value completes a sentence."""

    AUTHORS = "the course's own version counts"
    CONFIGURATION = "only the course configures the tests"
    AMONG_TESTS = "that folder holds the course's tests"
    SHADOWS = "Python or the tests have a module of that name. Choose another"
    UNFIT = "the project has no place for that"


@dataclass(frozen=True)
class Layout:
    """Students write `own` and `own_data`. Some of `own` are handed in as these `notebooks`.

    `authors` has the files that the course supplies. Python looks for modules at the top, and in
    the folders of `imports`. All paths start from the folder `place` of the course's project.
    """

    own: Sequence[str] = ()
    authors: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    packages: Sequence[str] = ()
    own_data: Sequence[str] = ()
    notebooks: Sequence[str] = ()
    has_tests: bool = False
    test_files: Sequence[str] = ()
    imports: Sequence[str] = ()
    place: str = ""

    def within(
        self,
        project: Mapping[str, bytes],
        place: str,
        test_files: Iterable[str],
        imports: Iterable[str],
    ) -> Self:
        """Return the layout inside a project with tests, whose paths start from its own top."""
        place = "" if place in ("", ".") else place + "/"

        def inside(paths: Iterable[str]) -> list[str]:
            return [path.removeprefix(place) for path in paths if path.startswith(place)]

        authors = {path: project[place + path] for path in inside(project)}
        return replace(
            self,
            authors={**authors, **self.authors},
            has_tests=True,
            test_files=inside(test_files),
            imports=inside(imports),
            place=place,
        )

    def handed_in_as(self, name: str) -> str:
        """Return the path of the file or notebook that stands for one of `own`."""
        notebook = name.removesuffix(".py") + ".ipynb"
        return notebook if notebook in self.notebooks else name

    def module_of(self, path: str) -> str:
        """Return the name under which the project imports the file."""
        folder = next((top for top in self.imports if path.startswith(top + "/")), "")
        return module_name(path.removeprefix(folder + "/"))

    def why_ignored(self, path: str) -> Ignored | None:
        """Say why a student's file cannot lie at the path, on any system."""
        if path in self.own:
            return None
        folded = path.lower()
        if self.has_tests and _configures(folded):
            return Ignored.CONFIGURATION
        is_among_tests = not self._test_folders.isdisjoint(folders_of(folded))
        if (authors := self._authors.get(folded)) is not None:
            may_replace = path in self.authors and not (authors.strip() or is_among_tests)
            return None if may_replace else Ignored.AUTHORS
        if is_among_tests:
            return Ignored.AMONG_TESTS
        if self._shadows(path):
            return Ignored.SHADOWS
        is_stray = folded == "__init__.py" or folded.endswith(_COMPILED)
        return Ignored.UNFIT if is_stray or not self._taken.has_room_for(path) else None

    def belongs_to_the_tests(self, path: str) -> bool:
        return path in self.test_files or not self._test_folders.isdisjoint(
            folders_of(path.lower())
        )

    def fitting(self, paths: Iterable[str]) -> Iterator[str]:
        """Yield those that are not ignored, and that collide with no earlier one."""
        taken = _Taken(())
        for path in paths:
            if not self.why_ignored(path) and taken.has_room_for(path):
                taken.add(path)
                yield path

    def _shadows(self, path: str) -> bool:
        if not path.endswith(".py"):
            return False
        folder, name = posixpath.split(stem := path[:-3].removesuffix("/__init__"))
        is_a_known_package = path.endswith("/__init__.py") and stem.lower() in self._taken.folders
        return folder in self._searched and name in self._modules and not is_a_known_package

    @cached_property
    def _authors(self) -> dict[str, bytes]:
        return {path.lower(): data for path, data in self.authors.items()}

    @cached_property
    def _taken(self) -> "_Taken":
        return _Taken([*self.own, *self.authors])

    @cached_property
    def _test_folders(self) -> set[str]:
        """Return the folders that hold tests, and none of the students' code."""
        shared = _Taken(self.own).folders
        return _Taken(self.test_files).folders - shared

    @cached_property
    def _searched(self) -> set[str]:
        beside_tests = map(posixpath.dirname, self.test_files)
        plain = (folder for folder in beside_tests if f"{folder}/__init__.py" not in self.authors)
        return {"", *self.imports, *plain}

    @cached_property
    def _modules(self) -> set[str]:
        """Return the top-level names that mean something already."""
        stems = (path[:-3] for path in (*self.own, *self.authors) if path.endswith(".py"))
        places = (posixpath.split(stem.removesuffix("/__init__")) for stem in stems)
        ours = {name for folder, name in places if folder in self._searched} - {"__init__"}
        packages = (name.partition(".")[0] for name in self.packages)
        return {*sys.stdlib_module_names, *_TOOLS.split(), *packages, *ours}


class _Taken:
    """Paths in small letters, since Windows and macOS do not tell those from capitals."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.files: set[str] = set()
        self.folders: set[str] = set()
        for path in paths:
            self.add(path)

    def add(self, path: str) -> None:
        self.files.add(path.lower())
        self.folders.update(folders_of(path.lower()))

    def has_room_for(self, path: str) -> bool:
        folded = path.lower()
        is_free = folded not in self.folders and self.files.isdisjoint(
            [folded, *folders_of(folded)]
        )
        return is_free and is_portable(path)


def folders_of(path: str) -> list[str]:
    """Return each folder that the path leads through, the outermost first."""
    return [path[: slash.start()] for slash in re.finditer("/", path)]


def is_portable(path: str) -> bool:
    """Tell whether each system can store a file there, inside the folder that it starts from."""
    if len(path.encode(errors="replace")) > _LONGEST_PATH:
        return False
    return all(re.fullmatch(r'[^\0-\x1f\\<>:"|?*]+(?<![. ])', step) for step in path.split("/"))


def _configures(path: str) -> bool:
    """Tell whether the file configures the tests. A `.pth` in a folder is a model's weights."""
    is_a_search_path = path.endswith(".pth") and "/" not in path
    return is_a_search_path or bool(_CONFIGURATION.fullmatch(posixpath.basename(path)))
