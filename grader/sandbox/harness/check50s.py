"""Run check50's checks with check50. Each has a process of its own, as it has there."""

import importlib.util
import os
import pickle
import select
import shutil
from pathlib import Path
from typing import Any

from check50 import internal, runner

from grader.sandbox.harness.marks import about
from grader.sandbox.harness.report import Report
from grader.sandbox.harness.request import CURRENT_TEST, Request

# A check mostly waits for the program.
_AT_ONCE = 6
_SKIPPED = "It was not run, since a check that it builds on did not pass."


def run(request: Request, report: Report) -> None:
    for file in request.files:
        if file not in request.done:
            report.start(file)
            _run_folder(file, request, report)


def _run_folder(file: str, request: Request, report: Report) -> None:
    """Run the checks that `file` holds."""
    project = Path(request.project)
    internal.check_dir = (project / file).parent
    internal.student_dir = (project / request.main).parent
    internal.run_root_dir = Path(request.folder, "tmp", "checks")
    shutil.rmtree(internal.run_root_dir, ignore_errors=True)
    shutil.copytree(Path(request.folder, "autograder", "submission"), internal.run_root_dir / "-")
    try:
        waiting = _checks_in(project / file)
    except Exception as error:  # the author's
        report.result(file, False, error)
        return
    states: dict[str | None, Any] = {None: None}
    running: dict[int, tuple[str, int]] = {}
    checks = dict(waiting)
    while waiting or running:
        for name in [name for name in waiting if _needs(waiting[name]) in states][
            : _AT_ONCE - len(running)
        ]:
            test = f"{file}::{name}"
            if test not in request.died:
                report.start(test)
                reading, child = _started(test, checks[name], states[_needs(checks[name])])
                running[reading] = name, child
            del waiting[name]
        if not running:
            break
        for reading in select.select(list(running), [], [])[0]:
            name, child = running.pop(reading)
            with open(reading, "rb") as pipe:
                data = pipe.read()
            os.waitpid(child, 0)
            result, state = pickle.loads(data) if data else (None, None)
            if result and result.passed:
                states[name] = state
            fields = _fields(result) | {"about": _about(name, checks)}
            report.result(f"{file}::{name}", name in states, None, **fields)
    for name in waiting:
        report.result(f"{file}::{name}", False, message=_SKIPPED, about=_about(name, checks))


def _checks_in(path: Path) -> dict[str, Any]:
    spec = importlib.util.spec_from_file_location("checks", path)
    assert spec and spec.loader
    runner._check_names.clear()
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    found = {
        value.__name__: value
        for value in vars(module).values()
        if hasattr(value, "_check_dependency")
    }
    return {name: found[name] for name in runner._check_names if name in found}


def _needs(check: Any) -> str | None:
    return check._check_dependency.__name__ if check._check_dependency else None


def _started(test: str, check: Any, state: Any) -> tuple[int, int]:
    """Start a check. Return the pipe on which its result comes, and its process."""
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        return reading, child
    try:
        os.environ[CURRENT_TEST] = test
        internal.check_running = True
        with open(writing, "wb") as pipe:
            pickle.dump(check(internal.run_root_dir, state), pipe)
    finally:
        os._exit(0)


def _about(name: str, checks: dict[str, Any]) -> dict[str, Any]:
    return about(checks[name], "", name) | {"order": list(checks).index(name)}


def _fields(result: Any) -> dict[str, Any]:
    if result is None:
        return {"message": "The check's process ended."}
    cause = result.cause or {}
    if error := cause.get("error"):
        return {"message": f"{error['type']}: {error['value']}"}
    expected = cause.get("expected", cause.get("missing_item"))
    got = cause.get("actual", cause.get("collection"))
    return {
        "message": "\n".join(filter(None, map(cause.get, ("rationale", "help")))),
        "printed": "" if result.passed else "\n".join(result.log),
        "expected": "" if expected is None else str(expected),
        "got": "" if got is None else str(got) or "(nothing)",
    }
