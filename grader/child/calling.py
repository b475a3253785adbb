"""Load a file and call its functions. Each answer is JSON text.

A load is answered by `[error, callable names, printed]`. A call is answered by `[value]`, or by
`[value, [[position, argument afterwards], ...], error, printed, trace or null]`.
An error is `[type, message, [[line, function], ...]]` or null.
"""

from __future__ import annotations

from _json import encode_basestring_ascii as quote

from grader.child.arguments import OBJECT, build, unchanged
from grader.child.module import Loader
from grader.child.surroundings import OutOfSteps, Surroundings
from grader.child.tracing import Tracer
from grader.child.values import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from grader.child.arguments import Packed

MAX_PRINTED_BYTES = 500
RECURSION_LIMIT = 1000
_MAX_FRAMES = 6


class Caller:
    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.surroundings = Surroundings()
        # Freed after a MemoryError, to leave room for reporting it.
        self.reserve = [bytes(4_000_000)]
        # Keeping the objects of one load's calls alive gives each an id() of its own.
        self.objects: list[list[Any]] = []
        self.lists: dict[int, object] = {}
        self.tracer = Tracer(lambda: loader.classes, self.surroundings.newly_heard)
        self.surroundings.builtins.update(self.tracer.hooks)
        self.exhausted = False

    def load(self, code: str | bytes, name: str, room: int, steps: int) -> str:
        self.objects.clear()
        self.lists.clear()
        self.surroundings.reset()
        self.surroundings.listen(room)
        self.surroundings.count_steps(steps)
        error, names = "null", []
        try:
            self.loader.load(code, name)
            names = [quote(key) for key, value in self.loader.namespace.items() if callable(value)]
        except BaseException as raised:
            error = self.describe(raised)
        return f"[{error},[{','.join(names)}],{quote(self.surroundings.heard())}]"

    def observe(self, name: str, case: Packed, trace: int | None, steps: int) -> str:
        """Make one call. `trace` is for the tracer, and `steps` is the limit for metered code."""
        arguments, slots, again = case
        function: Any = self.loader.namespace.get(name)
        classes = self.loader.classes
        for position, kind, class_name, data in slots:
            value = build(kind, class_name, data, classes)
            if again and kind == OBJECT and self.objects:
                fields, value = vars(value), self.objects[-1][position]
                vars(value).update(fields)
            arguments[position] = value
        self.objects.append(arguments)

        result, error, printed, traced = None, "null", "", "null"
        self.exhausted = False
        if steps:
            self.surroundings.count_steps(steps)
        if trace is not None:
            self.surroundings.listen(MAX_PRINTED_BYTES)
            self.tracer.start(arguments, trace)
        try:
            result = function(*arguments)
        except BaseException as raised:
            error = self.describe(raised)
        if steps and self.surroundings.overran:
            error = self.describe(self.surroundings.overran)
        if trace is not None:
            printed, traced = self.surroundings.heard(), self.tracer.finish()

        changes = ""
        for position, kind, _, data in slots:
            if not unchanged(kind, arguments[position], data, classes):
                changes += f",[{position},{encode(arguments[position], classes, self.lists)}]"
        answer = (
            "true" if result is True else "false" if result is False else encode(result, classes)
        )
        if changes or trace is not None or error != "null":
            return f"[{answer},[{changes[1:]}],{error},{quote(printed)},{traced}]"
        return f"[{answer}]"

    def describe(self, error: BaseException) -> str:
        self.exhausted = type(error) in (MemoryError, RecursionError, OutOfSteps)
        if type(error) is MemoryError:
            self.reserve.clear()
        frames = []
        step = error.__traceback__
        while step is not None:
            code = step.tb_frame.f_code
            if code.co_filename == self.loader.file_name:
                frame = f"[{step.tb_lineno or 0},{quote(code.co_name)}]"
                if frame not in frames:
                    frames.append(frame)
            step = step.tb_next
        del frames[1 : 1 - _MAX_FRAMES]
        try:
            message = quote(str(error)[:300])
        except BaseException:
            message = '""'
        return f"[{quote(type(error).__name__[:60])},{message},[{','.join(frames)}]]"
