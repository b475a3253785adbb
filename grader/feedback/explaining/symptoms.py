"""Put each difference between a call and its answer into words."""

import re
from typing import Any

from grader.assignment.compare.call import Call
from grader.assignment.compare.differences import Difference
from grader.assignment.compare.text import Mismatch
from grader.core.printable import printable
from grader.core.values import Raised
from grader.feedback.explaining.contrasts import text_difference
from grader.sandbox.runner.stops import Stop, StopReason


def in_words(call: Call, difference: Difference) -> str:
    """Return the words that complete "The call ..." or "The program ..."."""
    match difference:
        case Difference("stop"):
            typed = len(call.lines_to_read)
            return f"asked for one line too many: it called input() again after the last of {typed}"
        case Difference("odds", actual=odds):
            return str(odds.words)
        case Difference("status", actual=0):
            return "ended with status 0, where it should have ended with an error status"
        case Difference("status", actual=status):
            return f"ended with the error status {status}, where it should have ended normally"
        case Difference("result", expected, actual):
            return _wrong_value(call, expected, actual)
        case Difference("argument", name=name):
            return f"left {name} wrong"
        case Difference("unread", expected, actual):
            return f"asked for too few lines: it read {actual} of the {expected} typed"
        case Difference("screen", actual=mismatch):
            return _wrong_screen(call, mismatch)
        case Difference("words", actual=mismatch):
            wanted = _quoted(mismatch.expected[mismatch.expected_at].text)
            found = mismatch.actual[mismatch.actual_at : mismatch.actual_at + 1]
            if (
                found
                and call.matcher
                and call.matcher.agree(mismatch.expected[mismatch.expected_at].text, found[0].text)
            ):
                return f"said {_quoted(found[0].text)}, where the task asks for the words {wanted}"
            return f"left out the line {wanted}"
    name = difference.name
    if difference.actual:
        return f"left the wrong text in {name}"
    if name in call.seen.removed:
        return f"removed {name}"
    return f"did not remove {name}" if name in call.case.files else f"did not write {name}"


def _quoted(text: str) -> str:
    return f'"{printable(text.strip(), 70)}"'


def _wrong_screen(call: Call, mismatch: Mismatch) -> str:
    expected, actual = (
        mismatch.expected[mismatch.expected_at :],
        mismatch.actual[mismatch.actual_at :],
    )
    # The comparison may have passed over the expected line, as one that may be left out.
    shown = {line.text.strip() for line in mismatch.actual}
    unseen = [line for line in mismatch.expected if line.text.strip() not in {"", *shown}]
    found = next((line.text.strip() for line in actual if line.text.strip() and not line.asks), "")
    wanted = [line.text.strip() for line in (*expected[:1], *unseen) if not line.asks]
    for text in wanted if found else ():
        if (difference := text_difference(text, found)).startswith("in a number"):
            return f"printed a wrong value: {_quoted(found)}, where {_quoted(text)} is expected"
        if difference.startswith(("only", "in how", "in the rounding")):
            return f"printed a line that differs from {_quoted(text)} {difference}"
    if not expected:
        have_values = all(re.search(r"\d", text) for text in (found, " ".join(wanted)))
        return f"printed a wrong value: {_quoted(found)}" if have_values else "printed too much"
    if not mismatch.actual:
        return "printed nothing"
    if not actual:
        return (
            f"never printed the line {_quoted(expected[0].text)}"
            if not expected[0].asks
            else "printed too little"
        )
    is_exact = call.expected_dialogue and call.expected_dialogue[1] == "wording"
    return "printed a line that is not exactly as asked" if is_exact else "printed a wrong line"


def _wrong_value(call: Call, expected: tuple[Any, ...], result: Any) -> str:
    wanted, found = {type(value) for value in expected}, type(result)
    if found is Raised:
        return Stop(StopReason.RAISED, result.message, errors=tuple(result.names)).message
    if call.expected_errors or wanted & {Raised, type}:
        return "returned, where it should have raised an exception"
    return "returned the wrong value" if expected or result is not None else "broke its rule"
