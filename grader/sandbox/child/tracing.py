"""Note each step of one call. The judge has put calls to these hooks into the student's code.

The answer is `[steps made, [[file, line, function], ...], [step, ...]]`, and a step is
`[number, line, function, depth, kind, values, outcome, variables, arguments, printed]`.
Only the first steps, a later stretch, and those that write or print are kept.
"""

from __future__ import annotations

import marshal
import sys
from _json import encode_basestring_ascii as quote

from grader.core.values import pack
from grader.core.values.kinds import OBJECT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterable
    from types import FrameType
    from typing import Any

FIRST_STEPS, LAST_STEPS = 15, 45
_MAX_WRITES = 150
_MAX_VARIABLES = 12
_VALUE_ITEMS = 150
_MAX_BYTES = 600_000


class _Step:
    def __init__(self, line: int, function: str, depth: int) -> None:
        self.line, self.function, self.depth = line, function, depth
        self.number = 0
        self.kept = False
        self.values: dict[str, str] = {}
        self.kind, self.outcome = "", "null"
        self.variables = self.arguments = self.printed = ""


class Tracer:
    def __init__(self, classes: Callable[[], Container[str]], heard: Callable[[], str]) -> None:
        """`heard` gives what was printed since it was last asked."""
        self.classes, self.heard = classes, heard
        self.hooks = {"__at__": self.at, "__saw__": self.saw, "__did__": self.did}
        self.start([], None)

    def start(self, arguments: list[Any], resume: int | None) -> None:
        """Begin a trace whose later stretch starts at step `resume`. None keeps the hooks idle."""
        self.arguments, self.resume = arguments, resume
        self.count = self.writes = self.size = 0
        self.steps: list[_Step] = []
        self.open: dict[FrameType, _Step] = {}
        self.lines: dict[tuple[int, str], None] = {}
        self.states = (
            [] if resume is None else [_state(argument, self.classes()) for argument in arguments]
        )

    def at(self, line: int) -> bool:
        if self.resume is not None:
            frame = sys._getframe(1)
            caller: FrameType | None = frame
            while caller is not None and caller not in self.open:
                caller = caller.f_back
            depth = self.open[caller].depth + (caller is not frame) if caller else 0
            step = self.open[frame] = _Step(line, frame.f_code.co_name, depth)
            self.lines[line, step.function] = None
            self.number(step)
            if step.kept:
                step.variables = self.variables(frame)
        return True

    def saw(self, text: str, value: Any) -> Any:
        step = None if self.resume is None else self.open.get(sys._getframe(1))
        # Outside the stretches, a step may yet be kept for what it writes or calls.
        if step and (step.kept or type(value) in (int, bool, str, float)):
            step.values.setdefault(text, pack(value, self.classes(), room=_VALUE_ITEMS))
        return value

    def did(self, kind: str, value: Any = None) -> Any:
        value = bool(value) if kind == "test" else value
        frame = sys._getframe(1)
        if self.resume is None or not (step := self.open.get(frame)):
            return value
        if step.number != self.count - 1:  # back from a function of the student's
            values, step = step.values, _Step(step.line, step.function, step.depth)
            step.values, self.open[frame] = values, step
            self.number(step)
        classes, before = self.classes(), self.states
        self.states = [_state(argument, classes) for argument in self.arguments]
        changed = [at for at, state in enumerate(self.states) if state != before[at]]
        step.printed = self.heard()
        if (changed or step.printed) and not step.kept and self.writes < _MAX_WRITES:
            self.writes += 1
            self.keep(step)
        if step.kept:
            step.kind, step.outcome = kind, pack(value, classes, room=_VALUE_ITEMS)
            step.variables = self.variables(frame)
            pairs = (f"[{at},{pack(self.arguments[at], classes)}]" for at in changed)
            step.arguments = ",".join(pairs)
            self.size += len(step.arguments) + len(step.variables) + len(step.printed)
        return value

    def number(self, step: _Step) -> None:
        step.number = self.count
        self.count += 1
        if step.number < FIRST_STEPS or 0 <= step.number - (self.resume or 0) < LAST_STEPS:
            self.keep(step)

    def keep(self, step: _Step) -> None:
        if self.size < _MAX_BYTES:
            step.kept = True
            self.steps.append(step)

    def variables(self, frame: FrameType) -> str:
        shown = [
            (name, value)
            for name, value in frame.f_locals.items()
            if not (callable(value) or type(value) is type(sys) or name[0] == "_" or name.isupper())
        ]
        classes = self.classes()
        return _pairs(
            (name, pack(value, classes, room=_VALUE_ITEMS))
            for name, value in shown[:_MAX_VARIABLES]
        )

    def finish(self, file_name: str) -> str:
        steps = ",".join(
            f"[{step.number},{step.line},{quote(step.function)},{step.depth},{quote(step.kind)},"
            f"[{_pairs(step.values.items())}],{step.outcome},[{step.variables}],[{step.arguments}],"
            f"{quote(step.printed[:500])}]"
            for step in self.steps
        )
        file = quote(file_name)
        lines = ",".join(f"[{file},{line},{quote(function)}]" for line, function in self.lines)
        answer = f"[{self.count},[{lines}],[{steps}]]"
        self.start([], None)
        return answer


def _pairs(pairs: Iterable[tuple[str, str]]) -> str:
    return ",".join(f"[{quote(name)},{text}]" for name, text in pairs)


def _state(value: Any, classes: Container[str]) -> object:
    """Return what differs whenever the value does. Marshal's version 2 ignores reference counts."""
    try:
        return marshal.dumps(OBJECT.fields(value) or value, 2)
    except ValueError:
        return pack(value, classes, {})
