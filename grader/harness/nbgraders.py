"""Run a notebook with the author's copy in the place of each of nbgrader's test and locked cells.

Its one file has those as JSON: by a cell's id, its `code`, and the `name` of its test if it is one.
"""

import ast
import contextlib
import io
import json
import numbers
from typing import Any

from grader.harness.cells import Kernel
from grader.harness.report import Report, message_of
from grader.harness.request import Request


def run(request: Request, report: Report) -> None:
    (file,) = request.files
    with open(file, encoding="utf-8") as listing:
        authors: dict[str, Any] = json.load(listing)
    kernel = Kernel(request, report)
    waiting = {key: it for key, it in authors.items() if "name" in it}
    for cell in request.cells:
        if test := waiting.pop(cell["id"], None):
            _run_test(f"{file}::{test['name']}", test["code"], kernel, request, report)
        elif "name" not in (own := authors.get(cell["id"], {})):
            kernel.run_cell({**cell, **own})
    for test in waiting.values():  # the student's notebook has lost these
        _run_test(f"{file}::{test['name']}", test["code"], kernel, request, report)


def _run_test(test: str, code: str, kernel: Kernel, request: Request, report: Report) -> None:
    """As in nbgrader, writing to the error stream fails it, and a last number is its score."""
    if test in request.died:
        return
    report.start(test)
    compared: list[tuple[str, Any]] = []

    def note(text: str, value: Any) -> Any:
        compared.append((text, value))
        return value

    kernel.names["__compared__"] = note
    complaints = io.StringIO()
    try:
        with contextlib.redirect_stderr(complaints):
            value = kernel.execute(_noting(code), "<test>")
    except BaseException as error:  # the student's, or the test's
        report.result(test, False, error, **_shown(error, compared))
        return
    if complaints.getvalue():
        report.result(test, False, message=f"It wrote to the error stream: {complaints.getvalue()}")
    elif isinstance(value, numbers.Real) and not isinstance(value, bool) and not value < 0:
        report.result(test, True, score=float(value))
    else:
        report.result(test, True)


def _noting(code: str) -> ast.Module:
    """Both sides of each `assert a == b` are noted, which plain Python does not show."""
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
