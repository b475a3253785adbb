"""Turn what a test hands to the solution into a value for a case, in the tests' process."""

import ast
import enum
import inspect
import itertools
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

from grader.core.values import Code, Foreign, Var, pack, show, with_tables

_MOST_ITEMS = 1000
_CONTAINERS = (list, tuple, set, frozenset)


class StandIns:
    def __init__(self) -> None:
        # By id. Holding each object keeps its id its own.
        self.known: dict[int, tuple[Any, Var]] = {}
        self.classes: set[type] = set()
        self.functions: set[Callable[..., Any]] = set()

    def remember(self, value: Any) -> Var:
        if id(value) not in self.known:
            own = type(value).__name__ if type(value) in self.classes else ""
            self.known[id(value)] = value, Var(f"v{len(self.known)}", own)
        return self.known[id(value)][1]

    def of(self, value: Any, depth: int = 12) -> Any:
        cls = type(value)
        if cls in self.classes:
            return self.known[id(value)][1] if id(value) in self.known else Foreign(cls.__name__)
        if not depth:
            return Foreign("")
        if cls in _CONTAINERS:
            return cls(self.of(item, depth - 1) for item in value)
        if isinstance(value, dict):
            return {
                self.of(key, depth - 1): self.of(item, depth - 1) for key, item in value.items()
            }
        if isinstance(value, enum.Enum):
            return Code(f"{cls.__name__}.{value.name}")
        if isinstance(value, Replayed):
            return Code(f"iter({show(value.items)})")
        if callable(value):
            return self._function(value)
        return with_tables(value)  # as it is now, before the call can change it

    def _function(self, function: Any) -> Any:
        name = getattr(function, "__qualname__", "")
        if isinstance(function, type | FunctionType) and function in self.functions | self.classes:
            return Code(name)
        if type(function) is FunctionType:
            text = _as_lambda(function)
            return Code(text) if text else Foreign("function")
        module = getattr(function, "__module__", None) or "builtins"
        if name and module == "builtins" and _is_unbound(function):
            return Code(name)
        if name and module.lstrip("_") in ("operator", "math"):
            return Code(f"__import__({module.lstrip('_')!r}).{name}")
        return Foreign("function")


class Replayed(Iterator[Any]):
    """An iterator whose items are read ahead, so that they can be written down."""

    def __init__(self, source: Iterator[Any]) -> None:
        self.items = list(itertools.islice(source, _MOST_ITEMS))
        self._left = itertools.chain(self.items, source)

    def __next__(self) -> Any:
        return next(self._left)


def _is_unbound(function: Any) -> bool:
    return getattr(function, "__self__", None) in (None, sys.modules["builtins"])


def _as_lambda(function: FunctionType) -> str:
    """Return the function as a lambda, if it is one expression of built-ins and plain values."""
    code = function.__code__
    try:
        lines, _ = inspect.findsource(function)
        tree = ast.parse("".join(lines))
        outer = inspect.getclosurevars(function)
    except (OSError, SyntaxError, TypeError, ValueError):
        return ""
    candidates = [
        found for node in ast.walk(tree) if (found := _lambda_at(node, code.co_firstlineno))
    ]
    # Several lambdas may share a line.
    positions = {column for _, _, column, _ in code.co_positions()}
    fitting = [node for node in candidates if node.body.col_offset in positions] or candidates
    bound = {**outer.globals, **outer.nonlocals}
    if not fitting or '"foreign"' in pack(bound) or not _same_parameters(fitting[0], code):
        return ""
    text = ast.unparse(fitting[0])
    if bound:
        text = f"(lambda {', '.join(bound)}: {text})({', '.join(map(show, bound.values()))})"
    return text


def _lambda_at(node: ast.AST, line: int) -> ast.Lambda | None:
    match node:
        case ast.Lambda(lineno=start) if start == line:
            return node
        case ast.FunctionDef(lineno=start, body=[*opening, ast.Return(ast.expr() as value)]):
            if start == line and len(opening) == (0 if ast.get_docstring(node) is None else 1):
                for argument in ast.walk(node.args):
                    if isinstance(argument, ast.arg):
                        argument.annotation = None
                return ast.Lambda(node.args, value)
    return None


def _same_parameters(node: ast.Lambda, code: CodeType) -> bool:
    return (
        tuple(parameter.arg for parameter in node.args.args) == code.co_varnames[: code.co_argcount]
    )
