"""The account of a course's test that failed: its own message, and what our calls add to that."""

import itertools
import re
from collections.abc import Iterator

from grader.authoring.part import Check
from grader.compare.text import Line
from grader.explaining import texts
from grader.explaining.lines import Locator
from grader.explaining.pictures import Painter
from grader.explaining.reasons import Scene, reason_for
from grader.explaining.reasons.scene import error_of
from grader.printable import in_figures, printable, printable_lines, shown_line
from grader.record import Failure, HintRecord, Text, TracebackLine, Why, bare_failure
from grader.runner.sessions import Result
from grader.sources import Sources

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def failed_test(
    check: Check, result: Result, of_its_call: Failure | None, sources: Sources, file: str
) -> Failure:
    """`of_its_call` tells of one of the test's own calls. `file` is the student's name for it."""
    message = _ADDRESS.sub("", result.message)
    if result.score is not None:
        message = f"The test gave it {in_figures(result.score)} points.\n{message}"
    message = printable_lines(message.strip() or "The test failed, and gave no message.")
    if result.is_terse:
        return bare_failure("test", message, check.id)
    # An exception in the test says more than a call that came to an end.
    if (
        of_its_call
        and of_its_call["call"]
        and (of_its_call["error"] or of_its_call["traceback"] or not result.stop)
    ):
        error = of_its_call["error"]
        if (error or of_its_call["traceback"]) and not (error and error in message):
            message += f"\n{of_its_call['message']}"
        return {**of_its_call, "message": message, "summary": None, "through_part": None}

    stop = result.stop
    failure = bare_failure("test", message, message)
    if stop and stop.frames:
        failure = bare_failure(stop.kind, message, stop.error, stop.frames[-1])
        failure["error"] = printable(stop.error) if stop.kind == "exception" else None
        failure["traceback"] = [
            TracebackLine(
                file=file,
                line=frame.line,
                function=printable(frame.function),
                code=shown_line(sources.line(frame.line)).strip(),
            )
            for frame in stop.frames
        ]
        why: Why = "raised" if stop.kind == "exception" else "looping"
        words = f"This line {printable(stop.message, 200)}:"
        failure["where"] = [
            Locator(file, sources, Painter({})).place(stop.frames[-1].line, why, words)
        ]
    reason = reason_for(Scene(sources, error_of(stop)))
    Locator(file, sources, Painter({})).add_reason(failure, reason)
    failure["call"] = printable(result.call, 300) or None
    failure["printed"] = printable_lines(result.printed, 10)
    expected, got = (_ADDRESS.sub("", it) for it in (result.expected, result.got))
    if "\n" in expected + got:
        failure["texts"] = list(_side_by_side(expected, got))
    else:
        failure["expected"], failure["returned"] = (
            printable(it, 300) or None for it in (expected, got)
        )
    if of_its_call and of_its_call["kind"] in ("missing", "not_started"):
        hint = of_its_call["hint"]
        words = " ".join([of_its_call["message"], *([hint["text"]] if hint else [])])
        failure["hint"] = HintRecord(kind=of_its_call["kind"], text=words)
        failure["cause"] = of_its_call["cause"]
    return failure


def _side_by_side(expected: str, got: str) -> Iterator[Text]:
    left, right = ([Line(it, 0) for it in text.splitlines()] for text in (expected, got))
    pairs = itertools.zip_longest(left, right)
    differing = (
        at
        for at, (one, other) in enumerate(pairs)
        if not (one and other and one.text.rstrip() == other.text.rstrip())
    )
    at = next(differing, -1)
    yield texts.excerpt("Expected", left, at)
    yield texts.excerpt("Your code gave", right, at)
