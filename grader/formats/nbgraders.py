"""An nbgrader source notebook. A Part is a solution cell, with the test cells after it."""

import ast
import re
from collections.abc import Collection, Mapping
from typing import Any

from grader.authoring.checks_file import Manual
from grader.errors import InputError
from grader.formats import markers
from grader.formats.found import AFTER_PUBLISHED, HANDED_IN, Found, Source
from grader.formats.notebooks import Cell, Notebook, first_words, text_of, with_cells, with_text
from grader.intake.notebooks import as_python
from grader.syntax import parse

# Ends the name of what students can run of a test cell that has hidden lines. It has no points.
_PUBLIC_PART = " (its public lines)"
_STUB = ("# YOUR CODE HERE", "raise NotImplementedError()")


def read(notebook: Notebook) -> Source | None:
    listing: dict[str, Any] = {}
    last: dict[str, Any] = {}
    found, manual, part, prose = [], [], "The notebook", ""
    for cell in notebook["cells"]:
        about, text = _about(cell), text_of(cell)
        name, points = str(about.get("grade_id")), about.get("points") or 0
        if about.get("task") or (about.get("grade") and about.get("solution")):
            task = markers.without_regions(text, "MARK SCHEME") if about.get("task") else prose
            manual.append(Manual(name, points, first_words(task), name))
        if about.get("solution"):
            part = name
        elif about.get("grade") and cell["cell_type"] == "code":
            _refuse_templates(name, text)
            code, public = as_python(text)[0], as_python(_public_lines(text))[0]
            listing[name] = {"name": name, "code": code}
            visibility = "visible" if code == public else AFTER_PUBLISHED
            title = _title(public, name)
            found.append(Found(f"nbgrader.json::{name}", part, title, points, visibility))
            if code != public and _has_code(public):
                last[name + _PUBLIC_PART] = {"name": name + _PUBLIC_PART, "code": public}
                found.append(
                    Found(f"nbgrader.json::{name}{_PUBLIC_PART}", part, title + _PUBLIC_PART, 0)
                )
        elif about.get("locked") and cell["cell_type"] == "code":
            listing[name] = {"code": as_python(text)[0]}
        prose = text if cell["cell_type"] == "markdown" else prose
    if manual and not found:
        last = {"(none)": {"name": HANDED_IN, "code": ""}}
        found = [Found(f"nbgrader.json::{HANDED_IN}", "The notebook", HANDED_IN, 0)]
    return Source("nbgrader", (), listing | last, found, manual) if found else None


def _about(cell: Cell) -> dict[str, Any]:
    return dict(cell.get("metadata", {}).get("nbgrader") or {})


def _refuse_templates(name: str, text: str) -> None:
    if re.search(r"(?m)^\s*#+\s*(HASHED )?AUTOTEST", text):
        raise InputError(
            f"the cell {name} has AUTOTEST lines, of which nbgrader makes the tests. Run `nbgrader"
            " generate_assignment --source_with_tests`, and give the notebook that it writes there."
        )


def _public_lines(text: str) -> str:
    return markers.without_regions(text, "HIDDEN TESTS")


def _has_code(code: str) -> bool:
    tree = parse(code) or ast.Module([], [])
    return len(tree.body) > (ast.get_docstring(tree) is not None)


def _title(code: str, name: str) -> str:
    docstring = ast.get_docstring(parse(code) or ast.Module([], []))
    return first_words(docstring) if docstring else name


def public_listing(listing: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """In it, a cell's public lines run in that cell's place."""
    return {
        key.removesuffix(_PUBLIC_PART): it if "name" in it else {"code": _public_lines(it["code"])}
        for key, it in reversed(list(listing.items()))
        if it.get("name") in (None, *names)
    }


def for_students(notebook: Notebook, public: Mapping[str, Any]) -> Notebook:
    """`public` is the listing of the public tests."""
    cells = []
    for cell in notebook["cells"]:
        about, text, is_code = _about(cell), text_of(cell), cell["cell_type"] == "code"
        stub = _STUB if is_code else ("YOUR ANSWER HERE",)
        if about.get("solution") and not re.search("BEGIN SOLUTION", text):
            text = "\n".join(stub)
        elif about.get("grade") and is_code and not about.get("solution"):
            text = text if about.get("grade_id") in public else "# This cell's tests are hidden."
        text = markers.without_regions(_public_lines(text), "MARK SCHEME")
        cells.append(with_text(cell, markers.without_regions(text, "SOLUTION", stub)))
    return with_cells(notebook, cells)
