"""A Jupyter notebook as its code cells. What it has stored of earlier runs is dropped.

The format's own library brings a schema validator that is slow to import and does not run in the
browser, and a notebook is plain JSON.
"""

import json
import re

from grader.cases.files import inner_path
from grader.intake.submission import Cell, SourceFile
from grader.intake.text import decode
from grader.intake.walk import Refused
from grader.syntax import parse

MAX_NOTEBOOK_BYTES = 32 * 2**20
_CELL_MAGIC = re.compile(r"(\s*)%%(\w*)(.*)\n?")
# These only watch the Python that follows them.
_WATCHING = ("time", "timeit", "capture", "prun")
_MOST_NAMED = 8


def read_notebook(name: str, data: bytes) -> tuple[SourceFile, list[str]]:
    """With notes for the student. Each line keeps its place in its cell."""
    cells: list[Cell] = []
    changed = []
    for number, source in _code_cells(data).items():
        if source := decode(source.encode(errors="replace")).rstrip():
            cell, is_whole = _cell(number, source, cells)
            cells.append(cell)
            changed += [] if is_whole else [str(number)]
    text = "\n".join(cell.code + "\n" for cell in cells)
    # Class folders know a notebook by the digest of this, so its form must not change.
    marked = "\n".join(f"# --- cell {cell.number} ---\n{cell.code}\n" for cell in cells)
    file = SourceFile(name, marked.encode(), text, cells=tuple(cells))
    if not changed:
        return file, []
    named = ", ".join(changed[:_MOST_NAMED]) + (" and others" if changed[_MOST_NAMED:] else "")
    noun = "cells" if changed[1:] else "cell"
    return file, [f"Magics and shell lines were left out of {noun} {named}."]


def _code_cells(data: bytes) -> dict[int, str]:
    try:
        notebook = json.loads(decode(data))
        if "worksheets" in notebook:
            raise Refused("is a notebook of before 2015. Open it in Jupyter and save it again")
        return {
            number: "".join(cell["source"])
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        }
    except (LookupError, RecursionError, TypeError, ValueError):
        raise Refused(
            "is a damaged Jupyter notebook. Save it again from Jupyter or Colab"
        ) from None


def _cell(number: int, source: str, earlier: list[Cell]) -> tuple[Cell, bool]:
    """And whether all of it runs."""
    if not (magic := _CELL_MAGIC.match(source)):
        code, is_whole = _as_python(source)
        return Cell(number, code), is_whole
    opening, body = f"{magic[1]}# %%{magic[2]}{magic[3]}\n".lstrip(" \t"), source[magic.end() :]
    if magic[2] in _WATCHING:
        return Cell(number, opening + _as_python(body)[0]), False
    idle = "\n".join(f"# {line}" for line in source.split("\n"))
    if magic[2] not in ("writefile", "file") or not (file := _written_file(magic[3])):
        return Cell(number, idle), False
    appends = {"-a", "--append"} & set(magic[3].split())
    before = next((it.holds for it in reversed(earlier) if it.writes == file and appends), "")
    # A student who writes the solution into a file means it to count.
    code = opening + body if file.endswith(".py") else idle
    return Cell(number, code, file, f"{before}{body}\n"), True


def _written_file(arguments: str) -> str:
    """Empty if it lies outside the notebook's folder."""
    name = re.sub(r"^\s*(-a|--append)\s|\s(-a|--append)\s*$", "", arguments).strip().strip("'\"")
    try:
        return inner_path(name) if 0 < len(name) < 200 and "\0" not in name else ""
    except ValueError:
        return ""


def _as_python(source: str) -> tuple[str, bool]:
    if parse(source):
        return source, True
    from grader.intake.ipython import as_python

    return as_python(source)
