"""Run a course's commands, or the student's program on some input. The judge reads what comes out.

What is printed is passed on as it comes, so that it counts even if a limit ends the command.
"""

import codecs
import contextlib
import os
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from typing import IO, Any

from grader.sandbox.harness.report import Report
from grader.sandbox.harness.request import Request, in_the_runs_folder

MAX_PRINTED_BYTES = 8 * 2**20
MAX_RESULT_BYTES = 16 * 2**20
_LAST_ERROR_BYTES = 4000


def run(request: Request, report: Report) -> None:
    for command in request.commands:
        if command["step"] in request.done:
            continue
        report.start(command["step"])
        if not command["run"]:
            _run_apart(command, request, report)
        elif sys.platform == "emscripten":
            report.event("unavailable")
        else:
            _run_in_a_shell(command, request, report)


def _run_in_a_shell(command: Mapping[str, Any], request: Request, report: Report) -> None:
    if results := command["results"]:
        with contextlib.suppress(OSError):  # one that a student has handed in is no result
            os.unlink(results)
    outcome = {}
    if command["setup"]:
        outcome = _execute(command["setup"], {**command, "typed": ""}, request, None)
    if outcome.get("status"):
        outcome["has_failed_to_set_up"] = True
    else:
        outcome = _execute(command["run"], command, request, report)
    if results and os.path.isfile(results):
        with contextlib.suppress(OSError), open(results, "rb") as written:
            data = written.read(MAX_RESULT_BYTES + 1)
            outcome["is_huge"] = len(data) > MAX_RESULT_BYTES
            outcome["written"] = "" if outcome["is_huge"] else data.decode("utf-8-sig", "replace")
    report.result(command["step"], True, about=outcome)


def _execute(
    line: str, command: Mapping[str, Any], request: Request, report: Report | None
) -> dict[str, Any]:
    """Run a line. Return its status, and the end of its errors unless they count as printed."""
    with _typed(command) as typed, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            in_the_runs_folder(line.encode(), request.folder).decode(),
            shell=True,
            executable=shutil.which("bash") if os.name == "posix" else None,
            stdin=typed,
            stdout=subprocess.PIPE if report else errors,
            stderr=subprocess.STDOUT if command["pattern"] else errors,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            start_new_session=True,
        )
        is_late = threading.Event()
        timer = threading.Timer(command["seconds"], _end, (process, is_late))
        if command["seconds"]:
            timer.start()
        if report and process.stdout:
            _pass_on(process.stdout, command["step"], report)
        status = process.wait()
        timer.cancel()
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - _LAST_ERROR_BYTES))
        last_errors = errors.read().decode(errors="replace")
    return {"status": status, "errors": last_errors, "is_late": is_late.is_set()}


def _end(process: "subprocess.Popen[bytes]", is_late: threading.Event) -> None:
    is_late.set()
    with contextlib.suppress(AttributeError, OSError):  # Windows has no groups
        os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def _typed(command: Mapping[str, Any]) -> IO[bytes]:
    typed = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    typed.write(command["typed"].encode(errors="replace"))
    typed.seek(0)
    return typed


def _pass_on(printed: Any, step: str, report: Report) -> None:
    decoder, room = codecs.getincrementaldecoder("utf-8")("replace"), MAX_PRINTED_BYTES
    while data := printed.read1(2**16):
        if room > 0:
            report.event("printed", step, decoder.decode(data[:room]))
        room -= len(data)


def _run_apart(command: Mapping[str, Any], request: Request, report: Report) -> None:
    """Run the program in a copy of this process, which is quicker than a new Python."""
    if not hasattr(os, "fork") or sys.platform == "emscripten":
        _run_the_program(command, request, report)
    elif child := os.fork():
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            os._exit(status % 256)
    else:
        try:
            _run_the_program(command, request, report)
        finally:
            os._exit(0)


def _run_the_program(command: Mapping[str, Any], request: Request, report: Report) -> None:
    streams, error = (sys.stdin, sys.stdout), None
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__file__", "")).startswith(request.project):
            del sys.modules[name]
    with _typed(command) as typed, tempfile.TemporaryFile() as screen:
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
        with open(screen.fileno(), "rb", closefd=False) as printed:
            printed.seek(0)
            _pass_on(printed, command["step"], report)
    report.result(command["step"], True, error)
