"""What kind of input shows a bug, in words that give away no call and no line of the solution."""

from collections import Counter
from collections.abc import Container, Sequence

from grader.compare.call import Call
from grader.compare.differences import differences
from grader.deriving.checks.kinds import TITLES, kinds_in
from grader.values import Raised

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


def what_shows(
    wrong: Sequence[Call], right: Sequence[Call], is_at_a_limit: bool, functions: Container[str]
) -> str:
    """From the calls on which the faulty solution goes `wrong`, and the Part's other calls.

    `functions` has the names of the solution's functions and methods.
    """
    if not (wrong := [it for it in wrong if differences(it)]):
        return _UNKNOWN
    counts = Counter(kind for call in right for kind in _kinds(call))
    common = sorted(set.intersection(*map(_kinds, wrong)), key=lambda it: (counts[it], it))
    smallest = min(wrong, key=lambda it: len(_steps(it)))
    steps = [it for it in _steps(smallest) if it in functions]
    said = []
    if is_at_a_limit:
        said.append("Try values at and next to each limit of the task.")
    elif len(wrong) > len(right):
        said.append("Most input shows it.")
    elif common and counts[common[0]] < len(right) / 2:
        said.append(f"Try this kind of input: {TITLES[common[0]].lower()}.")
    elif not steps:
        said.append("Try each case that the task tells apart.")
    if steps:
        said.append(f"It shows after {', then '.join(it.strip('_') for it in steps[-3:])}.")
    return " ".join([*said, f"Look at {_where(smallest)}."])


def _steps(call: Call) -> list[str]:
    """The methods and attributes that are used, up to the one that goes wrong."""
    first = differences(call)[0]
    steps = call.case.then[: first.at + 1] if first.kind == "result" else call.case.then
    return [step.name for step in steps]


def _kinds(call: Call) -> set[str]:
    later = (call.case.but(args=step.args) for step in call.case.then)
    return {kind for case in (call.case, *later) for kind in kinds_in(case)}


def _where(call: Call) -> str:
    first = differences(call)[0]
    expected = first.expected if first.kind == "result" else ()
    if call.expected_errors or any(type(it) is Raised for it in expected):
        return "the error that should be raised"
    if (steps := _steps(call)) and steps[-1].startswith("."):
        return f"the attribute {steps[-1][1:]}"
    return _LOOK_AT.get(first.kind, "what is printed")
