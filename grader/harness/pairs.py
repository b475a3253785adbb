"""Run the program on each file of input. The judge compares what it printed with the other file."""

import os
import runpy
import sys
import tempfile

from grader.harness.report import Report
from grader.harness.request import Request

MAX_PRINTED_BYTES = 2**20


def run(request: Request, report: Report) -> None:
    for file in request.files:
        if not request.wants(test := f"{file}::run"):
            continue
        report.start(test)
        if not hasattr(os, "fork") or sys.platform == "emscripten":
            _run_once(test, file, request, report)
        elif child := os.fork():
            if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
                os._exit(status % 256)
        else:
            try:
                _run_once(test, file, request, report)
            finally:
                os._exit(0)


def _run_once(test: str, file: str, request: Request, report: Report) -> None:
    streams, error = (sys.stdin, sys.stdout), None
    for path in request.own:
        sys.modules.pop(os.path.basename(path).removesuffix(".py"), None)
    with open(file, "rb") as typed, tempfile.TemporaryFile() as screen:
        if sys.platform != "emscripten":
            os.dup2(typed.fileno(), 0)
            os.dup2(screen.fileno(), 1)
        sys.stdin = open(typed.fileno(), encoding="utf-8", closefd=False)  # noqa: SIM115
        sys.stdout = out = open(screen.fileno(), "w", encoding="utf-8", closefd=False)  # noqa: SIM115
        try:
            runpy.run_path(os.path.abspath(request.main), run_name="__main__")
        except SystemExit:
            pass
        except BaseException as raised:  # the student's
            error = raised
        if not out.closed:
            out.flush()
        sys.stdin, sys.stdout = streams
        screen.seek(0)
        output = screen.read(MAX_PRINTED_BYTES).decode(errors="replace")
    report.result(test, True, error, output=[output])
