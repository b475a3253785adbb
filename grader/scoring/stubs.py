"""Recognise a stub: it always gives the same answer, or always raises, and changes nothing."""

import ast
from collections.abc import Collection, Mapping, Sequence

from grader.assignment.compare.call import Call
from grader.assignment.part import Check
from grader.core.cases.case import Given
from grader.core.uses import nodes_in
from grader.core.values import Raised, same
from grader.scoring.verdicts import Verdict

_NON_ANSWERS: tuple[object, ...] = (None, False, 0, 0.0, "", [], (), {})


def stub_call(verdicts: Mapping[Check, Verdict]) -> Call | None:
    """Return one of the Part's calls, if they show a stub and one of them is wrong."""
    if not any(verdict.flaw and not check.construct for check, verdict in verdicts.items()):
        return None
    if any(check.is_series and not verdict.flaw for check, verdict in verdicts.items()):
        return None
    first: Call | None = None
    answers: dict[str, object] = {}
    for verdict in verdicts.values():
        for call in verdict.calls:
            first = first or call
            if call.seen.sample and call.seen.sample.outcomes[1:]:
                return None
            changed_a_file = call.seen.files or call.seen.removed
            if call.changed_something or changed_a_file or _printed(call) != _printed(first):
                return None
            for name, answer in _answers(call):
                if not _alike(answers.setdefault(name, answer), answer):
                    return None
    # Where there is just one thing to do, the same answer each time is no sign of a stub.
    cases = [call.case for verdict in verdicts.values() for call in verdict.calls]
    is_one_case = not any(map(_has_input, cases)) and len({case.now for case in cases}) < 2
    if first and is_one_case and _printed(first):
        return None
    # A class with several methods that each have a real answer of their own is no stub.
    real = [answer for answer in answers.values() if not _is_non_answer(answer)]
    return first if all(same(real[0], answer) for answer in real[1:]) else None


def by_rote(verdicts: Mapping[Check, Verdict]) -> Call | None:
    """Return one of the Part's calls, if it is a stub for all input unlike the examples'."""
    examples = [verdict for check, verdict in verdicts.items() if check.kind == "example"]
    known = [call.case for verdict in examples for call in verdict.calls if call.passed]

    def is_new(case: Given) -> bool:
        return not any(any(map(same, case, other)) for other in known)

    others = {
        check: verdict._replace(calls=[call for call in verdict.calls if is_new(call.case)])
        for check, verdict in verdicts.items()
        if check.kind == "rule" and not check.is_about_wording
    }
    fails_on_them = any(not call.passed for verdict in others.values() for call in verdict.calls)
    return stub_call(others) if known and fails_on_them else None


def _has_input(case: Given) -> bool:
    return any((case, any(case.lines), case.then, case.files, case.argv, case.runs))


def has_only_stubs(body: Sequence[ast.stmt], names: Collection[str]) -> bool:
    """Say whether it is a class whose methods are all still as a template has them."""
    classes = [node for node in body if getattr(node, "name", "") in names]
    methods = [node for node in nodes_in(classes) if isinstance(node, ast.FunctionDef)]
    return bool(methods) and all(_does_nothing(line) for method in methods for line in method.body)


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant(None)):
            return True
    return False


def _printed(call: Call) -> str:
    return "".join(turn.printed for turn in call.seen.dialogue)


def _answers(call: Call) -> list[tuple[str, object]]:
    """Return each answer with the name of the later call that gave it. The case's own has none."""
    seen, then = call.seen, call.case.then
    if seen.stop:
        return [("", Raised([seen.stop.error], 0))]
    if then and type(seen.value) is list:
        return [
            ("", None),
            *((do.name, result) for do, result in zip(then, seen.value, strict=False)),
        ]
    return [("", seen.value)]


def _alike(one: object, other: object) -> bool:
    return (type(one) is Raised and type(other) is Raised) or same(one, other)


def _is_non_answer(answer: object) -> bool:
    return type(answer) is Raised or any(same(empty, answer) for empty in _NON_ANSWERS)
