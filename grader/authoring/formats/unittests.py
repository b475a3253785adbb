"""Find the files that unittest runs, and the course's script that runs them for Gradescope."""

import sys
import unittest
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from grader.sandbox.child.swapping import Swap


def runner_for(path: Path, files: Sequence[Path]) -> Path | None:
    """Return the run_tests.py that lies among these tests, or above them within this folder."""
    path, here = path.resolve(), Path.cwd().resolve()
    above = [folder for folder in path.parents if folder.is_relative_to(here)]
    if any(b"unittest" in file.read_bytes() for file in files):
        for script in (folder / "run_tests.py" for folder in (path, path.parent, *above)):
            if script.is_file() and b"autograder_utils.json_test_runner" in script.read_bytes():
                return script
    return None


def discovered(path: Path, files: Sequence[Path]) -> Sequence[Path]:
    """Return those files that discovery finds in a folder. If it finds none, all are meant."""
    loader = _Listing()
    if path.is_dir():
        with Swap([(sys, "path", list(sys.path))]):
            loader.discover(str(path.resolve()))
    return [file for file in files if file.resolve() in loader.found] or files


class _Listing(unittest.TestLoader):
    """A loader that notes the files that it would load, and imports nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.found: set[Path] = set()

    def _match_path(self, path: str, full_path: str, pattern: str) -> bool:
        if super()._match_path(path, full_path, pattern):
            self.found.add(Path(full_path).resolve())
        return False

    def _get_module_from_name(self, name: str) -> ModuleType:
        return ModuleType(name)
