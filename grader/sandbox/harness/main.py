"""The warm process for a course's tests. It imports their tool, and each run is a copy of it."""

import _thread
import faulthandler
import gc
import importlib
import os
import site
import sys
from collections.abc import Sequence
from typing import Any

from grader.sandbox.child.packages import preload
from grader.sandbox.harness.request import Request
from grader.sandbox.harness.session import run_session, tool_module

_GRADESCOPE = "gradescope_utils.autograder_utils"


def prepare(tool: str, paths: Sequence[str], imports: Sequence[str], is_warm: bool) -> None:
    sys.path += paths
    site.setquit()  # this Python starts without `exit`, `quit` and `help`
    site.sethelper()
    usual = gc.get_threshold()
    gc.set_threshold(20_000)  # importing makes many objects, and little garbage
    preload(imports)
    tool_module(tool)
    gc.set_threshold(*usual)
    if "gradescope_utils" in sys.modules:
        importlib.import_module(f"{_GRADESCOPE}.files")
        importlib.import_module(f"{_GRADESCOPE}.decorators")
        importlib.import_module(f"{_GRADESCOPE}.json_test_runner")
    if is_warm:
        importlib.import_module("grader.sandbox.harness.supervisor")


def main(request: Any, environment: dict[str, str], confinement: Any, rules: int | None) -> None:
    os.environ.update(environment)
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    if confinement is None:
        _run_alone(request)
    else:
        from grader.sandbox.harness.supervisor import Confinement, supervise

        supervise(Request(*request), Confinement(*confinement), rules)
    os._exit(0)


def _run_alone(request: Any) -> None:
    """Run the tests in this very process, which the judge supervises from outside."""
    requests = os.dup(0)
    with open(os.dup(1), "w", encoding="ascii", buffering=1, newline="\n") as out:
        null = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(null, stream)
        # Tests that count the threads of `threading` do not see this one.
        _thread.start_new_thread(_end_on_request, (requests, out.fileno()))
        out.write('["confined"]\n')
        run_session(Request(*request), out.write)
    os._exit(0)


def _end_on_request(requests: int, reports: int) -> None:
    """Once the judge has closed the pipe, or has died, tell which line was running, and end."""
    try:
        os.read(requests, 1)
        faulthandler.dump_traceback(reports, all_threads=True)
    finally:
        os._exit(0)
