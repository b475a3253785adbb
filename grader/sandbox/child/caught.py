"""Note the exceptions of Python's own that a student's code meets during a call.

Their wording changes between versions of Python, and an answer may quote it.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container
    from types import FrameType
    from typing import Any

MAX_FRAMES = 6
_MOST_NOTED = 20


def students_frames(
    error: BaseException, label_of: Callable[[str], str | None]
) -> list[tuple[str, int, str]]:
    """Return the outermost and the innermost frames of those whose files have a label."""
    frames = []
    step = error.__traceback__
    while step is not None:
        code = step.tb_frame.f_code
        frame = label_of(code.co_filename) or "", step.tb_lineno or 0, code.co_name
        if frame[0] and frame not in frames:
            frames.append(frame)
        step = step.tb_next
    del frames[1 : 1 - MAX_FRAMES]
    return frames


class Caught:
    """Fills `errors` with each exception's class and message, during a `with` block."""

    def __init__(self, own_files: Container[str]) -> None:
        from opcode import opmap

        self.own_files, self.raising = own_files, opmap["RAISE_VARARGS"]
        self.errors: list[tuple[str, str]] = []
        self.latest = 0

    def __enter__(self) -> None:
        self.earlier = sys.gettrace()
        sys.settrace(self.entered)

    def __exit__(self, *_: object) -> None:
        sys.settrace(self.earlier)

    def entered(self, frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename not in self.own_files:
            return None
        frame.f_trace_lines = False
        return self.happened

    def happened(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception" and len(self.errors) < _MOST_NOTED and argument[2]:
            cls, error, step = argument
            inner = step.tb_next
            is_passed_on = inner and inner.tb_frame.f_code.co_filename in self.own_files
            is_own = frame.f_code.co_code[step.tb_lasti] == self.raising
            if not (is_passed_on or is_own or cls is StopIteration):
                self.errors.append((cls.__name__, str(error)[:300]))
        return self.happened
