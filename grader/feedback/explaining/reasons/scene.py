"""Gather all that is known of one failure, in the form that the reasons ask about."""

import ast
import functools
import operator
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from grader.assignment.compare.call import Call
from grader.assignment.compare.differences import differences
from grader.assignment.part import Part
from grader.core.printable import printable
from grader.core.record import HintRecord
from grader.core.sources import Sources
from grader.core.syntax import last_line
from grader.core.uses import nodes_in
from grader.core.values import Raised, show
from grader.feedback.explaining.failed_test_runs import TracedRun
from grader.feedback.explaining.inquiry import Inquiry
from grader.feedback.explaining.repairs import Repair
from grader.sandbox.runner.interface import Step
from grader.sandbox.runner.sessions import Result
from grader.sandbox.runner.stops import Stop

Node = TypeVar("Node", bound=ast.AST)
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub}


class Reason(NamedTuple):
    """A cause in words. `line` is the row to look at, or 0: often not the one that raised."""

    kind: str
    text: str
    line: int
    # Whether the line is only the heading of a class that lacks something, and may lack more.
    is_a_gap: bool = False
    # A hint is about the call as a whole, so a repair of some line does not put it in doubt.
    is_a_hint: bool = False

    def as_record(self) -> HintRecord:
        return HintRecord(kind=self.kind, text=printable(self.text, 400))


class Error(NamedTuple):
    """An exception with Python's message. `line` is 0 if it was raised outside the file."""

    name: str = ""
    message: str = ""
    line: int = 0


def error_of(stop: Stop | None) -> Error:
    if not (stop and stop.kind == "exception"):
        return Error()
    return Error(stop.error, stop.detail, stop.frames[-1].line if stop.frames else 0)


def error_in(call: Call) -> Error:
    """Return what the call raised, or what the last of its later calls did."""
    results = call.seen.value if call.case.then and type(call.seen.value) is list else []
    if results and type(last := results[-1]) is Raised and call.wrong_result:
        return Error(last.names[0], last.message, last.line)
    return error_of(call.crash)


@functools.lru_cache(maxsize=1)  # each failure of a file asks
def _nodes_and_parents(body: tuple[ast.stmt, ...]) -> tuple[list[ast.AST], dict[ast.AST, ast.AST]]:
    nodes = list(nodes_in(body))
    return nodes, {child: node for node in nodes for child in ast.iter_child_nodes(node)}


class Observed(NamedTuple):
    """Holds what a run showed: one of our calls, or a course's test.

    `ran` has the lines that ran. A `wrong_result` ends with what was returned, after what was
    expected if that is known. `calls` names the functions that were called from outside, if there
    were several or the run is a test.
    """

    steps: Sequence[Step] = ()
    ran: Container[int] = ()
    has_crashed: bool = False
    wrong_result: Sequence[Any] = ()
    prints_wrongly: bool = False
    changes_an_argument: bool = False
    calls: Sequence[str] = ()

    @property
    def gave_none(self) -> bool:
        return bool(self.wrong_result) and self.wrong_result[-1] is None


def observed_in(call: Call) -> Observed:
    results = (found for found in differences(call) if found.kind == "result")
    wrong = next(([*found.expected[:1], found.actual] for found in results), [])
    makes = re.findall(r"\b[A-Z]\w*\(", show(list(call.case.then)))
    return Observed(
        steps=call.seen.trace.steps,
        ran={frame.line for frame in call.seen.trace.lines},
        has_crashed=bool(call.crash),
        wrong_result=wrong,
        prints_wrongly=bool(call.wrong_dialogue),
        changes_an_argument=bool(call.wrong_arguments),
        calls=["__init__"] * len(makes) + [""] * len(call.case.then),
    )


class FailedCase(NamedTuple):
    """A case of our own that fails after the `earlier` calls, which are None if it varies."""

    inquiry: Inquiry
    part: Part
    call: Call
    earlier: Sequence[object] | None


class FailedTest(NamedTuple):
    """A course's test that fails. `names` are those that the tests use, so none is misspelt."""

    result: Result
    run: TracedRun | None
    names: Container[str]


class Scene:
    """Holds one failure with its code and its run. One that was not traced has only its error."""

    def __init__(
        self,
        source: Sources,
        error: Error,
        failed: FailedCase | FailedTest,
        observed: Observed | None = None,
        repairs: Sequence[Repair] = (),
    ) -> None:
        self.case = failed if isinstance(failed, FailedCase) else None
        self.test = failed if isinstance(failed, FailedTest) else None
        self.wanted = self.test.names if self.test else ()
        self.repairs = repairs
        self.source, self.error, self.run = source, error, observed or Observed()
        self.steps, self._ran = self.run.steps, self.run.ran
        self._nodes, self._parents = _nodes_and_parents(tuple(source.body))

    def at(self, node: Any) -> str:
        """Return the text that completes "line ..." for a node or a row."""
        return self.source.numbered(node if isinstance(node, int) else node.lineno)

    def code(self, node: ast.AST) -> str:
        return f"`{printable(ast.unparse(node), 60)}`"

    def every(self, cls: type[Node], within: ast.AST | None = None) -> list[Node]:
        nodes = ast.walk(within) if within else self._nodes
        return [node for node in nodes if isinstance(node, cls)]

    def that_ran(self, cls: type[Node], within: ast.AST | None = None) -> list[Node]:
        return [
            node for node in self.every(cls, within) if self.statement(node).lineno in self._ran
        ]

    def on_the_line(self, cls: type[Node]) -> list[Node]:
        """Return the nodes of this class in the line that raised the exception."""
        return [node for node in self.every(cls) if getattr(node, "lineno", 0) == self.error.line]

    def outwards(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            yield (node := self._parents[node])

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(outer for outer in (node, *self.outwards(node)) if isinstance(outer, ast.stmt))

    def function_at(self, line: int) -> ast.FunctionDef | None:
        around = [
            node for node in self.every(ast.FunctionDef) if node.lineno <= line <= last_line(node)
        ]
        return max(around, key=lambda function: function.lineno, default=None)

    def function_named(self, name: str) -> ast.FunctionDef | None:
        """Find a function by its name in Python's messages, which includes a method's class."""
        owner, _, own = name.rpartition(".")
        within = self.class_named(owner.rpartition(".")[2])
        found = [node for node in self.every(ast.FunctionDef, within) if node.name == own]
        return found[0] if len(found) == 1 and (within or not owner) else None

    def class_named(self, name: str) -> ast.ClassDef | None:
        return next((cls for cls in self.every(ast.ClassDef) if cls.name == name), None)

    def variables_at(self, line: int) -> Mapping[str, Any]:
        """Return the variables as they were when that line last ran."""
        return next((step.variables for step in reversed(self.steps) if step.line == line), {})

    def value_of(self, node: ast.expr, line: int) -> Any:
        """Work out a name, a number, a length, or a sum of those. Raises LookupError otherwise."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.variables_at(line)[name]
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return -number
            case ast.Call(ast.Name("len"), [inner]):
                if type(value := self.value_of(inner, line)) in (list, tuple, str, dict):
                    return len(value)
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                one, other = self.value_of(left, line), self.value_of(right, line)
                if type(one) is type(other) is int:
                    return _ARITHMETIC[type(sign)](one, other)
        raise LookupError
