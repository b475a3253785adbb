"""Run a notebook, and otter's tests where it calls `grader.check`; the others at its end.

Its one file has them as JSON. By a question's name there are its `cases`, each with a `name`, and
`examples`, or the name of a `function` in its `source`. One with neither passes if all others do.
"""

import inspect
import json
import sys
import types
from typing import Any

from grader.harness.cells import Kernel
from grader.harness.doctests import run_examples
from grader.harness.report import Report, message_of
from grader.harness.request import Request


def run(request: Request, report: Report) -> None:
    (file,) = request.files
    with open(file, encoding="utf-8") as listing:
        questions: dict[str, Any] = json.load(listing)
    kernel, unchecked = Kernel(request, report), dict.fromkeys(questions)
    cell: Any = None

    def check(question: str, *args: object, **options: object) -> None:
        question = question.rpartition("/")[2].removesuffix(".py")
        if question in questions:
            unchecked.pop(question, None)
            _check(f"{file}::", questions[question], kernel.names, request, report)
            if cell:
                report.start(cell["label"])

    _stand_in_for_otter(check)
    for cell in request.cells:
        if not cell["is_ignored"]:
            kernel.run_cell(cell)
            for question in cell["checks"]:
                check(question)
    cell = None
    for question in list(unchecked):
        check(question)


def _check(
    prefix: str, question: dict[str, Any], names: dict[str, Any], request: Request, report: Report
) -> None:
    passed = []
    for case in question["cases"]:
        if (test := prefix + case["name"]) in request.died:
            passed.append(False)
            continue
        report.start(test)
        note = case.get("failure_message") or ""
        if "examples" in case:
            passed.append(run_examples(test, case["examples"], names, report, note))
        elif "function" in case:
            error = _call(case["source"], case["function"], names)
            passed.append(error is None)
            report.result(
                test, not error, error, message=note or (message_of(error) if error else "")
            )
        else:
            report.result(test, all(passed), message="Every test of this question must pass.")


def _call(source: str, name: str, names: dict[str, Any]) -> BaseException | None:
    """Its parameters are the notebook's variables of those names."""
    try:
        exec(source, own := dict[str, Any]())
        wanted = inspect.signature(own[name]).parameters
        own[name](**{it: names if it == "env" else names.get(it) for it in wanted})
    except (Exception, SystemExit) as error:
        return error
    return None


def _stand_in_for_otter(check: Any) -> None:
    """The real one would run the tests in the student's copy of the notebook."""

    def idle(*args: object, **options: object) -> None:
        pass

    members = {"__init__": idle, "check": staticmethod(check), "__getattr__": lambda *_: idle}
    sys.modules["otter"] = otter = types.ModuleType("otter")
    sys.modules["otter.test_files"] = test_files = types.ModuleType("otter.test_files")
    vars(otter).update(Notebook=type("Notebook", (), members), test_files=test_files)
    vars(test_files)["test_case"] = lambda *args, **options: lambda function: function
