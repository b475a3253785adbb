"""Tell which tool some tests were written for."""

from pathlib import Path

from grader.errors import InputError
from grader.formats import check50s, doctests, nbgraders, notebooks, otters, pairs, python_tests
from grader.formats.found import Source
from grader.intake import check_readable
from grader.sources import Sources


def tests_at(path: Path, solution: Path, source: Sources) -> Source:
    check_readable(path)
    is_the_solution = path.resolve() == solution.resolve()
    found = in_a_notebook(path) if path.suffix == ".ipynb" else None
    if not (found or is_the_solution):
        readers = (check50s.read, otters.read_files, python_tests.read, pairs.read)
        found = next(filter(None, (read(path) for read in readers)), None)
    if found := found or doctests.read(path, source, is_the_solution):
        return found
    raise InputError(
        f"{path} holds no tests. --tests takes a pytest or unittest file or folder, a file with"
        " `>>>` examples, a folder of NAME.in and NAME.out, check50's checks, or otter's tests."
    )


def in_a_notebook(path: Path) -> Source | None:
    notebook = notebooks.read(path)
    return otters.read_notebook(notebook) or nbgraders.read(notebook)
