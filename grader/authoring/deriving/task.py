"""Describe a solution's task: its units, their samples, and what is required or free."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from grader.assignment.compare.messages import texts_in
from grader.authoring.deriving.drafts import Draft
from grader.authoring.recording.recording import Recording
from grader.core.arguments import Start
from grader.core.sources import Sources
from grader.core.uses import DEFINITIONS, file_of, homes_in, modules_in, nodes_in, words_in

_DRAWING = "urandom randint randrange choice choices sample shuffle uniform gauss"
_CLOCK = re.compile(r"(time|perf_counter|monotonic)(_ns)?|(local|gm|c|asc|strf)time")


class Material(NamedTuple):
    """Holds what the author gave beside the solution's text.

    `typed` and `args` have a text for each sample, and `files` has the data files by name. The
    solution's sources hold its `modules`, and the `given` ones that students get as they are.
    """

    file_name: str
    typed: Sequence[str] = ()
    args: Sequence[str] = ()
    files: Mapping[str, str] = {}
    recording: Recording | None = None
    modules: Sequence[str] = ()
    given: Sequence[str] = ()
    packages: tuple[str, ...] = ()
    # The units that get no cases beyond the recorded ones.
    settled: Collection[str] = ()

    def hands_out(self, statement: ast.stmt) -> bool:
        return file_of(statement) in self.given

    def definitions(self, body: Sequence[ast.stmt]) -> dict[str, ast.FunctionDef | ast.ClassDef]:
        """Return what students may have to write. Of two with one name, the first file's counts."""
        own = [node for node in body if isinstance(node, DEFINITIONS) and not self.hands_out(node)]
        homes = homes_in(own)
        plain = (node for node in own if isinstance(node, ast.FunctionDef | ast.ClassDef))
        return {node.name: node for node in plain if file_of(node) == homes[node.name]}


class Signature(NamedTuple):
    """A function or method. Its last `optional` parameters have defaults.

    `hints` has one for each parameter, or else `lack` says why not. `files` has "r" or "w" for the
    position of each parameter that names a file.
    """

    name: str
    parameters: tuple[str, ...] = ()
    hints: tuple[ast.expr, ...] = ()
    optional: int = 0
    files: Mapping[int, str] = {}
    lack: str = ""


class Promise(NamedTuple):
    """A quality that the docstring gives a parameter. An empty `parameter` stands for all."""

    parameter: str
    quality: str


class Demands(NamedTuple):
    """Says what a student's code must share with the solution, and what is free.

    Without `tests`, all that the solution shows is required, less what its docstring frees.
    """

    tests: Recording | None = None
    promises: Sequence[Promise] = ()
    any_order: bool = False
    unchanged: bool = False

    def frees(self, name: str, variant: str) -> bool:
        """Tell whether the tests pass on this variant of the function or method."""
        return bool(self.tests and variant in self.tests.free.get(name, ()))

    def forbids(self, names: Collection[str], variant: str) -> bool:
        """Tell whether this variant of one of these functions or methods is wrong."""
        tests = self.tests
        return not tests or any(variant in tests.insisted.get(name, ()) for name in names)


@dataclass(frozen=True, eq=False)
class Unit:
    """A function, a class or the whole program, which becomes one Part.

    `code` is its own statements and those that they use. `methods` are what a case may call after
    its start. `visible` has the attributes that count, for each class of the file. `samples` are
    the author's own cases. `types` has the file's classes and aliases, which its hints may name.
    """

    signature: Signature
    methods: Sequence[Signature]
    code: Sequence[ast.stmt]
    docstrings: Sequence[str]
    asserts: Sequence[ast.Assert]
    start: str = Start.CALL
    visible: Mapping[str, Collection[str]] = field(default_factory=dict)
    samples: Sequence[Draft] = ()
    demands: Demands = field(default_factory=Demands)
    types: Mapping[str, ast.AST] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def id(self) -> str:
        return "program" if self.start in Start.PROGRAMS else self.name

    @property
    def lack(self) -> str:
        """Say why type hints cannot give its values."""
        return next(filter(None, (method.lack for method in (self.signature, *self.methods))), "")

    @cached_property
    def yields(self) -> bool:
        """Tell whether it is a function that gives its items one by one."""
        own = [
            node
            for node in self.code
            if isinstance(node, ast.FunctionDef) and node.name == self.name
        ]
        lazy = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes_in(own))
        returned = [node.value for node in nodes_in(own) if isinstance(node, ast.Return)]
        return lazy or any(isinstance(value, ast.GeneratorExp) for value in returned)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(nodes_in(self.code))

    @cached_property
    def words(self) -> set[str]:
        return words_in(self.code)

    @cached_property
    def texts(self) -> list[str]:
        """Return the strings that its code spells out."""
        return [text for text in texts_in(self.code) if text not in self.docstrings]

    @property
    def has_floats(self) -> bool:
        written = any(isinstance(node, ast.Div | ast.Pow) for node in self.nodes)
        constant = any(type(value) is float for value in self.constants)
        return written or constant or bool(self.words & {"float", "math", "statistics"})

    @property
    def has_sets(self) -> bool:
        written = any(isinstance(node, ast.Set | ast.SetComp) for node in self.nodes)
        return written or bool(self.words & {"set", "frozenset", "keys"})

    @cached_property
    def called(self) -> set[str]:
        return {ast.unparse(node.func) for node in self.nodes if isinstance(node, ast.Call)}

    @property
    def asks(self) -> bool:
        return "stdin" in self.words or "input" in self.called

    @property
    def reads_argv(self) -> bool:
        return bool(self.words & {"argv", "parse_args"})

    @property
    def may_draw(self) -> bool:
        called = {name.rpartition(".")[2] for name in self.called}
        return bool(self.words & {"random", "secrets", "uuid"} or called & set(_DRAWING.split()))

    @cached_property
    def reads_the_clock(self) -> bool:
        names = {name.rpartition(".")[2] for name in self.called}
        froms = (node for node in self.nodes if isinstance(node, ast.ImportFrom))
        names |= {alias.name for node in froms for alias in node.names}
        is_timed = "time" in modules_in(self.code) and any(map(_CLOCK.fullmatch, names))
        return is_timed or bool(names & {"now", "today", "utcnow"})

    @cached_property
    def constants(self) -> list[object]:
        """Return the numbers and texts that it works with, and not those that it only says."""
        only_said: set[ast.AST] = set()
        for node in self.nodes:
            match node:
                case ast.Raise() | ast.JoinedStr() | ast.Expr(ast.Constant()) | ast.arg():
                    only_said |= {
                        inner for inner in ast.walk(node) if type(getattr(inner, "value", 0)) is str
                    }
                case ast.Call(ast.Name("print" | "input" | "open"), arguments):
                    only_said |= set(arguments)
                case ast.Call(ast.Attribute(attr="write" | "writerow" | "write_text"), arguments):
                    only_said |= {
                        inner
                        for inner in nodes_in(arguments)
                        if type(getattr(inner, "value", 0)) is str
                    }
                case ast.Assert(msg=ast.expr() as text) | ast.Return(ast.Constant() as text):
                    only_said.add(text)
        found = [
            node.value
            for node in self.nodes
            if isinstance(node, ast.Constant) and node not in only_said
        ]
        for node in self.nodes:
            match node:
                case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                    found.append(-number)
        return list(dict.fromkeys(value for value in found if type(value) in (int, float, str)))


class Task(NamedTuple):
    source: Sources
    material: Material
    units: Sequence[Unit]
