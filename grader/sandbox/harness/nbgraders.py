"""Run a notebook with the author's copy in the place of each of nbgrader's test and locked cells.

Its one file has those as JSON: by a cell's id, its `code`, and the `name` of its test if it is one.
Under no id are the settings of nbgrader_config.py. `determine_grade` gives each test its score.
"""

import ast
import contextlib
import io
import json
import math
import sys
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.lib.pretty import pretty
from nbformat import from_dict
from nbgrader.preprocessors import DeduplicateIds, IgnorePattern
from nbgrader.utils import determine_grade

from grader.sandbox.harness.cells import Kernel
from grader.sandbox.harness.report import Report, message_of
from grader.sandbox.harness.request import Request


def run(request: Request, report: Report) -> None:
    (file,) = request.files
    with open(file, encoding="utf-8") as listing:
        authors: dict[str, Any] = json.load(listing)
    kernel, ignoring = Kernel(request, report), authors.pop("", {}).get("IgnorePattern", {})
    sys.stderr = errors = io.StringIO()  # one for all cells, since a logger keeps its stream

    def run_test(test: dict[str, str]) -> None:
        if (step := f"{file}::{test['name']}") not in request.died:
            report.start(step)
            _run_test(step, test["code"], kernel, errors, IgnorePattern(**ignoring), report)

    notebook = from_dict({"cells": list(request.cells)})
    for cell in notebook.cells:
        cell.metadata = {"nbgrader": {"grade_id": cell.id, "locked": bool(cell.id)}}
    waiting = {key: cell for key, cell in authors.items() if "name" in cell}
    for cell in DeduplicateIds().preprocess(notebook, {})[0].cells:
        if test := waiting.pop(key := cell.metadata.nbgrader.get("grade_id"), None):
            run_test(test)
        else:
            kernel.run_cell({**cell, **authors.get(key, {})})
    for test in waiting.values():  # the student's notebook has lost these
        run_test(test)


def _run_test(
    test: str, code: str, kernel: Kernel, errors: io.StringIO, ignoring: Any, report: Report
) -> None:
    """Grade a test cell as if it had no maximum, since its points are those of checks.toml."""
    compared: list[tuple[str, Any]] = []

    def note(text: str, value: Any) -> Any:
        compared.append((text, value))
        return value

    kernel.names["__compared__"] = note
    errors.truncate(errors.seek(0))
    try:
        value = kernel.execute(_noting(code), "<test>")
        is_shown = value is not None and not DisplayHook.semicolon_at_end_of_expression(code)
        shown = pretty(value) if is_shown else ""  # type: ignore[no-untyped-call]
    except BaseException as error:  # the student's, or the test's
        report.result(test, False, error, **_shown(error, compared))
        return
    stream = {"output_type": "stream", "name": "stderr", "text": errors.getvalue()}
    outputs: list[dict[str, Any]] = [stream] if stream["text"] else []
    if shown:
        outputs.append({"output_type": "execute_result", "data": {"text/plain": shown}})
    about = {"nbgrader": {"grade": True, "points": math.inf}}
    ran = from_dict({"cells": [{"cell_type": "code", "metadata": about, "outputs": outputs}]})
    score, _ = determine_grade(cell := ignoring(ran, {})[0].cells[0])
    if not score and cell.outputs[0].output_type == "stream":
        report.result(test, False, message=f"It wrote to the error stream: {stream['text']}")
    else:
        report.result(test, True, score=score if score < math.inf else None)


def _noting(code: str) -> ast.Module:
    """Parse the code so that it notes both sides of each `assert a == b`, which Python hides."""
    tree = ast.parse(code)
    for node in ast.walk(tree):
        match node:
            case ast.Assert(ast.Compare(left, [ast.Eq()], [right]) as test):
                test.left, test.comparators = _noted(ast.unparse(left), left), [_noted("", right)]
    return ast.fix_missing_locations(tree)


def _noted(text: str, side: ast.expr) -> ast.expr:
    call = ast.Call(ast.Name("__compared__", ast.Load()), [ast.Constant(text), side], [])
    return ast.copy_location(call, side)


def _shown(error: BaseException, compared: list[tuple[str, Any]]) -> dict[str, str]:
    with contextlib.suppress(Exception):  # there is no such pair, or the student's object objects
        (call, got), (is_a_left_side, expected) = compared[-2:]
        if isinstance(error, AssertionError) and not is_a_left_side and got != expected:
            message = message_of(error) if error.args else "The two are not equal."
            return {"call": call, "got": repr(got), "expected": repr(expected), "message": message}
    return {}
