"""An author's notebook as plain JSON, and copies of it with other cells."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from grader.errors import InputError
from grader.intake import MAX_NOTEBOOK_BYTES, Refused, check_readable, decode, read_notebook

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


def new_cell(kind: str, text: str) -> Cell:
    return with_text({"cell_type": kind}, text)


def with_text(cell: Cell, text: str) -> Cell:
    """And without its outputs."""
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
    own = {key: it for key, it in notebook.get("metadata", {}).items() if key in _HARMLESS}
    return {"cells": list(cells), "metadata": own | metadata, "nbformat": 4, "nbformat_minor": 4}


def dumps(notebook: Notebook) -> bytes:
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode(errors="replace")


def first_words(text: str) -> str:
    """To describe a question."""
    words = " ".join(text.replace("**", "").split()).lstrip("#- ")
    return words if len(words) <= 200 else words[:197] + "..."
