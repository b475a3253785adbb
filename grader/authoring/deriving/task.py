"""The task that a solution sets: its units, their samples, and what is required or free."""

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
    """What the author gave beside the solution's text.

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
        """Those that students may have to write. Of two with one name, the first file's counts."""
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
    """What a student's code must share with the solution, and what is free.

    Without `tests`, all that the solution shows is required, less what its docstring frees.
    """

    tests: Recording | None = None
    promises: Sequence[Promise] = ()
    any_order: bool = False
    unchanged: bool = False

    def frees(self, name: str, variant: str) -> bool:
        """Whether the tests pass on this variant of the function or method."""
        return bool(self.tests and variant in self.tests.free.get(name, ()))

    def forbids(self, names: Collection[str], variant: str) -> bool:
        """Whether this variant of one of these functions or methods is wrong."""
        tests = self.tests
        return not tests or any(variant in tests.insisted.get(name, ()) for name in names)


@dataclass(frozen=True, eq=False)
class Unit:
    """What becomes one Part: a function, a class or the whole program.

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
        """Why type hints cannot give its values."""
        return next(filter(None, (it.lack for it in (self.signature, *self.methods))), "")

    @cached_property
    def yields(self) -> bool:
        """Whether it is a function that gives its items one by one."""
        own = [it for it in self.code if isinstance(it, ast.FunctionDef) and it.name == self.name]
        lazy = any(isinstance(it, ast.Yield | ast.YieldFrom) for it in nodes_in(own))
        returned = [it.value for it in nodes_in(own) if isinstance(it, ast.Return)]
        return lazy or any(isinstance(it, ast.GeneratorExp) for it in returned)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(nodes_in(self.code))

    @cached_property
    def words(self) -> set[str]:
        return words_in(self.code)

    @cached_property
    def texts(self) -> list[str]:
        """The strings that its code spells out."""
        return [text for text in texts_in(self.code) if text not in self.docstrings]

    @property
    def has_floats(self) -> bool:
        written = any(isinstance(it, ast.Div | ast.Pow) for it in self.nodes)
        constant = any(type(it) is float for it in self.constants)
        return written or constant or bool(self.words & {"float", "math", "statistics"})

    @property
    def has_sets(self) -> bool:
        written = any(isinstance(it, ast.Set | ast.SetComp) for it in self.nodes)
        return written or bool(self.words & {"set", "frozenset", "keys"})

    @cached_property
    def called(self) -> set[str]:
        return {ast.unparse(it.func) for it in self.nodes if isinstance(it, ast.Call)}

    @property
    def asks(self) -> bool:
        return "stdin" in self.words or "input" in self.called

    @property
    def reads_argv(self) -> bool:
        return bool(self.words & {"argv", "parse_args"})

    @property
    def may_draw(self) -> bool:
        called = {it.rpartition(".")[2] for it in self.called}
        return bool(self.words & {"random", "secrets", "uuid"} or called & set(_DRAWING.split()))

    @cached_property
    def reads_the_clock(self) -> bool:
        names = {it.rpartition(".")[2] for it in self.called}
        froms = (it for it in self.nodes if isinstance(it, ast.ImportFrom))
        names |= {alias.name for it in froms for alias in it.names}
        is_timed = "time" in modules_in(self.code) and any(map(_CLOCK.fullmatch, names))
        return is_timed or bool(names & {"now", "today", "utcnow"})

    @cached_property
    def constants(self) -> list[object]:
        """The numbers and texts that it works with, and not those that it only says."""
        said: set[ast.AST] = set()
        for node in self.nodes:
            match node:
                case ast.Raise() | ast.JoinedStr() | ast.Expr(ast.Constant()) | ast.arg():
                    said |= {it for it in ast.walk(node) if type(getattr(it, "value", 0)) is str}
                case ast.Call(ast.Name("print" | "input" | "open"), arguments):
                    said |= set(arguments)
                case ast.Call(ast.Attribute(attr="write" | "writerow" | "write_text"), arguments):
                    said |= {
                        it for it in nodes_in(arguments) if type(getattr(it, "value", 0)) is str
                    }
                case ast.Assert(msg=ast.expr() as text) | ast.Return(ast.Constant() as text):
                    said.add(text)
        found = [it.value for it in self.nodes if isinstance(it, ast.Constant) and it not in said]
        for node in self.nodes:
            match node:
                case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                    found.append(-number)
        return list(dict.fromkeys(it for it in found if type(it) in (int, float, str)))


class Task(NamedTuple):
    source: Sources
    material: Material
    units: Sequence[Unit]
