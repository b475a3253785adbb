"""Tell the judge what happens, as one line of JSON for each event.

An event is `["start", step]`, `["result", id, fields]`, `["took", seconds]`,
`["plot", cell, picture]`, `["printed", step, text]`, `["foul", step, kind, detail]` or `["end"]`.
A step is a test, the import of a file, or a notebook's cell. The fields are those of a `Result`.
"""

import os
import time
from collections.abc import Callable
from json import dumps
from typing import Any

from grader.sandbox.child.caught import students_frames
from grader.sandbox.harness.referee import Referee
from grader.sandbox.harness.request import CURRENT_TEST, MUST_FAIL, Request
from grader.sandbox.harness.tracing import Tracer

_LONGEST = 4000


class Enough(KeyboardInterrupt):
    """Ends the run at the first failure. Every tool lets it through."""


class Report:
    def __init__(self, request: Request, write: Callable[[str], object]) -> None:
        self._request, self._write = request, write
        self._own = {
            os.path.abspath(os.path.join(request.project, path)): name
            for path, name in request.own.items()
        }
        if any(cell["number"] for cell in request.cells):  # then that file only runs the cells
            self._own.popitem()
        self._started = time.monotonic()
        self.referee = Referee(*request.sides, self._foul)
        # Each is called with the step that has ended.
        self.after_each_step: list[Callable[[str], object]] = []
        self.tracer = Tracer(*request.tracing, False) if request.traced else None
        self._step = ""
        self._fouls: set[tuple[str, str]] = set()

    def event(self, *fields: object) -> None:
        if self.tracer and fields[0] in ("start", "result"):
            self.tracer.flush()
        self._write(dumps(fields, default=str) + "\n")

    def _foul(self, kind: str, detail: str) -> None:
        if (kind, detail) not in self._fouls:
            self._fouls.add((kind, detail))
            self.event("foul", self._step, kind, detail)

    def start(self, step: str) -> None:
        self.end_step()
        os.environ[CURRENT_TEST] = step.replace("\0", "") if "::" in step else ""
        self._step, self._fouls = step, set()
        self.event("start", step)

    def end_step(self) -> None:
        for call in self.after_each_step:
            call(self._step)
        before, self._started = self._started, time.monotonic()
        if self._request.only is None:
            self.event("took", self._started - before)

    def result(
        self, test: str, passed: bool, error: BaseException | None = None, **fields: Any
    ) -> None:
        """Report a test's result. An `error` gives the message, unless one is named."""
        if error is not None:
            fields = {"message": message_of(error), "error": self.described(error), **fields}
        texts = {
            key: self._without_folder(value)
            for key, value in fields.items()
            if isinstance(value, str)
        }
        self.event("result", test, {"passed": passed, **fields, **texts})
        if self._request.stops_at_a_failure and not passed and test != MUST_FAIL:
            self.event("end")  # the process is then ended, before the tool prints its summary
            raise Enough

    def failed_cell(self, error: BaseException) -> None:
        for label, _, _ in students_frames(error, self._label_of):
            if ", cell " in label:
                self.event("result", label, {"passed": False, "error": self.described(error)})
                return

    def described(self, error: BaseException) -> list[object] | None:
        """Describe the exception from the student's code, which a test may have made its own."""
        found: BaseException | None = error
        for _ in range(5):
            if found is None:
                break
            if frames := students_frames(found, self._label_of):
                names = [cls.__name__ for cls in type(found).__mro__]
                missing = getattr(found, "name", None)
                text = self._without_folder(_text_of(found))
                return [names, text, missing if isinstance(missing, str) else "", frames]
            found = found.__cause__ or found.__context__
        return None

    def _label_of(self, file: str) -> str | None:
        return file if ".py, cell " in file else self._own.get(os.path.abspath(file))

    def _without_folder(self, text: str) -> str:
        """Return the text without the folder's path, which differs from run to run."""
        text = text[: 2 * _LONGEST].replace(self._request.project + os.sep, "")
        return text.replace(self._request.folder, "")[:_LONGEST]


def message_of(error: BaseException) -> str:
    text = _text_of(error)
    if isinstance(error, AssertionError) and text:
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:  # the student's own __str__ failed
        return ""
