"""A case as the lines of Python, or the command, that a person would write for it."""

import shlex
from collections.abc import Container, Sequence

from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.values import Table, inside, is_object, show
from grader.core.values.kinds.steps import written

_LONGEST_INLINE = 48


def is_inline(value: object) -> bool:
    """Tell whether a value is written inside the call, rather than given a name before it."""
    if type(value) is Table or is_object(value) or any(map(is_object, inside(value))):
        return False
    return len(show(value)) <= _LONGEST_INLINE


def statements(
    function: str, case: Given, parameters: Sequence[str] = (), named: Container[str] = ()
) -> list[str]:
    """Write how the case starts, and each of its later calls.

    An argument that is long, or `named`, stands as its name, if `parameters` gives it one.
    """
    if case.start in Start.PROGRAMS:
        return [f"{function} {shlex.join(case.argv)}".rstrip()]
    if case.start == Start.IMPORT:
        return [show(do) for do in case.then]
    arguments = list(map(show, case))
    for at, (name, value) in enumerate(zip(parameters, case, strict=False)):
        if name in named or not is_inline(value):
            arguments[at] = name
    call = f"{function}({', '.join(arguments)})"
    if not case.then:
        return [call]
    variable = function.lower() if function.lower() != function else "it"
    later = (written(do.name, [variable, *map(show, do.args)]) for do in case.then)
    return [f"{variable} = {call}", *later]


def circumstances(case: Given) -> str:
    """Say what no line of the case shows, with a comma before each fact."""
    phrases = [f"when the clock says {case.now}"] if case.now else []
    if case.argv and case.start not in Start.PROGRAMS:
        phrases.append(f"with the command line {shlex.join(case.argv)}")
    if case.runs:
        phrases.append("many times")
    return "".join(f", {phrase}" for phrase in phrases)
