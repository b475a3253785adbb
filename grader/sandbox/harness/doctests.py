"""Run the author's `>>>` examples with doctest, among the names of the student's file.

Its one file has them as JSON: by each test's name, the module, the docstring and the names of its
flags. For finding them, it lists the modules.
"""

import doctest
import importlib
import json
from collections.abc import Sequence
from typing import Any

from grader.sandbox.harness.report import Report, message_of
from grader.sandbox.harness.request import MUST_FAIL, Request

_PYTESTS_FLAGS = {"NUMBER", "ALLOW_BYTES", "ALLOW_UNICODE"}


def run(request: Request, report: Report) -> None:
    for file in request.files:
        with open(file, encoding="utf-8") as listing:
            tests = json.load(listing)
        if request.only_finds:
            _find(tests, report)
            continue
        for name, (module, text, *flags) in tests.items():
            if request.wants(test := f"{file}::{name}"):
                report.start(test)
                try:
                    names = vars(importlib.import_module(module))
                except BaseException as error:  # the student's file may do anything
                    report.result(test, False, error)
                else:
                    run_examples(test, text, names, report, flags=flags)


def _find(modules: Sequence[str], report: Report) -> None:
    for module in modules:
        report.start(module)
        try:
            tests = doctest.DocTestFinder().find(importlib.import_module(module))
        except BaseException as error:  # the solution may do anything
            report.result(module, False, error)
        else:
            found = [(test.name[len(module) + 1 :], test.docstring) for test in tests]
            report.result(module, True, about={"found": found})


def run_examples(
    test: str,
    text: str,
    names: dict[str, Any],
    report: Report,
    note: str = "",
    flags: Sequence[str] = (),
) -> bool:
    """Report the first example that fails, if any does. `note` is the author's message for that."""
    if _first_failure(">>> 1 + 1\n3", {}, flags) is None:
        report.result(MUST_FAIL, True)
    if (failure := _first_failure(text, names, flags)) is None:
        report.result(test, True)
        return True
    example, got, error = failure
    message = note or (message_of(error) if error else "The example gives another answer.")
    shown = {"call": example.source.strip(), "expected": example.want.strip(), "got": got.strip()}
    report.result(test, False, error, message=message, **shown)
    return False


Failure = tuple[doctest.Example, str, BaseException | None]


def _first_failure(text: str, names: dict[str, Any], flags: Sequence[str]) -> Failure | None:
    checker = None
    if _PYTESTS_FLAGS.intersection(flags):
        checker = importlib.import_module("_pytest.doctest")._get_checker()
    examples = doctest.DocTestParser().get_examples(text)
    test = doctest.DocTest(examples, names, "example", None, None, text)
    runner = _Runner(checker, False, sum(map(doctest.register_optionflag, set(flags))))
    runner.first = None
    outcome = runner.run(test, out=len, clear_globs=False)
    return runner.first or ((examples[0], "", None) if outcome.failed else None)


class _Runner(doctest.DocTestRunner):
    first: Failure | None

    def report_failure(self, out: Any, test: Any, example: doctest.Example, got: str) -> None:
        self.first = self.first or (example, got or "(nothing)", None)

    def report_unexpected_exception(
        self, out: Any, test: Any, example: doctest.Example, exc_info: Any
    ) -> None:
        self.first = self.first or (example, "", exc_info[1])
