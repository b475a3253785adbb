"""Read what a student's file of tests shows without being run. Only this may be told to them."""

import ast
from collections.abc import Collection

from grader.core.syntax import parse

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
        """Return the name of the test's function. The rest of its id was made as it ran."""
        name = test.partition("[")[0].rpartition("::")[2]
        return name if name in self._functions else ""

    def line_of(self, name: str) -> int:
        return self._functions[name][-1].lineno

    def is_steady(self, modules: Collection[str]) -> bool:
        """Say whether they cannot reach the clock or the like. `modules` are the solution's."""
        for node in self._nodes:
            imported = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            imported += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            if any(
                module.partition(".")[0] not in (*_STEADY_MODULES, *modules) for module in imported
            ):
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
