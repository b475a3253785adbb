"""What the solution made of a case, and the claims that hold a student to it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from grader.authoring.call import Call
from grader.authoring.console import Strictness
from grader.runner.interface import Turn
from grader.values import ANY, about


class Answer(NamedTuple):
    """`results` has the result, or one for each later call, by its index where it is graded.

    With `any_order`, the printed lines may come in any order.
    """

    results: Mapping[int, Any] = {}
    error: str = ""
    after: Mapping[int, Any] = {}
    dialogue: Sequence[Turn] | None = None
    files: Mapping[str, str] = {}
    any_order: bool = False


def claim(call: Call, unchanged: bool, strictness: Strictness, tolerance: float) -> None:
    case = call.case
    answer: Answer = case.answer
    results = [about(answer.results.get(at, ANY), tolerance) for at in range(len(case.then) or 1)]
    if answer.error:
        call.raises(answer.error)
    elif case.then or answer.results:
        call.returns(results if case.then else results[0])
    after = {} if unchanged else dict.fromkeys(call.parameters, ANY)
    after |= {call.parameters[at]: about(it, tolerance) for at, it in answer.after.items()}
    call.leaves(**after)
    if answer.dialogue is not None:
        # With later calls there is a turn for each, so the first few can stand alone.
        asks = any(turn.prompt is not None for turn in answer.dialogue)
        turns = answer.dialogue if asks or not case.then else answer.dialogue[: len(case.then) + 1]
        call.prints(turns, strictness="any_order" if answer.any_order else strictness)
    if answer.files or case.files:
        call.writes(answer.files, strictness=strictness)
