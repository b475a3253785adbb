"""Read a solution: its file or notebook, the modules beside it, and the packages that they need."""

import ast
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from grader.authoring.settings import is_a_file_name
from grader.errors import InputError
from grader.intake import (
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
from grader.loading.cells import without_unreadable_cells
from grader.printable import printable
from grader.runner import packages
from grader.sources import Sources
from grader.syntax import syntax_error
from grader.uses import modules_in, nodes_in


class Solution(NamedTuple):
    """`path` is that of its Python file, which for a notebook does not exist.

    `texts` has each file by name: the `given` ones, the `modules`, and last its own.
    """

    path: Path
    texts: dict[str, str]
    modules: list[str]
    given: list[str]
    packages: tuple[str, ...]
    notes: list[str]

    @property
    def source(self) -> Sources:
        return Sources.of(self.texts)


def read_solution_files(path: Path, given: Sequence[Path]) -> Solution:
    if not (path.suffix in (".py", ".ipynb") and is_a_file_name(f"{path.stem}.py")):
        raise InputError(
            f"{printable(path.name)} must be a .py file or a notebook, with a name of letters,"
            " digits, spaces, dashes and underscores, like homework.py"
        )
    text, notes = _notebook(path) if path.suffix == ".ipynb" else (_python(path), [])
    path = path.with_suffix(".py")
    handed_out = {it.name: _python(it) for it in given}
    if path.name in handed_out:
        raise InputError(f"--given {path.name} would hand out the solution itself")
    beside: dict[str, str] = {}
    pending, imported = [text, *handed_out.values()], set[str]()
    while pending:
        for name in sorted(modules_in([ast.parse(pending.pop())]) - imported):
            imported.add(name)
            other = path.with_name(f"{name}.py")
            if other.is_file() and other != path and other.name not in handed_out:
                pending.append(beside.setdefault(other.name, _python(other)))
    texts = {**handed_out, **beside, path.name: text}
    foreign = (it for it in imported - sys.stdlib_module_names if f"{it}.py" not in texts)
    needs = tuple(sorted(filter(packages.is_installed, foreign)))
    return Solution(path, texts, list(beside), list(handed_out), needs, notes)


def refuse_relative_imports(source: Sources) -> None:
    """A course's tests may import the files as a package. Our cases do not."""
    for node in nodes_in(source.body):
        if isinstance(node, ast.ImportFrom) and node.level:
            file, _, line = source.spot(node.lineno)
            raise InputError(
                f"{file}, line {line}: students' files are no package, so a relative import cannot"
                " work. Write it without the dot."
            )


def title_of(name: str, text: str) -> str:
    first = (ast.get_docstring(ast.parse(text)) or "").partition("\n")[0].rstrip(".")
    return first if 0 < len(first) <= 60 else in_words(name.removesuffix(".py"))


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
