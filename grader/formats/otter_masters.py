"""otter's master notebook, in which raw cells mark the questions, solutions and tests."""

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from grader.errors import InputError
from grader.formats import markers
from grader.formats.notebooks import Cell, Notebook, new_cell, text_of, with_text
from grader.intake.notebooks import as_python

PLACEHOLDER = "_Type your answer here, replacing this text._"
_BOUNDARY = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)\b", re.IGNORECASE)
_CONFIG = re.compile(r"#\s+assignment\s+config", re.IGNORECASE)
_FENCED = re.compile(r"(?ms)^```otter[ \t]*\n(.*?)^```[ \t]*$")
_TEST_CONFIG = re.compile(
    r"(?is)\A[^\n]*#\s*BEGIN\s*TEST\s*CONFIG(.*?)\n[^\n]*#\s*END\s*TEST\s*CONFIG[^\n]*"
)
_IGNORED = re.compile(r"\s*(##\s*ignore\s*##|#\s*ignore\s*$)", re.IGNORECASE | re.MULTILINE)


class Placed(NamedTuple):
    """A cell, with its question's settings and the kind of block that it lies in, if any."""

    cell: Cell
    question: dict[str, Any] | None
    block: str


def is_a_master(notebook: Notebook) -> bool:
    return any(it.question for it in _placed(notebook))


def questions_in(notebook: Notebook) -> Iterator[tuple[dict[str, Any], list[Placed]]]:
    """With the cells between them, which have no settings."""
    groups: list[tuple[dict[str, Any] | None, list[Placed]]] = []
    for placed in _placed(notebook):
        if not groups or groups[-1][0] is not placed.question:
            groups.append((placed.question, []))
        groups[-1][1].append(placed)
    return ((question or {}, cells) for question, cells in groups)


def _placed(notebook: Notebook) -> Iterator[Placed]:
    question, block = None, ""
    for cell in _unfenced(notebook["cells"]):
        text, is_raw = text_of(cell), cell["cell_type"] == "raw"
        if is_raw and (boundary := _BOUNDARY.match(text)):
            begins, kind = boundary[1].lower() == "begin", boundary[2].lower()
            block = kind if begins and kind != "question" else ""
            if kind == "question":
                question = _settings(text) if begins else None
                if question is not None and "name" not in question:
                    raise InputError("a BEGIN QUESTION cell has no line `name: ...`")
        elif not (is_raw and _CONFIG.match(text)) and not _IGNORED.match(text):
            yield Placed(cell, question, block)


def _unfenced(cells: list[Cell]) -> Iterator[Cell]:
    """Where there are no raw cells, as in Colab, a fenced block stands for one."""
    for cell in cells:
        pieces = _FENCED.split(text_of(cell)) if cell["cell_type"] == "markdown" else []
        if len(pieces) < 2:
            yield cell
        for at, piece in enumerate(pieces if pieces[1:] else ()):
            if piece.strip():
                yield new_cell("raw" if at % 2 else "markdown", piece.strip("\n"))


def _settings(text: str) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(text) or {})
    except (TypeError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"these settings of otter's cannot be read:\n{text}\n{error}") from None


def support_files(notebook: Notebook) -> list[str]:
    """Those that its settings give to students."""
    texts = (text_of(it) for it in _unfenced(notebook["cells"]) if it["cell_type"] == "raw")
    return [
        str(it)
        for text in texts
        if _CONFIG.match(text)
        for it in _settings(text).get("files") or ()
    ]


def case_of(cell: Cell) -> dict[str, Any]:
    """As otter's own files have one. What the cell showed is what it must show."""
    text = text_of(cell)
    settings = {"hidden": bool(re.match(r"\s*#.*\bhidden\b", text, re.IGNORECASE))}
    if config := _TEST_CONFIG.match(text):
        settings, text = settings | _settings(config[1]), text[config.end() :]
    try:
        body = ast.parse(as_python(text)[0]).body
    except SyntaxError as error:
        raise InputError(f"Python cannot read this test cell ({error.msg}):\n{text}") from None
    if body and isinstance(first := body[0], ast.FunctionDef) and _only_calls(first.name, body[1:]):
        return settings | {"function": first.name, "source": ast.unparse(first)}
    shown = ""
    for output in cell.get("outputs", ()):
        result = output.get("data", {}).get("text/plain", "")
        shown += "".join(output.get("text", "")) + "".join(result)
    lines = (">>> " + ast.unparse(it).replace("\n\n", "\n").replace("\n", "\n... ") for it in body)
    return settings | {"code": "\n".join([*lines, re.sub(r"(?m)^$(?=\n.)", "<BLANKLINE>", shown)])}


def _only_calls(name: str, rest: list[ast.stmt]) -> bool:
    """That is the form of a test which fails by raising."""
    calls = [it for it in rest if ast.unparse(it).startswith(f"{name}(")]
    return calls == rest and (name.startswith("test") or not rest)


def cells_of(
    notebook: Notebook, name: str, checked: set[str], for_students: bool
) -> Iterator[Cell]:
    """Without the tests. The questions that are `checked` end in a call of them."""
    yield new_cell("code", f'import otter\n\ngrader = otter.Notebook("{name}")')
    for question, placed in questions_in(notebook):
        if is_manual := question.get("manual"):
            yield new_cell("markdown", "<!-- BEGIN QUESTION -->")
        needs_a_place = all(it.block != "prompt" for it in placed)
        for cell, _, block in placed:
            text, is_code = text_of(cell), cell["cell_type"] == "code"
            is_included = "otter_include" in cell.get("metadata", {}).get("tags", ())
            if block == "tests":
                continue
            if not for_students or (not is_code and (block != "solution" or is_included)):
                yield with_text(cell, text)
            elif is_code:
                yield with_text(cell, markers.without_solutions(text))
            elif needs_a_place:
                yield new_cell("markdown", PLACEHOLDER)
                needs_a_place = False
        if str(question.get("name")) in checked and question.get("check_cell", True):
            yield new_cell("code", f'grader.check("{question["name"]}")')
        if is_manual:
            yield new_cell("markdown", "<!-- END QUESTION -->")
