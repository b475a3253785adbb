"""Say what kind of input shows a bug, in words that give away no call and no solution's line."""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

from grader.assignment.compare.call import Call
from grader.assignment.compare.differences import differences
from grader.authoring.deriving.checks.kinds import TITLES, kinds_in
from grader.core.values import Raised, show

_UNKNOWN = "Try each case that the task tells apart, and look at all that should come of it."
_LOOK_AT = {
    "result": "what is returned",
    "argument": "what becomes of the argument",
    "file": "the file that is written",
    "status": "the exit status",
    "odds": "which results can come up",
    "unread": "how much input is read",
    "stop": "whether it ends without an error",
}
ANY_LIMIT = "Try values at and next to each limit of the task."
_SIDES = {-1: "just below", 0: "exactly at", 1: "just above"}
_RANKS = ("lowest", "second lowest", "third lowest")
_ORDERS: dict[type, Callable[[int, int], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class _Limit(NamedTuple):
    """A comparison of some `subject` with a whole number."""

    subject: str
    order: Callable[[int, int], bool]
    number: int


def _limits(function: ast.AST) -> Iterator[_Limit]:
    for node in ast.walk(function):
        match node:
            case ast.Compare(left, [sign], [ast.Constant(int(number))]) if type(sign) in _ORDERS:
                yield _Limit(ast.unparse(left), _ORDERS[type(sign)], number)


def which_limit(right: ast.AST, faulty: ast.AST) -> str:
    """Say which of a function's limits has moved, and to which side, without its number."""
    limits = list(_limits(right))
    for old, new in zip(limits, _limits(faulty), strict=False):
        near = {side: old.number + side for side in _SIDES}
        sides = [
            side
            for side, value in near.items()
            if old.order(value, old.number) != new.order(value, new.number)
        ]
        numbers = sorted({limit.number for limit in limits if limit.subject == old.subject})
        rank = numbers.index(old.number)
        names = ["highest"] if old.number == numbers[-1] else _RANKS[rank : rank + 1]
        if len(sides) == 1 and names and len({limit.subject for limit in limits}) == 1:
            which = f"{names[0]} limit" if numbers[1:] else "limit"
            return f"Try a value {_SIDES[sides[0]]} the task's {which}."
    return ANY_LIMIT


def what_shows(
    wrong: Sequence[Call], right: Sequence[Call], at_a_limit: str, functions: Container[str]
) -> str:
    """Word a hint from the calls on which the faulty solution goes `wrong`, and the Part's others.

    `functions` has the names of the solution's functions and methods. `at_a_limit` is the advice
    for a bug that shows only there.
    """
    if not (wrong := [call for call in wrong if differences(call)]):
        return _UNKNOWN
    counts = Counter(kind for call in right for kind in _kinds(call))
    common = sorted(set.intersection(*map(_kinds, wrong)), key=lambda kind: (counts[kind], kind))
    smallest = min(wrong, key=lambda call: len(_steps(call)))
    steps = [step for step in _steps(smallest) if step in functions]
    sentences = []
    if at_a_limit:
        sentences.append(at_a_limit)
    elif len(wrong) > len(right):
        sentences.append("Most input shows it.")
    elif common and counts[common[0]] < len(right) / 2:
        sentences.append(f"Try this kind of input: {TITLES[common[0]].lower()}.")
    elif not steps:
        sentences.append("Try each case that the task tells apart.")
    if steps:
        sentences.append(
            f"It shows after {', then '.join(step.strip('_') for step in steps[-3:])}."
        )
    return " ".join([*sentences, f"Look at {_where(smallest)}."])


def _steps(call: Call) -> list[str]:
    """Return the methods and attributes that are used, up to the one that goes wrong."""
    first = differences(call)[0]
    steps = call.case.then[: first.at + 1] if first.kind == "result" else call.case.then
    return [step.name for step in steps]


def _kinds(call: Call) -> set[str]:
    later = (call.case.but(args=step.args) for step in call.case.then)
    return {kind for case in (call.case, *later) for kind in kinds_in(case)}


def _where(call: Call) -> str:
    first = differences(call)[0]
    expected = first.expected if first.kind == "result" else ()
    if call.expected_errors or any(type(value) is Raised for value in expected):
        return "the error that should be raised"
    if (steps := _steps(call)) and steps[-1].startswith("."):
        return f"the attribute {steps[-1][1:]}"
    if expected and _differ_in_order(expected[0], first.actual):
        return "the order of what is returned"
    return _LOOK_AT.get(first.kind, "what is printed")


def _differ_in_order(expected: object, actual: object) -> bool:
    if not (isinstance(expected, list) and isinstance(actual, list)):
        return False
    return sorted(map(show, expected)) == sorted(map(show, actual))
