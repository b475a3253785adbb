"""Two ways to run `grade`: in this process, which is quick, and in a process of its own."""

import contextlib
import gc
import io
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

from grader.apps import cli
from grader.scoring import aside

ROOT = Path(__file__).parent.parent


def run(*args, cwd=ROOT, module="grader", **environment):
    """Call the command in this process, unless it is another module's or has its own variables."""
    if environment or module != "grader":
        return started(*args, cwd=cwd, module=module, **environment)
    command = ["grade", *map(str, args)]
    stdin, stdout, stderr = (
        io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(3)
    )
    thresholds, status = gc.get_threshold(), 0
    with (
        contextlib.chdir(cwd),
        mock.patch.multiple(sys, argv=command, stdin=stdin, stdout=stdout, stderr=stderr),
        # A process with threads, as this one has, must not fork.
        mock.patch.object(aside, "started_early", lambda: aside.here),
    ):
        try:
            cli.main()
        except SystemExit as ending:
            status = ending.code or 0
        finally:
            gc.set_threshold(*thresholds)
    return subprocess.CompletedProcess(command, status, _written(stdout), _written(stderr))


def started(*args, cwd=ROOT, module="grader", **environment):
    """Start the command in a process of its own, as a user does."""
    return subprocess.run(
        [sys.executable, "-P", "-m", module, *map(str, args)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "utf-8"} | environment,
        capture_output=True,
        stdin=subprocess.DEVNULL,
        encoding="utf-8",
        timeout=300,
    )


def _written(stream):
    stream.seek(0)
    return stream.read()
