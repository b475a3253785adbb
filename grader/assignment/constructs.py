"""Find the constructs that a Part forbids or requires, in the student's syntax tree."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from grader.core.sources import Sources
from grader.core.uses import (
    DEFINITIONS,
    bound_by,
    globals_read,
    is_main_block,
    modules_in,
    needed,
    nodes_in,
)
from grader.sandbox.runner.interface import Setup

_BUILT_IN_METHODS = {name for cls in (list, dict, set, str) for name in dir(cls)}
_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.Tuple, ast.ListComp, ast.DictComp, ast.SetComp)
_MAKERS = {"list", "dict", "set", "tuple", "str", "sorted", "deque", "defaultdict", "Counter"}
_THROUGH_A_BUILT_IN = {"len", "str", "repr", "iter", "next", "bool", "abs"}
_THROUGH_AN_OPERATOR = {ast.Eq: "__eq__", ast.Lt: "__lt__", ast.Add: "__add__"}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_KINDS: dict[str, tuple[type[ast.AST], ...]] = {
    "for": (ast.For,),
    "while": (ast.While,),
    "loop": (ast.For, ast.While, *_COMPREHENSIONS),
    "comprehension": _COMPREHENSIONS,
    "lambda": (ast.Lambda,),
    "global": (ast.Global,),
    "try": (ast.Try,),
    "break": (ast.Break,),
    "slice": (ast.Slice,),
}


class Construct(NamedTuple):
    """Something that the `functions` must use, or must not.

    `words` are those of `_KINDS`, "import", "recursion", "test_code", or any other name.
    """

    words: Sequence[str]
    required: bool
    functions: Sequence[str]

    def offence(
        self, body: Sequence[ast.stmt], setup: Setup, sources: Sources
    ) -> tuple[int, str] | None:
        """Return the line and a sentence, if the functions or their helpers offend.

        `body` is that of the `sources`, or an edit of it.
        """
        allowed = [*setup.own_modules, *(re.split("[/.]", file)[0] for file in sources.files)]
        own = needed(body, self.functions, setup.home_of(self.functions[0]))
        uses = sorted(
            (line, word) for word in self.words for line in self._lines(word, body, own, allowed)
        )
        if self.required and not uses:
            start, words = own[0].lineno if own else 1, " or ".join(self.words)
            return start, f"The code from line {sources.numbered(start)} on does not use {words}."
        # A notebook is the place to try things out.
        uses = [use for use in uses if use[1] != "test_code" or not sources.spot(use[0]).cell]
        if not uses or self.required:
            return None
        line, word = uses[0]
        what = f"uses {word}, which is not allowed here."
        if word == "test_code":
            what = 'runs when the file is imported. Put it under `if __name__ == "__main__":`.'
        return line, f"Line {sources.numbered(line)} {what}"

    def _lines(
        self, word: str, body: Sequence[ast.stmt], own: list[ast.stmt], allowed: Collection[str]
    ) -> Iterator[int]:
        if word == "import":
            imports = (
                node for node in nodes_in(body) if isinstance(node, ast.Import | ast.ImportFrom)
            )
            free = {*allowed, "typing", "__future__"}
            return (node.lineno for node in imports if modules_in([node]) - free)
        if word == "test_code":
            return loose_lines(body)
        if word == "recursion":  # the student has the benefit of any doubt
            return _recursive_lines(own, certain=not self.required)
        if word in _KINDS:
            found = (node for node in nodes_in(own) if isinstance(node, _KINDS[word]))
            return (getattr(node, "lineno", 1) for node in found)
        return _named(word, body, own)


def loose_lines(body: Sequence[ast.stmt]) -> Iterator[int]:
    """Yield the lines outside the definitions and main block that print, ask or try things out."""
    own = {node.name for node in body if isinstance(node, DEFINITIONS)}
    used = needed(body, own)
    for statement in body:
        is_loose = not (statement in used or is_main_block(statement))
        if is_loose and globals_read(statement) & {"print", "input", *own}:
            yield statement.lineno


def _named(word: str, body: Sequence[ast.stmt], own: list[ast.stmt]) -> Iterator[int]:
    """Yield the lines that use a name, unless it is the student's variable, function or method."""
    imports = (ast.Import, ast.ImportFrom)
    defined = any(
        word in bound_by(node) for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)
    )
    methods = {
        getattr(member, "name", "")
        for node in nodes_in(body)
        if isinstance(node, ast.ClassDef)
        for member in node.body
    }
    for statement in own:
        nodes = list(ast.walk(statement))
        local = any(
            word in (getattr(node, "arg", None), getattr(node, "name", None))
            if isinstance(node, ast.arg | ast.FunctionDef)
            else isinstance(node, ast.Name) and node.id == word and isinstance(node.ctx, ast.Store)
            for node in nodes
        )
        for node in nodes:
            match node:
                case ast.Name(name, ast.Load()) if name == word and not (defined or local):
                    yield node.lineno
                case ast.Attribute(_, name, ast.Load()) if name == word and word not in methods:
                    yield node.lineno
                case _ if isinstance(node, imports):
                    named = {getattr(node, "module", None), *(alias.name for alias in node.names)}
                    if word in named:
                        yield node.lineno


class _Use(NamedTuple):
    """A function as "name", or a method as ".name". Unless `certain`, it may be a list's method."""

    target: str
    line: int
    certain: bool = True


def _recursive_lines(code: Sequence[ast.stmt], certain: bool) -> Iterator[int]:
    """Yield the line of each call that can lead back to its own function.

    Without types, `self.left.insert(x)` may be a tree's or a list's. `certain` leaves it out.
    """
    finder = _UseFinder(code)
    uses: dict[str, list[_Use]] = {}
    for name, function in finder.functions:
        found = (use for node in ast.walk(function) for use in finder.uses(node))
        own = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        uses.setdefault(name, []).extend(
            use for use in found if use.target not in own and (use.certain or not certain)
        )
    for name, made in uses.items():
        yield from (use.line for use in made if name in _reached(use.target, uses))


def _reached(start: str, uses: dict[str, list[_Use]]) -> set[str]:
    reached, pending = set(), [start]
    while pending:
        if (current := pending.pop()) not in reached:
            reached.add(current)
            pending += [use.target for use in uses.get(current, ())]
    return reached


class _UseFinder:
    def __init__(self, code: Sequence[ast.stmt]) -> None:
        nodes = list(nodes_in(code))
        classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
        methods = {
            node for cls in classes for node in cls.body if isinstance(node, ast.FunctionDef)
        }
        self._classes = {cls.name for cls in classes}
        self._properties = {
            method.name
            for method in methods
            if "property" in map(ast.unparse, method.decorator_list)
        }
        self._called = {node.func for node in nodes if isinstance(node, ast.Call)}
        self._passed = {arg for node in nodes if isinstance(node, ast.Call) for arg in node.args}
        self._variables = {
            node.id
            for node in nodes
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
        self.functions: list[tuple[str, ast.FunctionDef | ast.Lambda]] = []
        # By the last word of their expression: what holds an object of the student's, or cannot.
        self._links = {"self", "cls", *self._classes}
        self._others = {"super"}
        for node in nodes:
            self._learn(node)
            if isinstance(node, ast.FunctionDef):
                self.functions.append((f".{node.name}" if node in methods else node.name, node))

    def _learn(self, node: ast.AST) -> None:
        match node:
            case ast.Import():
                self._others |= bound_by(node)
            case ast.Compare(left, _, [ast.Constant(None)]):
                self._links.add(_last_word(left))
            case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, ast.expr() as value):
                maker = _last_word(value) if isinstance(value, ast.Call) else ""
                if isinstance(value, ast.Lambda):
                    self.functions.append((_last_word(target), value))
                elif maker in self._classes or getattr(value, "value", 0) is None:
                    self._links.add(_last_word(target))
                elif maker in _MAKERS or isinstance(value, (*_CONTAINERS, ast.Constant)):
                    self._others.add(_last_word(target))

    def uses(self, node: ast.AST) -> Iterator[_Use]:
        match node:
            case ast.Name(name) if node in self._called:
                yield _Use(name, node.lineno)
                if name in self._classes:
                    yield _Use(".__init__", node.lineno)
            case ast.Name(name) if node in self._passed and name not in self._variables:
                yield _Use(name, node.lineno)
            case ast.Attribute(owner, name, ast.Load()):
                if node in self._called or name in self._properties:
                    yield from self._method(owner, name)
            case ast.Call(ast.Name(name), [owner]) if name in _THROUGH_A_BUILT_IN:
                yield from self._special(owner, f"__{name}__")
            case ast.FormattedValue(owner):
                yield from (*self._special(owner, "__str__"), *self._special(owner, "__repr__"))
            case ast.Compare(_, [ast.In() | ast.NotIn()], [owner]):
                yield from self._special(owner, "__contains__")
            case ast.Subscript(owner):
                yield from self._special(owner, "__getitem__")
            case ast.YieldFrom(owner) | ast.For(iter=owner) | ast.comprehension(iter=owner):
                yield from self._special(owner, "__iter__")
            case ast.Compare(owner, [sign]) | ast.BinOp(owner, sign):
                yield from self._special(owner, _THROUGH_AN_OPERATOR.get(type(sign), ""))

    def _method(self, owner: ast.expr, name: str) -> Iterator[_Use]:
        word = _last_word(owner)
        if word in self._links:
            yield _Use(f".{name}", owner.lineno)
        elif word not in self._others and not isinstance(owner, (*_CONTAINERS, ast.Constant)):
            yield _Use(f".{name}", owner.lineno, certain=name not in _BUILT_IN_METHODS)

    def _special(self, owner: ast.expr, name: str) -> Iterator[_Use]:
        if _last_word(owner) in self._links:
            yield _Use(f".{name}", owner.lineno)


def _last_word(node: ast.expr) -> str:
    match node:
        case ast.Name(word) | ast.Attribute(attr=word):
            return word
        case ast.Call(function):
            return _last_word(function)
    return ""
