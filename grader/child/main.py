"""Answer the judge's requests, one line of JSON for each.

A load is answered by `[error, callable names, printed]`. A call is answered by `[value]`, or by
`[value, [[position, argument afterwards], ...], error, printed, functions entered]`; a line
holds a list of those. An error is `[type, message, [[line, function], ...]]` or null.
"""

from __future__ import annotations

import faulthandler
import gc
import marshal
import os
import sys
from _json import encode_basestring_ascii as quote

from grader.child.arguments import OBJECT, build, unchanged
from grader.child.lockdown import lock_down
from grader.child.module import Loader
from grader.child.surroundings import Surroundings
from grader.child.values import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal as _signal
    from collections.abc import Iterable
    from types import FrameType
    from typing import Any

    from grader.child.arguments import Packed
else:
    import _signal  # `signal` would import enum

# A call request is answered in one line, or in a line for each call, or that with a trace.
BATCH, STEP, TRACE = range(3)
MAX_PRINTED_BYTES = 500
_MAX_FRAMES = 6
_CALLS_PER_TIMER = 32


class Server:
    def __init__(self, loader: Loader, cpu_timer: bool) -> None:
        self.requests = open(os.dup(0), "rb")  # noqa: SIM115
        self.replies = open(os.dup(1), "wb")  # noqa: SIM115
        self.loader = loader
        self.surroundings = Surroundings()
        self.cpu_timer = cpu_timer
        # Freed after a MemoryError, to leave room for reporting it.
        self.reserve = [bytes(4_000_000)]
        # Keeping the objects of one load's calls alive gives each an id() of its own.
        self.objects: list[list[Any]] = []
        self.entered: set[str] = set()
        self.exhausted = False
        faulthandler.enable(self.replies, all_threads=False)
        if cpu_timer:
            # The kernel ends the process, so neither `except:` nor a loop in C gets past the
            # limit. On the way out, faulthandler writes down the line that was running.
            for number in (_signal.SIGPROF, _signal.SIGVTALRM):
                _signal.signal(number, _signal.SIG_DFL)
                faulthandler.register(number, self.replies, all_threads=False, chain=True)

    def serve(self) -> None:
        while header := self.requests.read(4):
            name, *arguments = marshal.loads(self.requests.read(int.from_bytes(header)))
            getattr(self, name)(*arguments)

    def reply(self, items: Iterable[str]) -> None:
        self.replies.write(f"[{','.join(items)}]\n".encode("ascii"))
        self.replies.flush()

    def allow(self, cpu_seconds: float) -> None:
        self.surroundings.slept = 0.0
        if self.cpu_timer:
            _signal.setitimer(_signal.ITIMER_PROF, cpu_seconds)

    def load(self, source: str, name: str, room: int, cpu: float, budget: float | None) -> None:
        """`budget` starts a new allowance of CPU time for all that follows."""
        if self.cpu_timer and budget:
            _signal.setitimer(_signal.ITIMER_VIRTUAL, budget)
        self.allow(cpu)
        self.objects.clear()
        self.surroundings.reset()
        self.surroundings.listen(room)
        error, names = "null", []
        try:
            self.loader.load(source, name)
            names = [quote(key) for key, value in self.loader.namespace.items() if callable(value)]
        except BaseException as raised:
            error = self.describe(raised)
        self.reply([error, f"[{','.join(names)}]", quote(self.surroundings.heard())])
        self.allow(0)

    def call(self, name: str, cases: bytes, mode: int, cpu: float) -> None:
        function = self.loader.namespace.get(name)
        answers = []
        # Calls that keep to the limit together keep to it singly. If a batch's do not, the judge
        # asks for them again one by one.
        together = _CALLS_PER_TIMER if mode == BATCH else 1
        for index, case in enumerate(marshal.loads(cases)):
            if index % together == 0:
                self.allow(cpu)
            answers.append(self.observe(function, case, mode == TRACE))
            if mode != BATCH:
                self.reply([answers.pop()])
            if self.exhausted:
                break
        self.allow(0)
        if mode == BATCH:
            self.reply(answers)

    def observe(self, function: Any, case: Packed, trace: bool) -> str:
        """Make one call, and give its answer."""
        arguments, slots, again = case
        classes = self.loader.classes
        for position, kind, class_name, data in slots:
            value = build(kind, class_name, data, classes)
            if again and kind == OBJECT and self.objects:
                fields, value = vars(value), self.objects[-1][position]
                vars(value).update(fields)
            arguments[position] = value
        self.objects.append(arguments)

        result, error, printed, entered = None, "null", "", ""
        try:
            if trace:
                self.entered.clear()
                self.surroundings.listen(MAX_PRINTED_BYTES)
                sys.settrace(self.note)
            result = function(*arguments)
        except BaseException as raised:
            error = self.describe(raised)
        if trace:
            sys.settrace(None)
            printed = self.surroundings.heard()
            entered = ",".join(map(quote, sorted(self.entered)))

        changes = ""
        lists: set[int] = set()
        for position, kind, _, data in slots:
            if not unchanged(kind, arguments[position], data, classes):
                changes += f",[{position},{encode(arguments[position], classes, lists)}]"
        answer = (
            "true" if result is True else "false" if result is False else encode(result, classes)
        )
        if changes or trace or error != "null":
            return f"[{answer},[{changes[1:]}],{error},{quote(printed)},[{entered}]]"
        return f"[{answer}]"

    def note(self, frame: FrameType, event: str, argument: object) -> None:
        if frame.f_code.co_filename == self.loader.file_name:
            self.entered.add(frame.f_code.co_name)

    def describe(self, error: BaseException) -> str:
        self.exhausted = type(error) in (MemoryError, RecursionError)
        if self.exhausted:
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


def main(program: tuple[str, str, str], cpu_timer: bool, lockdown: tuple[Any, ...]) -> None:
    server = Server(Loader(*program), cpu_timer)
    # This line is written before any of the student's code runs, so the judge may believe it.
    server.reply(map(quote, lock_down(*lockdown)))
    gc.freeze()
    gc.set_threshold(20_000)
    server.serve()
    os._exit(0)
