"""Tell which tool some tests were written for."""

from collections.abc import Collection
from pathlib import Path

from grader.authoring.formats import (
    check50s,
    doctests,
    nbgraders,
    notebooks,
    otters,
    pairs,
    python_tests,
)
from grader.authoring.formats.found import Source
from grader.authoring.formats.marker_check import confirm_markers
from grader.authoring.formats.otter_masters import is_a_master
from grader.core.sources import Sources
from grader.submission.intake import check_readable


def tests_at(path: Path, solution: Collection[Path], source: Sources) -> Source | None:
    """Read the tests at this path. `solution` has the absolute paths of the students' files."""
    check_readable(path)
    is_the_solution = path.resolve() in solution
    found = in_a_notebook(path) if path.suffix == ".ipynb" else None
    if not (found or is_the_solution):
        readers = (check50s.read, otters.read_files, python_tests.read, pairs.read)
        found = next(filter(None, (read(path) for read in readers)), None)
    return found or doctests.read(path, source, is_the_solution)


def in_a_notebook(path: Path) -> Source | None:
    if nbgraders.is_a_source(notebook := notebooks.read(path)) and not is_a_master(notebook):
        return nbgraders.read(path, notebook)
    confirm_markers(path, notebook)
    return otters.read_notebook(path, notebook)
