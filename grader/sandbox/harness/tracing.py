"""Note what the student's code does while a failed test runs again.

Each Python that the tests start gets a copy of this module, so it imports nothing of ours. A trace
is one line of JSON in the log: `[test, start, is cut short, lines, events]`. In another Python,
`start` is `[arguments, typed lines]`. `lines` has each `[label, line]` that ran. An event is
`[number, kind, label, line, function, depth, variables, detail]`, of the kind "call", "line",
"return", "leave", "print" or "input". A value is given as a literal, and is left out if it has no
short one.
"""

from __future__ import annotations

import builtins
import io
import marshal
import os
import sys
from collections import deque

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from types import FrameType
    from typing import Any

LOG = "traces"
_FIRST_EVENTS, _LAST_EVENTS, _MOST_PRINTS = 60, 200, 300
# Past this many events a loop has shown itself, and other code is followed only from call to call.
_MOST_EVENTS = 10_000
_MOST_VARIABLES, _MOST_ITEMS, _LONGEST_LITERAL = 20, 100, 600
_ATOMS = frozenset((int, float, bool, str, type(None)))
_CONTAINERS = frozenset((list, tuple, dict, set))
_GENERATOR_FLAGS = 0x2A0


class Tracer:
    """Follows the files with these `names` in the run's `folder`, during these `tests`.

    The variable `current` names the test in hand. One of the `loops` is ended early. A course's own
    command sets no such variable: its whole run is the test "", and its other tests are functions.
    """

    def __init__(
        self,
        folder: str,
        names: Sequence[str],
        tests: Collection[str],
        loops: Collection[str],
        current: str,
        is_another_python: bool,
    ) -> None:
        self._folder = os.path.realpath(folder)
        self._names = sorted(names, key=len, reverse=True)
        self._tests, self._loops, self._current = tests, loops, current
        self._is_another_python = is_another_python
        self._is_in_the_judge = "grader.sandbox.runner.tests_in_process" in sys.modules
        # Tests may replace any of these.
        self._environment, self._write, self._exit = os.environ, os.write, os._exit
        self._print, self._input = builtins.print, builtins.input
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
        self._log = os.open(os.path.join(folder, LOG), flags)
        self._labels: dict[str, str] = {}
        self._modules: set[object] = set()
        self._typed: list[str] = []
        self._count = self._flushed = 0
        self._begin("")

    def __enter__(self) -> None:
        vars(builtins).update(print=self._noted_print, input=self._noted_input)
        sys.settrace(self._on_call)

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)
        self.flush()
        vars(builtins).update(print=self._print, input=self._input)
        os.close(self._log)

    def flush(self) -> None:
        """Write the trace so far. A later line of the log replaces it."""
        if self._count == self._flushed:
            return
        from json import dumps

        self._flushed = self._count
        events = sorted([*self._first, *self._last, *self._prints], key=lambda event: event[0])
        written = [[*event[:6], _literals(event[6]), _literal(event[7])] for event in events]
        is_cut = self._count > _MOST_EVENTS
        start = [sys.argv, self._typed] if self._is_another_python else None
        trace = [self._test, start, is_cut, list(self._lines), written]
        self._write(self._log, f"\n{dumps(trace)}\n".encode())

    def _begin(self, test: str) -> None:
        self._test, self._count, self._flushed, self._depth = test, 0, 0, -1
        self._first: list[Any] = []
        self._last: deque[Any] = deque(maxlen=_LAST_EVENTS)
        self._prints: list[Any] = []
        self._lines: dict[tuple[str, int], None] = {}
        self._raising: FrameType | None = None
        self.has_failed = False

    def _label(self, path: str) -> str:
        """Return the name of the student's file or cell. A tool may run a copy of the file."""
        if path not in self._labels:
            whole = "" if path.startswith("<") else os.path.realpath(path)
            ending = whole.replace(os.sep, "/") if whole.startswith(self._folder) else ""
            own = (name for name in self._names if path == name or ending.endswith(f"/{name}"))
            self._labels[path] = next(own, "")
        return self._labels[path]

    def _on_call(self, frame: FrameType, kind: str, _: object) -> Any:
        code = frame.f_code
        is_an_expression = code.co_name.startswith("<") and code.co_name != "<module>"
        if is_an_expression or not self._label(code.co_filename):
            return None
        if (test := self._test_in_hand(frame)) != self._test:
            self.flush()
            self._begin(test)
        is_too_long = self._count > _MOST_EVENTS and self._depth >= 0
        if test not in self._tests or self.has_failed or is_too_long:
            return None
        self._modules.add(frame.f_globals.get("__name__"))
        self._depth += 1
        self._note("call", frame, None)
        return self._on_event

    def _test_in_hand(self, frame: FrameType) -> str:
        if "" not in self._tests:
            return self._environment.get(self._current, "")
        if self._depth >= 0:
            return self._test
        caller = frame.f_back
        while caller and caller.f_code.co_name not in self._tests:
            caller = caller.f_back
        return caller.f_code.co_name if caller else ""

    def _on_event(self, frame: FrameType, kind: str, value: Any) -> Any:
        if kind == "line":
            self._raising = None
            self._lines[self._labels[frame.f_code.co_filename], frame.f_lineno] = None
            self._note("line", frame, None)
            if self._count > _MOST_EVENTS:
                frame.f_trace_lines = False
                if self._test in self._loops:
                    self.flush()
                    self._end_the_loop()
        elif kind == "exception":
            self._raising = frame
        elif kind == "return":
            has_no_answer = frame is self._raising or frame.f_code.co_flags & _GENERATOR_FLAGS
            self._note("leave" if has_no_answer else "return", frame, _kept(value))
            self._depth -= 1
        return self._on_event

    def _end_the_loop(self) -> None:
        """Exit, since an exception could be caught. The browser has no process to end, so raise."""
        if self._is_in_the_judge:
            raise TimeoutError
        self._exit(1)

    def _note(self, kind: str, frame: FrameType, detail: object) -> None:
        code = frame.f_code
        place = (self._labels[code.co_filename], frame.f_lineno or 0, code.co_name, self._depth)
        event = (self._count, kind, *place, self._variables(frame), detail)
        self._count += 1
        if kind not in ("print", "input"):
            (self._first if len(self._first) < _FIRST_EVENTS else self._last).append(event)
        elif len(self._prints) < _MOST_PRINTS:
            self._prints.append(event)

    def _variables(self, frame: FrameType) -> dict[str, Any]:
        """Return a frame's variables. Each attribute of a student's object counts as one."""
        found = {}
        for name, value in frame.f_locals.items():
            if (kept := _kept(value)) is not None:
                if name[:2] != "__":
                    found[name] = kept
            elif (kind := type(value)).__module__ in self._modules and kind.__dictoffset__:
                private = f"_{kind.__name__}__"
                for field, inner in object.__getattribute__(value, "__dict__").items():
                    found[f"{name}.{field}".replace(private, "__")] = _kept(inner)
            if len(found) >= _MOST_VARIABLES:
                break
        return found

    def _is_followed(self, frame: FrameType) -> bool:
        return frame.f_trace is not None and self._test in self._tests

    def _noted_print(
        self, *values: object, file: Any = None, flush: Any = False, **how: Any
    ) -> None:
        frame = sys._getframe(1)
        if not self._is_followed(frame) or file not in (None, sys.stdout):
            self._print(*values, file=file, flush=flush, **how)
            return
        self._print(*values, file=(screen := io.StringIO()), **how)
        self._note("print", frame, (screen.getvalue()[:400],))
        self._print(screen.getvalue(), end="", flush=flush)

    def _noted_input(self, *prompt: Any) -> str:
        frame = sys._getframe(1)
        if self._is_followed(frame):
            self._note("input", frame, (prompt[0] if prompt and type(prompt[0]) is str else "",))
            if self._is_another_python:  # the test may end it while it waits
                self.flush()
        typed = self._input(*prompt)
        if len(self._typed) < _MOST_ITEMS:
            self._typed.append(str(typed)[:_LONGEST_LITERAL])
        return typed


def end_the_trace() -> None:
    """Follow no later call of the test in hand. A test goes on after a failed subtest."""
    if isinstance(tracer := getattr(sys.gettrace(), "__self__", None), Tracer):
        tracer.has_failed = True


def _kept(value: Any) -> object:
    """Return the value as it is now, in a form that no later change reaches, or else None."""
    kind = type(value)
    if kind in _ATOMS:
        return (value,)
    if kind in _CONTAINERS and len(value) <= _MOST_ITEMS:
        try:
            return marshal.dumps(value)
        except ValueError:  # it holds objects
            return None
    return None


def _literal(kept: Any) -> str:
    try:
        text = repr(marshal.loads(kept) if type(kept) is bytes else kept[0]) if kept else ""
    except (RecursionError, ValueError):  # such as a number of thousands of digits
        return ""
    return text if len(text) <= _LONGEST_LITERAL else ""


def _literals(variables: dict[str, Any]) -> dict[str, str]:
    return {str(name): text for name, kept in variables.items() if (text := _literal(kept))}
