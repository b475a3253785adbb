"""Let nbgrader's preprocessors read a source notebook. A Part is a solution cell with its tests."""

import ast
import copy
import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from grader.assignment.checks_file import Manual
from grader.authoring.formats import markers, notebooks
from grader.authoring.formats.found import AFTER_PUBLISHED, HANDED_IN, Found, Source
from grader.authoring.formats.marker_check import confirm_markers
from grader.authoring.formats.notebooks import (
    Cell,
    Notebook,
    first_words,
    read_by,
    text_of,
    with_text,
)
from grader.core.syntax import parse
from grader.submission.intake.notebooks import as_python

# Ends the name of what students can run of a test cell that has hidden lines. It has no points.
_PUBLIC_PART = " (its public lines)"
# The steps of `generate_assignment` before it saves the cells for grading, and those after.
_BEFORE = ("LockCells", "ClearSolutions")
_AFTER = ("ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums")
_MARKERS = {
    "SOLUTION": ("ClearSolutions", "solution"),
    "HIDDEN TESTS": ("ClearHiddenTests", "test"),
    "MARK SCHEME": ("ClearMarkScheme", "mark_scheme"),
}


def is_a_source(notebook: Notebook) -> bool:
    return any(_about(cell).get("grade_id") for cell in notebook["cells"])


def read(path: Path, notebook: Notebook) -> Source | None:
    with read_by("nbgrader", path):
        settings = _settings(path)
        confirm_markers(path, _with_usual_markers(notebook, settings))
        saved, released = _generated(notebook, settings)
    listing: dict[str, Any] = {"": settings}
    last: dict[str, Any] = {}
    found, manual, part, prose = [], [], "The notebook", ""
    for cell, shown in zip(saved, map(text_of, released), strict=True):
        about, is_code = _about(cell), cell["cell_type"] == "code"
        name, points = str(about.get("grade_id")), about.get("points") or 0
        code, public = (as_python(text)[0] if is_code else "" for text in (text_of(cell), shown))
        if about.get("task") or (about.get("grade") and about.get("solution")):
            task = shown if about.get("task") else prose
            manual.append(Manual(name, points, first_words(task), name))
        if about.get("solution"):
            part = name
        elif about.get("grade") and is_code:
            listing[name] = {"name": name, "code": code}
            visibility = "visible" if code == public else AFTER_PUBLISHED
            title = first_words(ast.get_docstring(parse(public) or ast.Module([], [])) or name)
            found.append(Found(f"nbgrader.json::{name}", part, title, points, visibility))
            if code != public and _has_code(public):
                last[name + _PUBLIC_PART] = {"name": name + _PUBLIC_PART, "code": public}
                test = f"nbgrader.json::{name}{_PUBLIC_PART}"
                found.append(Found(test, part, title + _PUBLIC_PART, 0))
        elif about.get("locked") and is_code:
            listing[name] = {"code": code, "public": public}
        prose = shown if cell["cell_type"] == "markdown" and not about.get("solution") else prose
    if manual and not found:
        last = {"(none)": {"name": HANDED_IN, "code": ""}}
        found = [Found(f"nbgrader.json::{HANDED_IN}", "The notebook", HANDED_IN, 0)]
    return Source("nbgrader", (), listing | last, found, manual, ["nbgrader"]) if found else None


def _about(cell: Cell) -> dict[str, Any]:
    return dict(cell.get("metadata", {}).get("nbgrader") or {})


def _settings(path: Path) -> dict[str, Any]:
    """Read the nbgrader_config.py of the course's folder, or else of the current one."""
    from traitlets.config.loader import Config, PyFileConfigLoader

    files = (folder / "nbgrader_config.py" for folder in (*path.resolve().parents[:3], Path.cwd()))
    file = next(filter(Path.is_file, files), Path())
    config = PyFileConfigLoader(str(file)).load_config() if file.name else Config()
    for scope in (config.GenerateAssignment, config.Autograde):
        if any(key.endswith("preprocessors") for key in scope):
            raise ValueError(f"{file} names preprocessors of its own, which are not run here")
        config.merge(scope)
    settings = {step: dict(config[step]) for step in (*_BEFORE, *_AFTER, "IgnorePattern")}
    for end in ("header", "footer"):
        if name := config.IncludeHeaderFooter.get(end):
            settings[end] = notebooks.read(file.parent / name)
    return dict(json.loads(json.dumps(settings)))


def _step(name: str, settings: Mapping[str, Any]) -> Any:
    from nbgrader import preprocessors

    return getattr(preprocessors, name)(**settings.get(name, {}))


def _with_usual_markers(notebook: Notebook, settings: Mapping[str, Any]) -> Notebook:
    """Respell each line that nbgrader takes for a marker, for the check of the others."""
    texts = [text_of(cell) for cell in notebook["cells"]]
    for region, (name, word) in _MARKERS.items():
        for end in ("begin", "end"):
            own = re.escape(getattr(_step(name, settings), f"{end}_{word}_delimeter"))
            texts = [re.sub(f".*{own}.*", f"### {end.upper()} {region}", text) for text in texts]
    return {"cells": list(map(with_text, notebook["cells"], texts))}


def _generated(notebook: Notebook, settings: Mapping[str, Any]) -> tuple[list[Cell], list[Cell]]:
    """Return the cells as nbgrader saves them for grading, and as it releases them."""
    header, footer = (settings.get(end, {}).get("cells", []) for end in ("header", "footer"))
    node = notebooks.as_node({"cells": [*header, *notebook["cells"], *footer]})
    stages = []
    for names in (_BEFORE, _AFTER):
        for name in names:
            node, _ = _step(name, settings)(node, {})
        stages.append(copy.deepcopy(node.cells))
    for cell in node.cells:
        if left := re.search(rf"(?m)^\W*BEGIN ({'|'.join(_MARKERS)})\W*$", cell.source):
            raise ValueError(f"`{left[0].strip()}` is not the marker of your nbgrader_config.py")
    if any(re.search(r"(?m)^\s*#+\s*(HASHED )?AUTOTEST", cell.source) for cell in stages[0]):
        raise ValueError(
            "it has AUTOTEST lines, of which nbgrader makes the tests. Run `nbgrader"
            " generate_assignment --source_with_tests`, and give the notebook that it writes there."
        )
    return stages[0], stages[1]


def _has_code(code: str) -> bool:
    tree = parse(code) or ast.Module([], [])
    return len(tree.body) > (ast.get_docstring(tree) is not None)


def public_listing(listing: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Return the listing in which a cell's public lines run in that cell's place.

    Version 1.3 did not store those lines.
    """
    own = {"": {"IgnorePattern": listing.get("", {}).get("IgnorePattern", {})}}
    for key, cell in reversed(list(listing.items())):
        if cell.get("name") in names:
            own[key.removesuffix(_PUBLIC_PART)] = cell
        elif key and "name" not in cell:
            old = "public" not in cell and markers.without_regions(cell["code"], "HIDDEN TESTS")
            own[key] = {"code": cell.get("public", old)}
    return own


def for_students(path: Path, listing: Mapping[str, Any], public: Collection[str]) -> Notebook:
    """Return the students' notebook. `public` has the ids of the test cells that they may see."""
    with read_by("nbgrader", path):
        cells = _generated(notebook := notebooks.read(path), listing.get("", {}))[1]
    for cell in cells:
        name = _about(cell).get("grade_id", "")
        is_a_test = "name" in listing.get(name, {})
        if is_a_test and name not in public and _has_code(as_python(cell["source"])[0]):
            cell["source"] = "# This cell's tests are hidden."
    return notebooks.with_cells(notebook, cells)
