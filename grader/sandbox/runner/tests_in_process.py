"""Run a course's tests in the judge's own Python, for the browser page. Nothing stops a loop."""

import contextlib
import importlib.util
import io
import json
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator

from grader.sandbox.child.folder import SORTED_LISTINGS
from grader.sandbox.child.swapping import Swap
from grader.sandbox.harness.request import Request
from grader.sandbox.harness.session import run_session

_SAVED = (
    (sys, ("argv", "path", "stdin", "stdout", "stderr", "dont_write_bytecode", "excepthook")),
    (os, ("urandom", *SORTED_LISTINGS)),
    (random, ("seed", "_urandom")),
    (random.Random, ("seed",)),
    (tempfile, ("tempdir",)),
)


class _FatalStep(BaseException):
    """Ends a run that has reached a step which must not be tried again."""


def run_once(request: Request, announce: Callable[[str], str | None]) -> bytes:
    """Run the tests, and return what they reported.

    `announce` is told of each step. If that is known to be fatal, it names the `Reason`.
    """
    lines = ['["confined"]\n']
    is_elsewhere = request.tool in ("check50", "otter", "nbgrader")
    if is_elsewhere or not all(map(importlib.util.find_spec, request.packages)):
        return b'["confined"]\n["unavailable"]\n["end"]\n'

    def write(line: str) -> None:
        if lines[-1].startswith('["died"'):
            raise _FatalStep
        lines.append(line)
        if line.startswith('["start"') and (reason := announce(json.loads(line)[1])):
            lines.append(json.dumps(["died", reason, ""]) + "\n")
            raise _FatalStep

    with _restored(request.folder), contextlib.suppress(_FatalStep):
        sys.path, sys.dont_write_bytecode = list(sys.path), True
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), io.StringIO(), io.StringIO()
        tempfile.tempdir = os.path.join(request.folder, "tmp")
        if "gradescope_utils" in request.packages:
            importlib.import_module("gradescope_utils.autograder_utils.files")
        run_session(request, write)
    return "".join(lines).encode()


@contextlib.contextmanager
def _restored(folder: str) -> Iterator[None]:
    """Give the judge its own things back afterwards, and drop the modules from the folder."""
    places = [(owner, name, getattr(owner, name)) for owner, names in _SAVED for name in names]
    modules, cwd = dict(sys.modules), os.getcwd()
    try:
        with Swap(places):
            yield
    finally:
        os.chdir(cwd)
        for name, module in list(sys.modules.items()):
            origin = str(getattr(module, "__file__", None) or getattr(module, "__path__", ""))
            is_a_stand_in = not getattr(module, "__spec__", None)
            if module is not modules.get(name) and (folder in origin or is_a_stand_in):
                del sys.modules[name]
        sys.modules.update(modules)
