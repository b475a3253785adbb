"""What the solution made of a case, and the claims that hold a student to it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from grader.authoring.call import Call
from grader.authoring.comparing import ANY, about
from grader.authoring.console import Strictness
from grader.runner.interface import Turn
from grader.runner.packing import Given


class Answer(NamedTuple):
    """`results` has the result, or one for each method call, by its index where it is graded."""

    results: Mapping[int, Any]
    error: str
    after: Mapping[int, Any]
    dialogue: Sequence[Turn] | None
    files: Mapping[str, str]


def claim(call: Call, unchanged: bool, strictness: Strictness, tolerance: float) -> None:
    case = call.args
    assert isinstance(case, Given)
    answer: Answer = case.answer
    results = [about(answer.results.get(at, ANY), tolerance) for at in range(len(case.then) or 1)]
    if answer.error:
        call.raises(answer.error)
    elif case.then or answer.results:
        call.returns(results if case.then else results[0])
    free = {} if unchanged else dict.fromkeys(call.parameters, ANY)
    call.leaves(
        **free | {call.parameters[at]: about(it, tolerance) for at, it in answer.after.items()}
    )
    if answer.dialogue is not None:
        # With method calls there is a turn for each, so the first few can stand alone.
        asks = any(turn.prompt is not None for turn in answer.dialogue)
        turns = answer.dialogue if asks or not case.then else answer.dialogue[: len(case.then) + 1]
        call.prints(turns, strictness=strictness)
    if answer.files or case.files:
        call.writes(answer.files, strictness=strictness)
