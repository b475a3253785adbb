"""What the student's code finds around it: the streams, the built-ins and the clock."""

from __future__ import annotations

import builtins
import io
import os
import sys
import time
from itertools import chain, islice, repeat

from grader.sandbox.child.folder import SORTED_LISTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

# The exit status that says "this call asked to sleep for too long".
OVERSLEPT = 87
LONGEST_SLEEP_SECONDS = 5
TOTAL_SLEEP_SECONDS = 60
_STEPS_FOR_OUTPUT = 20
_MOST_COMPLAINTS = 2000
_MAX_UNANSWERED = 3

_print = print


class OutOfSteps(BaseException):
    """Is raised at every step past the limit, so that catching it does not help."""


class _Sink(io.RawIOBase):
    """Keeps the first `room` bytes that are written, and drops the rest."""

    def __init__(self, on_dropping: Callable[[], None]) -> None:
        self.kept = bytearray()
        self.room = 0
        self.on_dropping = on_dropping

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        if (left := self.room - len(self.kept)) > 0:
            self.kept += data[:left]
        else:
            self.on_dropping()
        return len(data)


class _Muted:
    def __init__(self, sink: _Sink) -> None:
        self.sink, self.room = sink, sink.room

    def __enter__(self) -> None:
        self.sink.room = 0

    def __exit__(self, *_: object) -> None:
        self.sink.room = self.room


class Surroundings:
    """Holds the streams and built-ins. Each load resets them, so no check inherits leftovers."""

    def __init__(self) -> None:
        self.slept = 0.0
        # Whether showing a value can run the student's code, which may raise.
        self.has_own_texts = False
        self.builtins = dict(vars(builtins), exit=_exit, quit=_exit, help=_print)
        self.count_steps(0)

    def count_steps(self, limit: int) -> None:
        """Give metered code this many more steps."""
        self.steps = repeat(True, limit)
        self.overran: OutOfSteps | None = None
        step = chain(self.steps, iter(self.overrun, None)).__next__
        self.builtins["__step__"] = builtins.__dict__["__step__"] = step

    def charge_for_output(self) -> None:
        """Use up some steps: output takes far longer than one, so a printing loop ends sooner."""
        next(islice(self.steps, _STEPS_FOR_OUTPUT, _STEPS_FOR_OUTPUT), None)

    def overrun(self) -> bool:
        self.overran = self.overran or OutOfSteps()
        raise self.overran

    def reset(self) -> None:
        self.sink = sink = _Sink(self.charge_for_output)
        self.stdout = stdout = _text(sink)
        self.complaints = _Sink(self.charge_for_output)
        self.stderr = _text(self.complaints)
        self.told = self.dialogue_told = 0
        self.keyboard = Keyboard(self.heard_in_dialogue)
        streams = {"stdin": self.keyboard, "stdout": stdout, "stderr": self.stderr}
        for name, stream in streams.items():
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)

        def quick_print(
            *values: object, sep: Any = " ", end: Any = "\n", file: Any = None, flush: Any = False
        ) -> None:
            # Output that nobody keeps must cost next to no time.
            is_kept = len(sink.kept) < sink.room
            may_fail = self.has_own_texts or sink.closed or not type(sep) is type(end) is str
            if is_kept or may_fail or file is not None or sys.stdout is not stdout:
                _print(*values, sep=sep, end=end, file=file, flush=flush)
            else:
                self.charge_for_output()

        quick_print.__qualname__ = "print"
        names = builtins.__dict__
        names.update(self.builtins, print=quick_print, input=self.keyboard.input)
        if len(names) > len(self.builtins):
            for name in names.keys() - self.builtins.keys():
                del names[name]
        time.sleep = self.sleep  # type: ignore[assignment]
        vars(os).update(SORTED_LISTINGS)

    def sleep(self, seconds: float) -> None:
        """Count the pause against its limit, without waiting for it."""
        self.slept += seconds
        if seconds > LONGEST_SLEEP_SECONDS or self.slept > TOTAL_SLEEP_SECONDS:
            os._exit(OVERSLEPT)

    def listen(self, room: int) -> None:
        self.sink.room = room
        self.sink.kept.clear()
        self.complaints.room = min(room, _MOST_COMPLAINTS)
        self.complaints.kept.clear()
        self.told = self.dialogue_told = 0

    def say_last_words(self, message: str) -> None:
        """Add what was written to the error stream, and this message, to what was printed."""
        self.sink.write(self.complaints.kept + message.encode("utf-8", "backslashreplace"))

    def heard_in_dialogue(self) -> str:
        self.flush()
        start, self.dialogue_told = self.dialogue_told, len(self.sink.kept)
        return self.sink.kept[start:].decode("utf-8", "replace")

    def newly_heard(self) -> str:
        start, self.told = self.told, len(self.sink.kept)
        return self.sink.kept[start:].decode("utf-8", "replace")

    def flush(self) -> None:
        try:
            sys.stdout.flush()
        except Exception:  # the student has closed it, or put anything in its place
            return

    def unheard(self) -> _Muted:
        """Return a context in which what is printed is dropped."""
        return _Muted(self.sink)

    def heard(self) -> str:
        """Return what was printed since `listen`."""
        self.flush()
        self.sink.room = 0
        return self.sink.kept.decode("utf-8", "replace")


def _text(stream: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, "utf-8", "backslashreplace", "\n", write_through=True)


def _exit(code: object = None) -> NoReturn:
    raise SystemExit(code)


class OutOfLines(BaseException):
    """Ends a call that keeps asking for input, even in a loop that catches EOFError."""


class Keyboard(io.TextIOBase):
    """Types the lines of one case, and keeps the dialogue that comes of them.

    A dialogue is a list of `[printed before, prompt, typed]`. The prompt is null where nothing was
    asked, and `typed` where there was no line left.
    """

    def __init__(self, heard: Callable[[], str]) -> None:
        """`heard` gives what was printed since it was last asked."""
        self.heard = heard
        self.start([])

    def start(self, lines: list[str]) -> None:
        self.lines = iter(lines)
        self.turns: list[tuple[str, str | None, str | None]] = []
        self.unanswered = 0

    def pause(self) -> None:
        self.turns.append((self.heard(), None, None))

    def ask(self, prompt: str) -> str | None:
        line = next(self.lines, None)
        self.unanswered += line is None
        if self.unanswered > _MAX_UNANSWERED:
            raise OutOfLines
        self.turns.append((self.heard(), prompt, line))
        return line

    def input(self, prompt: object = "", /) -> str:
        if (line := self.ask(str(prompt)[:2000])) is None:
            raise EOFError("EOF when reading a line")
        return line

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = self.ask("")
        return "" if line is None else line + "\n"

    def read(self, size: int | None = -1, /) -> str:
        return "".join(iter(self.readline, ""))

    def reconfigure(self, **settings: object) -> None:
        pass
