"""Turn the trace of a course's test into the student's steps, calls and printed lines."""

import ast
import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from grader.core.sources import Sources
from grader.core.syntax import first_line, last_line
from grader.core.uses import DEFINITIONS, IMPORTS, nodes_in
from grader.core.values import show
from grader.sandbox.runner.interface import Step
from grader.sandbox.runner.sessions import Result
from grader.sandbox.runner.traces import UNKNOWN, Event, Traced

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


class OuterCall(NamedTuple):
    """A call that the test made, or the run of a whole file. `steps` are those that were kept."""

    start: Event
    end: Event | None
    steps: list[Step]

    @property
    def returned(self) -> Any:
        return self.end.detail if self.end and self.end.kind == "return" else UNKNOWN


class Printed(NamedTuple):
    """A line on the screen, with the step that began it."""

    text: str
    step: Step
    is_a_prompt: bool


class TracedRun:
    """Holds what the student's code did in one test. A step comes after those of its calls."""

    def __init__(self, traced: Traced, source: Sources) -> None:
        self.traced = traced
        self._statements = _statements_by_line(source)
        self.ran = {self._start(line) for line in traced.lines}
        self.steps: list[Step] = []
        self.calls: list[OuterCall] = []
        self.printed: list[Printed] = []
        # By depth, the event with which the statement in hand began, and what it has printed.
        self._open: dict[int, tuple[Event, list[str]]] = {}
        self._is_in_a_line = False
        self._skipped = 0
        previous = -1
        for event in traced.events:
            if event.number > previous + 1:  # events between them were not kept
                self._open.clear()
                self._skipped += event.number - previous - 1
            previous = event.number
            self._take(event)
        for depth in sorted(self._open):
            self._close(depth, None)

    def statement_at(self, line: int) -> ast.stmt | None:
        return self._statements.get(line)

    def call_as_text(self, call: OuterCall) -> str | None:
        """Return the call as one would write it, if it is of a function with plain arguments."""
        definition = self._statements.get(call.start.line)
        if not isinstance(definition, ast.FunctionDef) or definition.col_offset:
            return None
        parameters, given = definition.args, call.start.variables
        names = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]
        if parameters.vararg or parameters.kwarg or parameters.kwonlyargs or names - given.keys():
            return None
        return f"{definition.name}({', '.join(show(given[name]) for name in names)})"

    def _start(self, line: int) -> int:
        return statement.lineno if (statement := self._statements.get(line)) else line

    def _take(self, event: Event) -> None:
        depth = event.depth
        if event.kind == "call":
            if depth == 0:
                self.calls.append(OuterCall(event, None, []))
        elif event.kind == "line":
            line, before = self._start(event.line), self._open.get(depth)
            is_a_loop = isinstance(self._statements.get(line), ast.For | ast.While)
            if not (before and before[0].line == line and not is_a_loop):
                self._close(depth, event._replace(line=line))
                self._open[depth] = event._replace(line=line), []
        elif event.kind in ("print", "input"):
            self._take_printing(event._replace(line=self._start(event.line)))
        else:
            self._close(depth, event)
            if depth == 0:
                self._end_call(event)

    def _end_call(self, event: Event) -> None:
        last = self.calls[-1] if self.calls else None
        if last and not last.end and last.start.function == event.function:
            # Across a gap, this may be the end of a later call with other arguments.
            start = (
                last.start if self._has_no_gap(last.start) else last.start._replace(variables={})
            )
            self.calls[-1] = OuterCall(start, event, last.steps)
        else:
            self.calls.append(OuterCall(event._replace(variables={}), event, self.steps[-40:]))

    def _has_no_gap(self, start: Event) -> bool:
        later = [event.number for event in self.traced.events if event.number >= start.number]
        return later[-1] - later[0] == len(later) - 1

    def _take_printing(self, event: Event) -> None:
        text = event.detail if isinstance(event.detail, str) else ""
        if event.depth in self._open:
            self._open[event.depth][1].append(text)
        step = self._step(event, "statement", None, event.variables, text)
        for piece in text.splitlines(True):
            if self._is_in_a_line and event.kind == "print":
                last = self.printed[-1]
                self.printed[-1] = last._replace(text=last.text + piece.rstrip("\n"))
            else:
                self.printed.append(Printed(piece.rstrip("\n"), step, event.kind == "input"))
            self._is_in_a_line = event.kind == "print" and not piece.endswith("\n")

    def _close(self, depth: int, following: Event | None) -> None:
        """End the statement in hand. The next event of its function shows what it did."""
        if depth not in self._open:
            return
        event, printed = self._open.pop(depth)
        statement = self._statements.get(event.line)
        if isinstance(statement, (*DEFINITIONS, *IMPORTS, ast.Try)):
            return
        kind, outcome = "statement", None
        if not following or following.kind == "leave":
            kind = ""
        elif isinstance(statement, ast.Return) and following.kind == "return":
            is_known = following.detail is not UNKNOWN
            kind, outcome = ("return", following.detail) if is_known else ("statement", None)
        elif isinstance(statement, ast.If | ast.While | ast.For):
            first, last = statement.body[0], statement.body[-1]
            enters = following.kind == "line" and first_line(first) <= following.line <= last_line(
                last
            )
            if isinstance(statement, ast.For):
                kind = "round" if enters else "statement"
            elif first.lineno > statement.lineno:  # else the trace does not tell
                kind, outcome = "test", enters
        variables = (following or event).variables
        self.steps.append(step := self._step(event, kind, outcome, variables, "".join(printed)))
        if self.calls and not self.calls[-1].end:
            self.calls[-1].steps.append(step)

    def _step(
        self, event: Event, kind: str, outcome: Any, after: Mapping[str, Any], printed: str
    ) -> Step:
        values = dict(_values_read(self._statements.get(event.line), event.variables))
        number = len(self.steps) + self._skipped
        place = (number, event.line, event.function, event.depth)
        return Step(*place, kind, values, outcome, after, {}, printed)


def call_at_fault(run: TracedRun, result: Result) -> OuterCall | None:
    """Return the call whose answer the test quotes. A test ends at its first wrong answer."""
    report = f"{result.message}\n{result.got}"
    calls = [call for call in run.calls[-8:] if call.start.function != "<module>"]
    quoted = (call for call in reversed(calls) if _is_quoted(call, report))
    return next(quoted, None)


def _is_quoted(call: OuterCall, report: str) -> bool:
    value = call.returned
    if value is UNKNOWN or call.start.function == "__init__":
        return False
    texts = {repr(value)[:25], value[:25]} - {""} if isinstance(value, str) else {repr(value)[:25]}
    ending = r"(?!\w|\.\d)" if len(repr(value)) < 25 else ""
    return any(re.search(rf"(?<![\w.-]){re.escape(text)}{ending}", report) for text in texts)


def _statements_by_line(source: Sources) -> dict[int, ast.stmt]:
    """Return for each row the innermost statement that starts there, or runs on over it."""
    found: dict[int, ast.stmt] = {}
    for node in nodes_in(source.body):
        if isinstance(node, ast.stmt):
            body = getattr(node, "body", None) or getattr(node, "cases", None)
            inner = getattr(body[0], "lineno", node.lineno + 1) if body else last_line(node) + 1
            for line in range(first_line(node), max(node.lineno + 1, inner)):
                found.setdefault(line, node)
    return found


def _values_read(
    statement: ast.stmt | None, variables: Mapping[str, Any]
) -> Iterator[tuple[str, Any]]:
    """Yield each variable, attribute and item that the statement's own line reads."""
    fields = ast.iter_fields(statement) if statement else ()
    parts = (value for name, value in fields if name not in _BLOCKS)
    pending = [node for part in parts for node in (part if isinstance(part, list) else [part])]
    changed = getattr(statement, "target", None) if isinstance(statement, ast.AugAssign) else None
    while pending:
        node = pending.pop(0)
        if not isinstance(node, ast.AST) or hasattr(node, "generators") or type(node) is ast.Lambda:
            continue
        is_read = node is changed or isinstance(getattr(node, "ctx", None), ast.Load)
        with contextlib.suppress(LookupError, TypeError):
            if is_read:
                yield ast.unparse(node), _value_of(node, variables)
                continue
        pending[:0] = ast.iter_child_nodes(node)


def _value_of(node: ast.AST, variables: Mapping[str, Any]) -> Any:
    match node:
        case ast.Name() | ast.Attribute():
            return variables[ast.unparse(node)]
        case ast.Subscript(items, ast.Constant(index)):
            return _value_of(items, variables)[index]
        case ast.Subscript(items, index):
            return _value_of(items, variables)[_value_of(index, variables)]
    raise LookupError
