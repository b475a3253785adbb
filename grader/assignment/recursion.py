"""Find the calls that can lead back to the function that makes them."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.core.uses import bound_by, nodes_in

_BUILT_IN_METHODS = {name for cls in (list, dict, set, str) for name in dir(cls)}
_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.Tuple, ast.ListComp, ast.DictComp, ast.SetComp)
_MAKERS = {"list", "dict", "set", "tuple", "str", "sorted", "deque", "defaultdict", "Counter"}
_THROUGH_A_BUILT_IN = {"len", "str", "repr", "iter", "next", "bool", "abs"}
_THROUGH_AN_OPERATOR = {ast.Eq: "__eq__", ast.Lt: "__lt__", ast.Add: "__add__"}


class _Use(NamedTuple):
    """A function as "name", or a method as ".name". Unless `certain`, it may be a list's method."""

    target: str
    line: int
    certain: bool = True


def recursive_lines(code: Sequence[ast.stmt], certain: bool) -> Iterator[int]:
    """Yield the line of each call that can lead back to its own function.

    Without types, `self.left.insert(x)` may be a tree's or a list's. `certain` leaves it out.
    """
    reader = _UseFinder(code)
    uses: dict[str, list[_Use]] = {}
    for name, function in reader.functions:
        found = (use for node in ast.walk(function) for use in reader.uses(node))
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
