"""Run a notebook as otter's preprocessor prepares it, and each case with otter's own class.

Its one file has them as JSON. By a question's name there are its `cases`, each with a `name`, and
`examples`, or the name of a `function` in its `source`. One with neither passes if all others do.
Under no name are the `settings` of otter_config.json, and the case that holds their threshold.
"""

import contextlib
import doctest
import json
import re
from typing import Any

import otter
from nbformat import from_dict
from otter import test_files
from otter.execute.preprocessor import GradingPreprocessor
from otter.run import AutograderConfig

from grader.sandbox.child.swapping import Swap
from grader.sandbox.harness.cells import Kernel
from grader.sandbox.harness.report import Report, message_of
from grader.sandbox.harness.request import MUST_FAIL, Request

_Failure = tuple[BaseException | None, dict[str, str]]


def run(request: Request, report: Report) -> None:
    (file,) = request.files
    with open(file, encoding="utf-8") as listing:
        questions: dict[str, Any] = json.load(listing)
    whole = questions.pop("", {"cases": [], "settings": {}})
    kernel, checked, label = Kernel(request, report), dict[str, Any](), ""

    def check(question: str, *args: object, **options: object) -> None:
        question = question.rpartition("/")[2].removesuffix(".py")
        if question in questions:
            checked[question] = test = test_files.OKTestFile(question, "", [], False)
            for case in questions[question]["cases"]:
                step = f"{file}::{case['name']}"
                passed = step not in request.died and _passes(step, case, test, kernel, report)
                test.test_cases.append(own := _case(case["name"], "", case.get("points", 0)))
                test.test_case_results.append(test_files.TestCaseResult(own, "", passed))
            if label:
                report.start(label)

    def idle(*args: object, **options: object) -> None:
        pass

    # The real one would run the tests in the student's copy of the notebook, and export that.
    members = {"__init__": idle, "check": staticmethod(check), "__getattr__": lambda *_: idle}
    otter.Notebook = kernel.names["__otter__"] = type("Notebook", (), members)
    for cell in _prepared(request, whole["settings"]):
        with contextlib.suppress(Exception):  # the student may have deleted its names
            exec(cell.source.removesuffix("%%"), kernel.names)
        if "number" in cell:
            label = cell.label
            kernel.run_cell(cell)
    label = ""
    for question in sorted(questions.keys() - checked.keys(), key=lambda name: f"{name}.py"):
        check(question)
    for case in whole["cases"]:
        report.start(step := f"{file}::{case['name']}")
        results = test_files.GradingResults([checked[question] for question in questions])
        score = results.to_gradescope_dict(AutograderConfig(whole["settings"]))["score"]
        report.result(step, score > 0, message="Too few of the tests pass.")


def _prepared(request: Request, settings: dict[str, Any]) -> Any:
    """Return the cells as otter prepares them.

    A cell's `source` has only what otter puts before its code, so lines keep their numbers.
    """
    notebook = from_dict({"cells": list(request.cells)})
    for cell in notebook.cells:
        cell.cell_type, cell.source = "code", "%%" if re.match(r"# %%\w", cell.code) else ""
        cell.metadata = {"otter": {"ignore": cell.is_ignored, "tests": cell.checks}}
    steps = GradingPreprocessor(**{key: settings.get(key) for key in ("seed", "seed_variable")})
    steps._notebook_name = "__otter__"
    for step in (steps.filter_ignored_cells, steps.add_checks, steps.add_seeds):
        step(notebook)
    return notebook.cells


def _case(name: str, body: str, points: float = 0) -> Any:
    return test_files.TestCase(name, body, False, points, None, None)


def _passes(step: str, case: dict[str, Any], so_far: Any, kernel: Kernel, report: Report) -> bool:
    report.start(step)
    if "examples" not in case and "function" not in case:
        report.result(step, so_far.passed_all, message="Every test of this question must pass.")
        return bool(so_far.passed_all)
    if not _failure({"examples": ">>> 1 + 1\n3"}, {}):
        report.result(MUST_FAIL, True)
    if not (failure := _failure(case, kernel.names)):
        report.result(step, True)
        return True
    error, shown = failure
    cause = message_of(error) if error else "The example gives another answer."
    report.result(step, False, error, message=case.get("failure_message") or cause, **shown)
    return False


def _failure(case: dict[str, Any], names: dict[str, Any]) -> _Failure | None:
    """Have otter run a case, and return the first failure, which otter tells only as text."""
    noted: list[_Failure] = []

    def note(runner: object, out: object, test: object, example: doctest.Example, got: Any) -> None:
        error, text = (None, got.strip() or "(nothing)") if isinstance(got, str) else (got[1], "")
        shown = {"call": example.source.strip(), "expected": example.want.strip(), "got": text}
        noted.append((error, shown))

    def note_error(error: Exception) -> str:
        noted.append((error, {}))
        return ""

    reports = ("report_failure", "report_unexpected_exception")
    try:
        if "examples" in case:
            test = test_files.OKTestFile("example", "", [_case("", case["examples"])])
        else:
            test = test_files.ExceptionTestFile.from_string(_as_a_file(case["source"]))
            by_name = {each.body.test_func.__name__: each for each in test.test_cases}
            test.test_cases, test._generate_error_message = [by_name[case["function"]]], note_error
        with Swap([(doctest.DocTestRunner, name, note) for name in reports]):
            test.run(names)
    except (Exception, SystemExit) as error:
        return error, {}
    return None if test.passed_all else (*noted, (None, {}))[0]


def _as_a_file(source: str) -> str:
    """Return the source as one of otter's test files.

    Version 1.3 stored a master's function bare, and a file's with the points of all cases.
    """
    if "test_case" not in source.split("def ")[0]:
        source = f"from otter.test_files import test_case\nname = ''\n@test_case()\n{source}"
    return f"{source}\npoints = None"
