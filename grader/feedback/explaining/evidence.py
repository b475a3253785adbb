"""Gather what failing calls show about the edits that are worth trying."""

import ast
from collections.abc import Mapping, Sequence

from grader.assignment.compare.call import Call
from grader.core.editing.statements import Evidence
from grader.core.editing.tokens import Vocabulary
from grader.core.syntax import parse
from grader.core.values import is_object, same, show


def evidence(function: str, calls: Sequence[Call], constants: Mapping[str, object]) -> Evidence:
    variables: dict[str, dict[str, type | None]] = {}
    for step in (step for call in calls for step in call.seen.trace.steps):
        types = {
            name: None if value is None else type(value) for name, value in step.variables.items()
        }
        variables.setdefault(step.function, {}).update(types)
    expected = {show(result): result for call in calls for result in call.expected_results}
    objects = [value for call in calls for value in call.case if is_object(value)]
    words = Vocabulary(
        variables={},
        constants=constants,
        fields=sorted({field for instance in objects for field in vars(instance)}),
        literals=[result for result in expected.values() if type(result) in (bool, int, str)][:4],
        raised={frame.line for call in calls if call.seen.stop for frame in call.seen.stop.frames},
    )
    guards = {
        (position, show(call.expected_results[0]))
        for call in calls
        for position, value in enumerate(call.case)
        if call.expected_results and not is_object(value) and not value
    }
    writes = {
        (position, field, repr(value))
        for call in calls
        for position, after in (call.expected_after or {}).items()
        if is_object(after) and is_object(call.left(position))
        for field, value in vars(after).items()
        if type(value) in (bool, int) and not same(value, vars(call.left(position)).get(field))
    }
    return Evidence(
        lines={frame.line for call in calls for frame in call.seen.trace.lines},
        variables=variables,
        words=words,
        function=function,
        parameters=calls[0].parameters,
        answers=[node for text in list(expected)[:3] if len(text) < 8 for node in _literal(text)],
        guards=[(at, node) for at, text in sorted(guards) for node in _literal(text)],
        writes=[(at, field, node) for at, field, text in sorted(writes) for node in _literal(text)],
    )


def _literal(text: str) -> list[ast.expr]:
    """Return the text as an expression with no place of its own, if it is one."""
    tree = parse(text)
    found = (
        [statement.value for statement in tree.body if isinstance(statement, ast.Expr)]
        if tree
        else []
    )
    for node in (inner for value in found for inner in ast.walk(value)):
        vars(node).pop("lineno", None)
    return found
