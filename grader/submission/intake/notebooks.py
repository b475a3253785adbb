"""Read a Jupyter notebook as its code cells. What it has stored of earlier runs is never graded.

The format's own library brings a schema validator that is slow to import and does not run in the
browser, and a notebook is plain JSON.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from grader.core.cases.files import inner_path
from grader.core.syntax import parse
from grader.submission.intake.submission import Answer, Cell, SourceFile
from grader.submission.intake.text import decode
from grader.submission.intake.walk import Refused

MAX_NOTEBOOK_BYTES = 32 * 2**20
_CELL_MAGIC = re.compile(r"(\s*)%%(\w*)(.*)\n?")
# These only watch the Python that follows them.
_WATCHING = ("time", "timeit", "capture", "prun")
_MOST_NAMED = 8
# otter writes a question's name into code, between double quotes.
_NAME = re.compile(r'[^"\\\x00-\x1f\ud800-\udfff]+')
_QUESTION_MARK = re.compile(r"<!--\s*(BEGIN|END) QUESTION\s*-->")


class _StoredCell(NamedTuple):
    """A cell of any kind, with what nbgrader and otter have noted on it."""

    number: int
    kind: str
    source: str
    id: str
    is_retyped: bool
    is_task: bool
    is_ignored: bool
    checks: tuple[str, ...]


def read_notebook(name: str, data: bytes) -> tuple[SourceFile, list[str]]:
    """Return the file, and notes for the student. Each line keeps its place in its cell."""
    cells: list[Cell] = []
    changed = []
    stored = _stored_cells(data)
    for original in stored:
        if original.kind == "code" and (original.source or original.id):
            cell, is_whole = _cell(original.number, original.source, cells)
            cells.append(
                cell._replace(
                    id=original.id, is_ignored=original.is_ignored, checks=original.checks
                )
            )
            changed += [] if is_whole else [str(original.number)]
        elif cells and not original.is_ignored:
            cells[-1] = cells[-1]._replace(checks=cells[-1].checks + original.checks)
    text = "\n".join(cell.code + "\n" for cell in cells)
    # Class folders know a notebook by the digest of this, so its form must not change.
    filled = (cell for cell in cells if stored[cell.number - 1].source)
    marked = "\n".join(f"# --- cell {cell.number} ---\n{cell.code}\n" for cell in filled)
    prose = tuple(Cell(cell.number, cell.source) for cell in stored if cell.kind != "code")
    answers = tuple(_answers(stored))
    file = SourceFile(
        name, marked.encode(), text, cells=tuple(cells), answers=answers, prose=prose, notebook=data
    )
    notes = [f"Magics and shell lines were left out of {_named(changed)}."] if changed else []
    if retyped := [str(cell.number) for cell in stored if cell.is_retyped]:
        notes.append(
            f"The type of {_named(retyped)} was changed from Code, so Jupyter does not run it. It"
            " was graded as code all the same."
        )
    return file, notes


def _named(numbers: Sequence[str]) -> str:
    named = ", ".join(numbers[:_MOST_NAMED]) + (" and others" if numbers[_MOST_NAMED:] else "")
    return f"{'cells' if numbers[1:] else 'cell'} {named}"


def _stored_cells(data: bytes) -> list[_StoredCell]:
    try:
        notebook = json.loads(decode(data))
        if "worksheets" in notebook:
            raise Refused("is a notebook of before 2015. Open it in Jupyter and save it again")
        return [_stored(number, cell) for number, cell in enumerate(notebook["cells"], 1)]
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise Refused(
            "is a damaged Jupyter notebook. Save it again from Jupyter or Colab"
        ) from None


def _stored(number: int, cell: dict[str, Any]) -> _StoredCell:
    metadata = cell.get("metadata") or {}
    nbgrader, otter = (metadata.get(tool) or {} for tool in ("nbgrader", "otter"))
    return _StoredCell(
        number=number,
        # nbgrader turns a cell that it released as code back into that.
        kind="code" if nbgrader.get("cell_type") == "code" else cell["cell_type"],
        source=decode("".join(cell.get("source", "")).encode(errors="replace")).rstrip(),
        id=str(nbgrader.get("grade_id", "")),
        is_retyped=nbgrader.get("cell_type") == "code" != cell["cell_type"],
        is_task=bool(nbgrader.get("task")),
        is_ignored=bool(otter.get("ignore") or "otter_ignore" in (metadata.get("tags") or ())),
        checks=tuple(name for name in map(str, otter.get("tests", ())) if _NAME.fullmatch(name)),
    )


def _answers(cells: Sequence[_StoredCell]) -> Iterator[Answer]:
    """Yield the answers: otter's lie between its marks, and nbgrader's follow the task's cell."""
    question, count = "", 0
    for cell in cells:
        text, *marks = _QUESTION_MARK.split(cell.source) if cell.kind != "code" else [cell.source]
        if cell.id:
            question = cell.id if cell.is_task else ""
        if (owner := question or cell.id) and text.strip() and not cell.is_task:
            yield Answer(owner, cell.number, text.strip())
        for mark, after in zip(marks[::2], marks[1::2], strict=True):
            count += mark == "BEGIN"
            question = str(count) if mark == "BEGIN" else ""
            if question and after.strip():
                yield Answer(question, cell.number, after.strip())


def _cell(number: int, source: str, earlier: list[Cell]) -> tuple[Cell, bool]:
    """Return the cell as Python, and whether all of it runs."""
    if not (magic := _CELL_MAGIC.match(source)):
        code, is_whole = as_python(source)
        return Cell(number, code), is_whole
    opening, body = f"{magic[1]}# %%{magic[2]}{magic[3]}\n".lstrip(" \t"), source[magic.end() :]
    if magic[2] in _WATCHING:
        return Cell(number, opening + as_python(body)[0]), False
    idle = "\n".join(f"# {line}" for line in source.split("\n"))
    if magic[2] not in ("writefile", "file") or not (file := _written_file(magic[3])):
        return Cell(number, idle), False
    appends = {"-a", "--append"} & set(magic[3].split())
    before = next((cell.holds for cell in reversed(earlier) if cell.writes == file and appends), "")
    # A student who writes the solution into a file means it to count.
    code = opening + body if file.endswith(".py") else idle
    return Cell(number, code, file, f"{before}{body}\n"), True


def _written_file(arguments: str) -> str:
    """Return the file's path, or "" if it lies outside the notebook's folder."""
    name = re.sub(r"^\s*(-a|--append)\s|\s(-a|--append)\s*$", "", arguments).strip().strip("'\"")
    try:
        return inner_path(name) if 0 < len(name) < 200 and "\0" not in name else ""
    except ValueError:
        return ""


def as_python(source: str) -> tuple[str, bool]:
    """Return a cell's code, and whether nothing was left out of it."""
    if parse(source):
        return source, True
    from grader.submission.intake import ipython

    return ipython.as_python(source)
