"""What went wrong in a call, as one list. Reports, groups and witnesses all read this."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from grader.assignment.compare.call import Call
from grader.core.values import same

Kind = Literal[
    "stop",  # it did not return; `actual` is the Stop
    "odds",  # `actual` is an OddsDifference
    "status",  # whether it should end with an error status, and the status that it had
    "result",  # the expected values, of which any one is right, and the actual one
    "argument",  # how the argument `name` should have been left, and how it was
    "unread",  # how many lines there were to read, and how many it read
    "screen",  # `actual` is a Mismatch
    "words",  # `actual` is a Mismatch, at a line that is right in other words or is missing
    "file",  # `actual` is a Mismatch in the file `name`, or None if that is absent or not removed
]


class Difference(NamedTuple):
    """One wrong thing. `at` is the index of a later call's result, or an argument's position."""

    kind: Kind
    expected: Any = None
    actual: Any = None
    name: str = ""
    at: int = 0


def differences(call: Call) -> list[Difference]:
    """List what went wrong, the most telling first. After a stop, nothing else is looked at."""
    if call.other_words:
        return [Difference("words", actual=call.other_words)]
    if call.crash:
        return [Difference("stop", actual=call.crash)]
    if call.wrong_odds:
        return [Difference("odds", actual=call.wrong_odds)]
    return list(_of_a_finished_call(call))


def _of_a_finished_call(call: Call) -> Iterator[Difference]:
    if call.wrong_status:
        yield Difference("status", call.expected_failure, call.status)
    if call.unmet or call.wrong_result:
        yield from _results(call)
    for at in call.wrong_arguments:
        yield Difference("argument", call.wanted(at), call.left(at), call.parameters[at], at)
    if call.expected_dialogue and call.unread and not call.is_about_some_lines:
        yield Difference("unread", len(call.lines_to_read), len(call.case.lines) - call.unread)
    if mismatch := call.wrong_dialogue:
        yield Difference("screen", actual=mismatch)
    for name, mismatch in call.wrong_files.items():
        yield Difference("file", actual=mismatch, name=name)


def _results(call: Call) -> list[Difference]:
    """Return a difference for each later call that went wrong, or else for the call itself."""
    wanted, result, count = call.expected_results, call.seen.value, len(call.case.then)
    whole = [Difference("result", wanted, result, at=count)]
    if not (
        count
        and wanted
        and all(type(value) is list and len(value) == count for value in (*wanted, result))
    ):
        return whole
    steps = [
        Difference("result", tuple(option[at] for option in wanted), result[at], at=at)
        for at in range(count)
        if not same(wanted[0][at], result[at])
    ]
    return steps or whole
