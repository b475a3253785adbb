"""Recognise code that fails only because it uses what a later Python added to its library.

Typeshed's stubs say what each version has. No module that a student names is imported here.
"""

import ast
import functools
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from grader.core.record import Problem
from grader.core.sources import Sources
from grader.core.uses import dotted_imports, nodes_in
from grader.sandbox.runner.stops import Stop
from grader.submission.loading.newer_python import NEWEST, can_tell, needs

# ("name", x) is in a module, ("member", class, x) in a class, and ("keyword", function, x) is taken
# by a function or method. ("module",) says that the module is there at all.
Fact = tuple[str, ...]
# Its row, its module, and what it takes for granted.
Use = tuple[int, str, Fact]
# Code that has one of these looks for itself at what its Python offers.
_CAUTIOUS = re.compile(r"version_info|hasattr|except\b.*(Import|ModuleNotFound|Attribute)Error")
_OWNER = re.compile(r"'(?:\w+\.)*(\w+)'")
_MOST_MODULES = 40


def newer_library(
    sources: Sources, code: Sequence[ast.stmt], stops: Iterable[Stop]
) -> Problem | None:
    """Find whether `code`, the statements that failed with `stops`, needs a later library."""
    if not can_tell():
        return None
    is_cautious = _CAUTIOUS.search("\n".join(sources.lines))
    uses = [] if is_cautious else list(_uses_in(sources, code))
    for stop in dict.fromkeys(stops):
        if stop.frames:
            uses += _uses_shown_by(stop, sources)
    ours, modules = sys.version_info.minor, list(dict.fromkeys(use[1] for use in uses))
    for row, module, fact in sorted(uses):
        if module not in modules[:_MOST_MODULES] or _is_here(module, fact):
            continue
        if fact not in _facts(module, ours) and fact in _facts(module, NEWEST):
            minor = next(
                later for later in range(ours + 1, NEWEST + 1) if fact in _facts(module, later)
            )
            return needs(minor, sources, row, None)
    return None


def _uses_in(sources: Sources, code: Sequence[ast.stmt]) -> Iterator[Use]:
    """Yield what the code takes from modules. It may hide the failure in a `try`."""
    own = {file.removesuffix(".py") for file in sources.files}
    modules = {
        alias.asname or alias.name: alias.name
        for node in nodes_in(sources.body)
        if isinstance(node, ast.Import)
        for alias in node.names
    }
    modules |= {name: name for name in (dotted.partition(".")[0] for dotted in modules.values())}
    for node in nodes_in(code):
        match node:
            case ast.Import(names):
                yield from (
                    (node.lineno, alias.name, ("module",))
                    for alias in names
                    if alias.name not in own
                )
            case ast.ImportFrom(str(module), names, 0) if module not in own:
                yield from ((node.lineno, module, ("name", alias.name)) for alias in names)
            case ast.Attribute(ast.Name(owner), name, ast.Load()) if owner in modules:
                yield node.lineno, modules[owner], ("name", name)
            case ast.Attribute(ast.Attribute(ast.Name(owner), inner), name) if owner in modules:
                yield node.lineno, f"{modules[owner]}.{inner}", ("name", name)


def _uses_shown_by(stop: Stop, sources: Sources) -> Iterator[Use]:
    row = stop.frames[-1].line
    names = dotted_imports(sources.body)
    modules = dict.fromkeys(["builtins", *names, *(name.partition(".")[0] for name in names)])
    here = [node for node in nodes_in(sources.body) if getattr(node, "lineno", 0) == row]
    if stop.error in ("AttributeError", "ImportError", "ModuleNotFoundError"):
        statements = [node for node in here if isinstance(node, ast.stmt)]
        yield from (use for use in _uses_in(sources, statements) if use[0] == row)
    if stop.error == "AttributeError" and (owner := _OWNER.search(stop.detail)):
        yield from ((row, module, ("member", owner[1], stop.missing)) for module in modules)
    if stop.error == "NameError":
        starred = (
            node for node in sources.body if isinstance(node, ast.ImportFrom) and node.module
        )
        yield from (
            (row, node.module, ("name", stop.missing))
            for node in starred
            if node.names[0].name == "*" and node.module
        )
    if stop.error == "TypeError" and "keyword" in stop.detail:
        for call in (node for node in here if isinstance(node, ast.Call)):
            function = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
            for keyword in (given.arg for given in call.keywords if given.arg):
                yield from ((row, module, ("keyword", function, keyword)) for module in modules)


def _is_here(module: str, fact: Fact) -> bool:
    """Answer quickly, to spare most files the stubs. False only means that they must be read."""
    found = sys.modules.get(module)
    if fact[0] == "module":
        return module in sys.stdlib_module_names or found is not None
    return fact[0] == "name" and (fact[1] == "*" or hasattr(found, fact[1]))


@functools.lru_cache(maxsize=256)
def _facts(module: str, minor: int) -> frozenset[Fact]:
    import typeshed_client

    context = typeshed_client.get_search_context(
        version=(3, minor), platform="linux", search_path=[]
    )
    try:
        names = typeshed_client.get_stub_names(module, search_context=context)
    except (OSError, ValueError):  # no module can have such a name
        return frozenset()
    if names is None:
        return frozenset()
    facts: set[Fact] = {("module",)}
    for name, entry in names.items():
        if entry.is_exported:
            facts |= {("name", name), *_keywords(name, entry)}
        for member, inner in _members(entry, names).items():
            called = name if member in ("__new__", "__init__") else member
            facts |= {("member", name, member), *_keywords(called, inner)}
    return frozenset(facts)


def _members(entry: Any, names: dict[str, Any]) -> dict[str, Any]:
    """Return a class's members, with those that it has from its parents in the same module."""
    members: dict[str, Any] = {}
    for base in getattr(entry.ast, "bases", ()):
        if isinstance(base, ast.Name) and names.get(base.id, entry) is not entry:
            members |= _members(names[base.id], names)
    return members | (entry.child_nodes or {})


def _keywords(name: str, entry: Any) -> Iterator[Fact]:
    for function in getattr(entry.ast, "definitions", [entry.ast]):
        if isinstance(function, ast.FunctionDef):
            for parameter in (*function.args.args, *function.args.kwonlyargs):
                yield "keyword", name, parameter.arg
