"""A Jupyter notebook as the text of its code cells. What it has stored of earlier runs is dropped.

The format's own library brings a schema validator that is slow to import and does not run in the
browser, and a notebook is plain JSON.
"""

import json
import re

from grader.intake.text import decode
from grader.intake.walk import Refused
from grader.sections import cell_heading
from grader.syntax import parse

MAX_NOTEBOOK_BYTES = 32 * 2**20
# These only watch the Python that follows them.
_WATCHING = r"(?:time|timeit|capture|prun)\b"
_CELL_MAGIC = re.compile(rf"\s*%%(?!{_WATCHING})")
_TIMED = re.compile(r"(?m)^([ \t]*)%time +(?=\w)")
_NOT_PYTHON = re.compile(
    r"([ \t]*)((?:\w+ *= *)?[%!](?!=).*|\??\??[\w.]+\?\??|\?.*|(?:pip|conda) install .*)"
)
_MOST_NAMED = 8


def code_of(data: bytes) -> tuple[str, list[str]]:
    """The text, in which each line keeps its place in its cell; and notes for the student."""
    try:
        notebook = json.loads(decode(data))
        if "worksheets" in notebook:
            raise Refused("is a notebook of before 2015. Open it in Jupyter and save it again")
        cells = {
            number: "".join(cell["source"])
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        }
    except (LookupError, RecursionError, TypeError, ValueError):
        raise Refused(
            "is a damaged Jupyter notebook. Save it again from Jupyter or Colab"
        ) from None
    pieces, changed = [], []
    for number, source in cells.items():
        if source := decode(source.encode(errors="replace")).rstrip():
            pieces.append(f"{cell_heading(number)}\n{(code := _as_python(source))}\n")
            if code != source:
                changed.append(str(number))
    if not changed:
        return "\n".join(pieces), []
    named = ", ".join(changed[:_MOST_NAMED]) + (" and others" if changed[_MOST_NAMED:] else "")
    cell = "cells" if changed[1:] else "cell"
    return "\n".join(pieces), [f"Magics and shell lines were left out of {cell} {named}."]


def _as_python(source: str) -> str:
    if _CELL_MAGIC.match(source):
        return "\n".join(f"# {line}" for line in source.split("\n"))
    if parse(source):
        return source
    lines = _TIMED.sub(r"\1", source).split("\n")
    return "\n".join(map(_without_magic, lines))


def _without_magic(line: str) -> str:
    if not (found := _NOT_PYTHON.fullmatch(line.rstrip())):
        return line
    return f"{found[1]}pass  # {found[2]}" if found[1] else f"# {found[2]}"
