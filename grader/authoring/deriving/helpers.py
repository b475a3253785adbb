"""Find the calls that one Part's cases make to another Part's function.

Each becomes a case of that Part too, so that grading can tell whose bug a failure is.
"""

import ast
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from grader.authoring.deriving.drafts import Draft
from grader.authoring.deriving.inputs.strategy import started
from grader.authoring.deriving.oracle import Oracle
from grader.authoring.deriving.task import Unit
from grader.authoring.deriving.variants import rewritten
from grader.core.cases.case import Given
from grader.core.sources import Sources
from grader.core.values import Do, Foreign, inside, unpack

_MOST_FOR_A_CASE = 12


class _Noting(ast.NodeTransformer):
    def __init__(self, names: Collection[str]) -> None:
        self._names = names

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if node.name in self._names:
            parameters = ", ".join(arg.arg for arg in (*node.args.posonlyargs, *node.args.args))
            (note,) = ast.parse(f"__note__([{node.name!r}, {parameters}])").body
            for inner in ast.walk(note):
                ast.copy_location(inner, node)
            node.body.insert(0, note)
        return node


def inner_calls(
    source: Sources, oracle: Oracle, cases: Sequence[Draft], helpers: Sequence[Unit]
) -> Iterator[list[tuple[Unit, Draft]]]:
    """For each case, yield the first calls that the solution makes to these functions."""
    by_name = {helper.name: helper for helper in helpers}
    version = rewritten(source, _Noting(by_name), "")
    for case, notes in zip(cases, oracle.notes(version, cases), strict=True):
        calls: list[Any] = [unpack(note, {}) for note in notes[:_MOST_FOR_A_CASE]]
        found = []
        for name, *args in filter(_is_plain, calls):
            named = {*map(str, args), *by_name[name].texts}
            files = {file: text for file, text in case.files.items() if file in named}
            call = Given(*args).but(
                files=files, now=case.now if by_name[name].reads_the_clock else None
            )
            found.append((by_name[name], started(by_name[name], call)))
        yield found


def _is_plain(call: Any) -> bool:
    return not any(isinstance(value, Do | Foreign) for value in inside(call))
