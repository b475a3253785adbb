"""Grade in the page's worker, in the usual way but with the runner in process."""

import gc
import importlib
import json
import os
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from grader.assignment.suite import Suite, load_suite
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.sources import sources_of
from grader.feedback.reports.html import page
from grader.grading.output import compare_output
from grader.grading.pipeline import Options, grade
from grader.sandbox.harness.request import Request
from grader.sandbox.runner import limits, tests_in_process
from grader.sandbox.runner.in_process import InProcessRunner
from grader.sandbox.runner.interface import (
    Allowance,
    Function,
    Loaded,
    Observation,
    Run,
    Setup,
    Source,
)
from grader.sandbox.runner.stops import Stop, StopReason
from grader.scoring.aside import here
from grader.submission.intake import chosen_beside, uploaded

# Counting steps cannot stop a loop inside Python itself. The page does, after this many times a
# Part's limit for a call; and a function that has ended this many workers is not called again.
_PATIENCE = 24
_MAX_DEATHS = 3
_STOPS = {
    "silent": Stop(StopReason.BLOCKED, "the page stopped it"),
    "died": Stop(StopReason.ENDED, "perhaps for want of memory"),
}


class WatchedRunner(InProcessRunner):
    """Tells the page what it is about to run, and passes over what has ended a worker before."""

    def __init__(self, setup: Setup, fatal: Mapping[str, str]) -> None:
        super().__init__(setup)
        self._fatal = fatal

    def load(self, source: Source, file: str = "") -> Loaded:
        stop = self._announce(
            "the file",
            repr((file, sources_of(source).sections, sources_of(source).late_annotations)).encode(),
            limits.CALL_SECONDS,
            True,
        )
        return Loaded(stop) if stop else super().load(source, file)

    def run(self, jobs: Sequence[tuple[Function, Batch]]) -> Iterator[Run]:
        for function, batch in jobs:
            key = batch.packed if batch.lasting else b""
            stop = self._announce(function.name, key, function.seconds, batch.lasting)
            yield from [Run([Observation(stop=stop)])] if stop else super().run([(function, batch)])

    def call(self, function: Function, case: Given) -> Observation:
        stop = self._announce(function.name, b"series", function.seconds / 2, True)
        return Observation(stop=stop) if stop else super().call(function, case)

    def run_tests(self, request: Request, allowance: Allowance) -> bytes:
        def announce(step: str) -> str | None:
            stop = self._announce(step, b"", allowance.cpu / _PATIENCE, False)
            return stop and stop.reason.name

        return tests_in_process.run_once(request, announce)

    def _announce(self, name: str, what: bytes, seconds: float, counts: bool) -> Stop | None:
        key = f"{name} {zlib.crc32(what)}"
        earlier = [how for step, how in self._fatal.items() if step.rpartition(" ")[0] == name]
        if key in self._fatal or len(earlier) >= (_MAX_DEATHS if counts else 1):
            return _STOPS[self._fatal.get(key, earlier[0])]
        news = {"key": key, "name": name, "seconds": seconds * _PATIENCE}
        os.write(2, f"{json.dumps(news)}\n".encode())
        return None


def prepare(folder: str) -> dict[str, Suite]:
    """Do all that can be done before there is a file, and return the assignments by name."""
    gc.set_threshold(1_000_000)
    # As on any other computer, there is no module that leads to JavaScript.
    sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__name__ != "JsFinder"]
    for name in [
        loaded for loaded in sys.modules if loaded.partition(".")[0] in ("js", "pyodide_js")
    ]:
        del sys.modules[name]
    suites = [load_suite(str(path)) for path in sorted(Path(folder).iterdir())]
    importlib.import_module("grader.feedback.explaining.failures")
    here(dict.fromkeys((check.id for check in suites[0].assignment.checks), ""))
    _report(suites[0], [("", b"(")], None, {})
    return {suite.assignment.name: suite for suite in suites}


def check(suites: Mapping[str, Suite], request: str) -> str:
    """Grade the files that the worker has stored, and answer in JSON.

    The answer has the report's `html`, and by each file's name its `texts` and the `rows` before
    it. Or else it says why the files were `refused`.
    """
    asked = json.loads(Path(request).read_bytes())
    files = [(name, Path(path).read_bytes()) for name, path in asked["files"]]
    return _report(suites[asked["assignment"]], files, asked["tabs"], asked["fatal"])


def _report(
    suite: Suite,
    files: Sequence[tuple[str, bytes]],
    tabs: Mapping[str, str] | None,
    fatal: Mapping[str, str],
) -> str:
    """Grade files that were chosen beside the editor's `tabs`, or else that are those tabs."""
    assignment = suite.assignment
    if tabs is None:
        submission = uploaded(files, *assignment.wanted)
    else:
        submission = chosen_beside(files, tabs, *assignment.wanted)
    if submission.is_refused:
        return json.dumps({"refused": submission.problem})
    record = grade(suite, submission, Options(), WatchedRunner(assignment.setup, fatal))
    comparison = None
    if record["status"] == "graded" and assignment.has_expected_output:
        comparison = compare_output(assignment, submission, WatchedRunner(assignment.setup, fatal))
    html = page("result.html", record=record, comparison=comparison)
    sources = submission.sources(assignment.file_names)
    rows = {name: sources.rows_of(name)[0] - 1 for name in sources.files}
    return json.dumps(
        {"html": html, "texts": submission.texts(assignment.file_names), "rows": rows}
    )
