"""Refuse an assignment of plan format 1 in which an author's module stands in for a student's."""

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.assignment.course_tests import TestsCopy
from grader.assignment.settings import Settings
from grader.core.errors import InputError
from grader.core.imports import files_reached
from grader.core.syntax import parse
from grader.core.uses import DEFINITIONS

_FOR_TESTING = {"pytest", "unittest", "check50", "subprocess", "runpy", "importlib"}


def refuse_stand_ins(folder: Path, settings: Settings, copy: TestsCopy) -> None:
    """Refuse stand-ins. Format 1 took every module but the solution's neighbours for the tests'."""
    if copy.plan.lent is not None:
        return
    modules = {
        name: tree
        for name, data in copy.project.items()
        if name.endswith(".py") and name not in copy.plan.test_files
        if (tree := parse(data)) and len(tree.body) > bool(ast.get_docstring(tree))
    }
    found = [*_imported(settings, copy), *_tested_alone(settings, copy, modules)] if modules else []
    if names := sorted(modules.keys() & found):
        raise InputError(
            f"in {folder}, the author's {', '.join(names)} would stand in for each student's own,"
            " and may have been published. Its author must make it again, in the folder where the"
            f" tests run:\n  grade new {folder} --update --from YOUR_SOLUTION --from {names[0]}\n"
            "Name it with --given instead if students get it, or with --hidden if only the tests"
            " use it."
        )


def _imported(settings: Settings, copy: TestsCopy) -> list[str]:
    """Return the project's files that the solution imports, where that is at hand."""
    own = {
        posixpath.normpath(f"{copy.plan.place}/{name}"): path.read_bytes()
        for name in (*settings.modules, settings.file)
        if (path := copy.folder / name).is_file()
    }
    return files_reached(own, (copy.project | own).get)


def _tested_alone(
    settings: Settings, copy: TestsCopy, modules: Mapping[str, ast.Module]
) -> Iterator[str]:
    """Yield each module that some test uses without anything of the student's."""
    stems = {name.removesuffix(".py") for name in (*settings.modules, settings.file)}
    students = {*copy.plan.names, *stems}
    trees = (parse(copy.project[name]) for name in copy.plan.test_files if name.endswith(".py"))
    tests = [
        _words(node)
        for tree in filter(None, trees)
        for node in ast.walk(tree)
        if isinstance(node, DEFINITIONS) and node.name.startswith("test")
    ]
    for name, tree in modules.items():
        defined = {node.name for node in tree.body if isinstance(node, DEFINITIONS)}
        is_a_helper = not _words(tree).isdisjoint(_FOR_TESTING | stems)
        if not is_a_helper and any(words & defined and not words & students for words in tests):
            yield name


def _words(node: ast.AST) -> set[str]:
    return set(re.findall(r"\w+", ast.unparse(node)))
