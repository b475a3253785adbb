"""Read an author's notebook as plain JSON, and make copies of it with other cells."""

import contextlib
import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from grader.core.errors import InputError
from grader.core.printable import printable_lines
from grader.sandbox.child.packages import preload_jsonschema
from grader.sandbox.runner.packages import installed
from grader.submission.intake import (
    MAX_NOTEBOOK_BYTES,
    Refused,
    check_readable,
    decode,
    read_notebook,
)

Notebook = dict[str, Any]
Cell = dict[str, Any]
# All else that Jupyter or a tool has stored in a notebook's metadata could hold a secret.
_HARMLESS = ("kernelspec", "language_info")


def read(path: Path) -> Notebook:
    check_readable(path)
    if path.is_dir() or path.stat().st_size > MAX_NOTEBOOK_BYTES:
        raise InputError(f"{path} must be a file of at most {MAX_NOTEBOOK_BYTES >> 20} MB")
    try:
        read_notebook(path.name, data := path.read_bytes())
    except Refused as refusal:
        raise InputError(f"{path} {refusal}.") from None
    return dict(json.loads(decode(data)))


def text_of(cell: Cell) -> str:
    return "".join(cell.get("source", "")).replace("\r\n", "\n")


@contextlib.contextmanager
def read_by(package: str, path: Path) -> Iterator[None]:
    """Make sure that the tool is there, and turn whatever it objects to into the author's error."""
    installed((package,))
    preload_jsonschema()
    logging.disable()  # it would print whole cells
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the tools raise all kinds, and run the author's own files
        cause = printable_lines(str(error) or type(error).__name__)
        raise InputError(f"{package} cannot use {path}: {cause}") from None
    finally:
        logging.disable(logging.NOTSET)


def as_node(notebook: Notebook) -> Any:
    """Return a copy in the form that the tools take."""
    from nbformat.v4.nbjson import JSONReader

    cells = [{"metadata": {}, "outputs": [], "source": "", **cell} for cell in notebook["cells"]]
    whole = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return JSONReader().to_notebook(whole)


def with_text(cell: Cell, text: str) -> Cell:
    """Return a copy of the cell with this text, and without its outputs."""
    kept: Cell = {key: cell[key] for key in ("cell_type", "attachments") if key in cell}
    never_run: Cell = (
        {"execution_count": None, "outputs": []} if cell["cell_type"] == "code" else {}
    )
    return {
        **kept,
        "metadata": cell.get("metadata", {}),
        "source": text.splitlines(True),
        **never_run,
    }


def with_cells(notebook: Notebook, cells: Iterable[Cell], **metadata: Any) -> Notebook:
    own = {key: value for key, value in notebook.get("metadata", {}).items() if key in _HARMLESS}
    bare = [with_text(cell, text_of(cell)) for cell in cells]
    return {"cells": bare, "metadata": own | metadata, "nbformat": 4, "nbformat_minor": 4}


def dumps(notebook: Notebook) -> bytes:
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode(errors="replace")


def first_words(text: str) -> str:
    """Return the start of a question's text, to describe it."""
    words = " ".join(text.replace("**", "").split()).lstrip("#- ")
    return words if len(words) <= 200 else words[:197] + "..."
