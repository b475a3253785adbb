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
from grader.core.rewriting import as_statement, hook, rebuilt
from grader.core.sources import Sources
from grader.core.syntax import replaced
from grader.core.values import Do, Foreign, inside, unpack

_MOST_FOR_A_CASE = 12


def _noting(node: Any, names: Collection[str]) -> Any:
    """Make the functions with these names note each call with its arguments."""
    if isinstance(node, ast.FunctionDef) and node.name in names:
        values = [ast.Name(arg.arg, ast.Load()) for arg in node.args.posonlyargs + node.args.args]
        note = hook("note", ast.List([ast.Constant(node.name), *values], ast.Load()))
        return replaced(node, body=[as_statement(note, node), *node.body])
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node
    return rebuilt(node, [_noting(child, names) for child in ast.iter_child_nodes(node)])


def inner_calls(
    source: Sources, oracle: Oracle, cases: Sequence[Draft], helpers: Sequence[Unit]
) -> Iterator[list[tuple[Unit, Draft]]]:
    """For each case, yield the first calls that the solution makes to these functions."""
    by_name = {helper.name: helper for helper in helpers}
    version = rewritten(source, lambda tree: _noting(tree, by_name), "")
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
