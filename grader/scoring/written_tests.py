"""What a student's file of tests shows without being run. Only this may be told to them."""

import ast
import re
from collections.abc import Collection

from grader.syntax import parse

_CLAIMS = re.compile(r"assert.*|raises|warns|fail|check")
# Tests that use only these give the same results each time. Chance is seeded.
_STEADY_MODULES = ("pytest", "unittest", "math", "random", "copy", "io", "typing", "collections")
_UNSTEADY_NAMES = {"id", "hash", "eval", "exec", "open", "getattr", "request", "pytestconfig"}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class WrittenTests:
    def __init__(self, text: str) -> None:
        self._nodes = list(ast.walk(parse(text) or ast.Module([], [])))
        self._functions: dict[str, list[ast.FunctionDef | ast.AsyncFunctionDef]] = {}
        for node in self._nodes:
            if isinstance(node, _FUNCTIONS):
                self._functions.setdefault(node.name, []).append(node)

    def name_of(self, test: str) -> str:
        """Of the function in the file. Whatever else is in a test's id was made as it ran."""
        name = test.partition("[")[0].rpartition("::")[2]
        return name if name in self._functions else ""

    def line_of(self, name: str) -> int:
        return self._functions[name][-1].lineno

    def claims_something(self, test: str) -> bool:
        """Itself, or through the functions and fixtures of the file that it names."""
        pending, seen = [self.name_of(test)], set()
        if not pending[0]:
            return any(map(_is_a_claim, self._nodes))
        while pending:
            seen.add(name := pending.pop())
            for node in (it for function in self._functions[name] for it in ast.walk(function)):
                if _is_a_claim(node):
                    return True
                if (used := _name_in(node)) in self._functions and used not in seen:
                    pending.append(used)
        return False

    def is_steady(self, modules: Collection[str]) -> bool:
        """Whether they have no way to the clock or the like. `modules` are the solution's."""
        for node in self._nodes:
            imported = [it.name for it in node.names] if isinstance(node, ast.Import) else []
            imported += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            if any(it.partition(".")[0] not in (*_STEADY_MODULES, *modules) for it in imported):
                return False
            name = _name_in(node)
            is_special = name.startswith("_") and name not in ("_", "__name__", "__init__")
            if is_special or name in _UNSTEADY_NAMES or name.startswith("tmp"):
                return False
        return True


def _name_in(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.arg(arg=name):
            return name
    return ""


def _is_a_claim(node: ast.AST) -> bool:
    """One that could fail: `assert True` is none."""

    def varies(values: list[ast.expr]) -> bool:
        inner = (it for value in values for it in ast.walk(value))
        return any(isinstance(it, ast.Name) for it in inner)

    match node:
        case ast.Assert(test=ast.Constant(value=value)):
            return not value
        case ast.Assert(test=test):
            return varies([test])
        case ast.Call(func=function, args=arguments) if _CLAIMS.fullmatch(_name_in(function)):
            return not arguments or varies(arguments) or _name_in(function) == "fail"
    return isinstance(node, ast.Raise)
