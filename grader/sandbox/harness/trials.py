"""Try edited versions of the student's code on one test, whichever tool runs it.

When the test is about to start, the process forks once for each edit. The copy takes the edit in,
lets the tool carry on to the test's result, and ends. So the tool's start is paid only once.
"""

import contextlib
import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from grader.sandbox.harness.report import Report
from grader.sandbox.harness.request import Request

CAN_FORK = hasattr(os, "fork") and sys.platform != "emscripten"
_MOST_LOOPS = 6
# Only tests that are slow in code other than the student's get this far.
_MOST_SECONDS = 3
_PASSED, _FAILED = 0, 1


class TryingReport(Report):
    """Reports `["trial", index, score, printed]` for each edit with which the test passes.

    The request's `trial` has the `test`, the CPU `seconds` for one run of it, and the `edits`. Each
    of those has the `label` of a file or cell, its new `text`, and the `statements` that are new.
    """

    def __init__(self, request: Request, write: Callable[[str], object]) -> None:
        super().__init__(request, write)
        assert request.trial
        self._trial = request.trial
        self._paths = {name: path for path, name in self._own.items()}
        # In a copy, the index of its edit, and what the test's command has printed.
        self._index: int | None = None
        self._printed: list[object] = []

    def start(self, step: str) -> None:
        super().start(step)
        if step == self._trial["test"] and self._index is None:
            self._fork_for_each_edit()

    def event(self, *fields: Any) -> None:
        if self._index is None:
            super().event(*fields)
            return
        match fields:
            case ("printed", _, text):
                self._printed.append(text)
            case ("result", test, outcome) if test == self._trial["test"]:
                if outcome["passed"] and not outcome.get("error"):
                    printed = "".join(map(str, self._printed))
                    super().event("trial", self._index, outcome.get("score"), printed)
                    os._exit(_PASSED)
                os._exit(_FAILED)
            case ("end",):
                os._exit(_FAILED)

    def _fork_for_each_edit(self) -> None:
        """Try each edit in a copy of this process. This returns only in a copy."""
        places = {self._paths.get(edit["label"], edit["label"]) for edit in self._trial["edits"]}
        functions = [
            found
            for found in gc.get_objects()
            if type(found) is FunctionType and found.__code__.co_filename in places
        ]
        originals = {
            path: Path(path).read_bytes() for path in self._paths.values() if path in places
        }
        loops = passes = 0
        end = time.monotonic() + _MOST_SECONDS
        for index, edit in enumerate(self._trial["edits"]):
            path = self._paths.get(edit["label"])
            for own, data in originals.items():
                Path(own).write_bytes(
                    edit["text"].encode(errors="replace") if own == path else data
                )
            if not (copy := os.fork()):
                self._index = index
                self._take_in(edit, path or edit["label"], functions)
                return
            status = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])
            loops, passes = loops + (status not in (_PASSED, _FAILED)), passes + (status == _PASSED)
            if (
                loops >= _MOST_LOOPS
                or passes >= self._trial["most_passes"]
                or time.monotonic() > end
            ):
                break
            super().event("start", self._trial["test"])  # each has the time of a test
        super().event("end")
        os._exit(0)

    def _take_in(self, edit: Mapping[str, Any], place: str, functions: list[FunctionType]) -> None:
        """Apply an edit to the functions that tests have imported. The file is edited already."""
        for timer, seconds in ((signal.ITIMER_VIRTUAL, 1), (signal.ITIMER_REAL, 20)):
            signal.setitimer(timer, seconds * self._trial["seconds"])
        try:
            compiled = compile(edit["statements"], place, "exec", dont_inherit=True)
        except SyntaxError:  # such as `break` outside a loop
            os._exit(_FAILED)
        codes = {code.co_qualname: code for code in _codes_in(compiled)}
        for function in functions:
            old = function.__code__
            if old.co_filename == place and old.co_qualname in codes:
                with contextlib.suppress(ValueError):  # it now has other outer variables
                    function.__code__ = codes[old.co_qualname]


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType) and not constant.co_name.startswith("<"):
            yield constant
            yield from _codes_in(constant)
