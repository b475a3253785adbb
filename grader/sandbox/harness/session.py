"""Set up what a course's tests expect to find, and hand over to their tool."""

import contextlib
import importlib
import os
import random
import sys
from collections.abc import Callable
from typing import Any

from grader.sandbox.child.folder import SORTED_LISTINGS
from grader.sandbox.harness import veil
from grader.sandbox.harness.defences import defended
from grader.sandbox.harness.report import Enough, Report
from grader.sandbox.harness.request import Request
from grader.sandbox.harness.trials import TryingReport

MODULES = {
    "unittest": "unittests",
    "pytest": "pytests",
    "doctest": "doctests",
    "pairs": "commands",
    "command": "commands",
    "check50": "check50s",
    "otter": "otters",
    "nbgrader": "nbgraders",
}


def tool_module(tool: str) -> Any:
    return importlib.import_module(f"grader.sandbox.harness.{MODULES[tool]}")


def run_session(request: Request, write: Callable[[str], object]) -> None:
    tool, report = (
        tool_module(request.tool),
        (TryingReport if request.trial else Report)(request, write),
    )
    os.chdir(request.project)
    sys.path[:0] = dict.fromkeys(map(os.path.abspath, [".", *request.imports]))
    sys.argv = [os.path.basename(request.main)]
    vars(os).update(SORTED_LISTINGS)
    _seed_chance()
    _move_gradescopes_folder(request.folder)
    if request.cells:
        sys.excepthook = lambda cls, error, traceback: report.failed_cell(error)
    if request.recording:
        importlib.import_module("grader.authoring.recording.recorder").install(request.recording)
    if request.veiled:
        veil.install(request.veiled, request.files[0], request.salt)
    # Where a student's tests run on our code, there is no pass to forge.
    with contextlib.nullcontext() if request.veiled is not None else defended(request, report):
        with contextlib.suppress(Enough), report.tracer or contextlib.nullcontext():
            tool.run(request, report)
        report.end_step()
    report.event("end")


def _seed_chance() -> None:
    """Seed the random sources once, since tests may seed them too and count on what follows."""
    source, seed = random.Random(0), random.Random.seed

    def seeded(generator: Any, a: Any = None, version: int = 2) -> None:
        seed(generator, source.getrandbits(64) if a is None else a, version)

    shared = vars(random)["_inst"]
    random.Random.seed = seeded  # type: ignore[assignment]
    vars(random).update(seed=shared.seed, _urandom=source.randbytes)
    vars(os)["urandom"] = source.randbytes
    random.seed()
    if numpys := sys.modules.get("numpy.random"):
        numpys.seed(0)


def _move_gradescopes_folder(folder: str) -> None:
    if files := sys.modules.get("gradescope_utils.autograder_utils.files"):
        vars(files)["SUBMISSION_BASE"] = submission = f"{folder}/autograder/submission"
        files.check_submitted_files.__defaults__ = (submission,)
