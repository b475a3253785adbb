"""Read a solution: its file or notebook, the modules beside it, and the packages that they need."""

import ast
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grader.assignment.settings import is_a_file_name
from grader.core.errors import InputError
from grader.core.imports import module_name
from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.syntax import syntax_error
from grader.core.uses import modules_in, nodes_in
from grader.sandbox.runner import packages
from grader.submission.intake import (
    MAX_FILE_BYTES,
    MAX_NOTEBOOK_BYTES,
    NOTEBOOK,
    Refused,
    Submission,
    check_readable,
    decode,
    kind_of,
    read_notebook,
)
from grader.submission.loading.cells import without_unreadable_cells

if TYPE_CHECKING:
    from grader.authoring.roles import Roles


class Solution(NamedTuple):
    """Holds the solution's code, and what that needs.

    `name` is that of the file that is run. For a notebook it ends in .py all the same. `texts` has
    each file by name: the `given` ones, the `modules`, and last its own.
    """

    name: str
    texts: dict[str, str]
    modules: list[str]
    given: list[str]
    packages: tuple[str, ...]
    notes: list[str]

    @property
    def source(self) -> Sources:
        return Sources.of(self.texts)

    @property
    def title(self) -> str:
        docstring = ast.get_docstring(ast.parse(self.texts[self.name])) or ""
        first = docstring.partition("\n")[0].rstrip(".")
        return first if 0 < len(first) <= 60 else in_words(short_name(self.name))


def read_solution(roles: "Roles", name_of: Callable[[Path], str]) -> Solution:
    *others, main = roles.code
    given, modules = (
        {name_of(path): code_of(path) for path in paths} for paths in (roles.given_modules, others)
    )
    name = name_of(main.with_suffix(".py"))
    texts = {**given, **modules, name: code_of(main)}
    own = {step.removesuffix(".py") for path in texts for step in path.split("/")}
    trees = list(map(ast.parse, texts.values()))
    foreign = modules_in(trees) - sys.stdlib_module_names - own - {""}
    needs = tuple(packages.usable(foreign, trees))
    notes = _notebook(main)[1] if main.suffix == ".ipynb" else []
    return Solution(name, texts, list(modules), list(given), needs, notes)


def code_of(path: Path) -> str:
    """Return the Python of an author's file or notebook, and refuse one that has a mistake."""
    if not is_a_file_name(f"{path.stem}.py"):
        raise InputError(
            f"{printable(path.name)} must be a .py file or a notebook, with a name of letters,"
            " digits, spaces, dashes and underscores, like homework.py"
        )
    return _notebook(path)[0] if path.suffix == ".ipynb" else _python(path)


def refuse_relative_imports(source: Sources) -> None:
    """Stop at a relative import. A course's tests may load a package, but our cases do not."""
    for node in nodes_in(source.body):
        if isinstance(node, ast.ImportFrom) and node.level:
            file, _, line = source.spot(node.lineno)
            raise InputError(
                f"{file}, line {line}: students' files are no package, so a relative import cannot"
                " work. Write it without the dot."
            )


def short_name(file: str) -> str:
    """Return the name of its module, or of the package that it stands for."""
    return module_name(file.removesuffix("/__main__.py")).rpartition(".")[2]


def in_words(name: str) -> str:
    return (name[0].upper() + name[1:]).replace("_", " ")


def read_plain(path: Path, most_bytes: int) -> str:
    data = read_data(path, most_bytes)
    if kind := kind_of(data):
        raise InputError(f"{path} is {kind}, not plain text")
    return decode(data)


def read_data(path: Path, most_bytes: int) -> bytes:
    check_readable(path)
    if path.is_dir() or path.stat().st_size > most_bytes:
        raise InputError(f"{path} must be a file of at most {most_bytes // 1024:,} KB")
    return path.read_bytes()


def _python(path: Path) -> str:
    text = read_plain(path, MAX_FILE_BYTES)
    if error := syntax_error(text):
        raise InputError(f"{path.name}, line {error.lineno}: {error.msg}")
    return text


def _notebook(path: Path) -> tuple[str, list[str]]:
    if kind_of(data := read_data(path, MAX_NOTEBOOK_BYTES)) != NOTEBOOK:
        raise InputError(f"{path} is not {NOTEBOOK}")
    try:
        file, notes = read_notebook(path.name, data)
    except Refused as refusal:
        raise InputError(f"{path} {refusal}.") from None
    cells, unreadable = without_unreadable_cells(
        Submission(path.name, (file,)).sources([path.name])
    )
    code = "\n\n\n".join(section.text for section in cells.sections)
    if error := syntax_error(code):
        raise InputError(f"{path.name} cannot be made one Python file: {error.msg}")
    return code.strip() + "\n", [*notes, *unreadable]
