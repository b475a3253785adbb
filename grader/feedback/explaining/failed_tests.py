"""Explain a course's failed tests, each from its own run, which is traced again."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from grader.assignment.compare.text import Line
from grader.assignment.part import Check
from grader.core.printable import in_figures, printable, printable_lines, shown_line
from grader.core.record import Failure, Text, TracebackLine, bare_failure
from grader.core.sources import Sources
from grader.core.values import show
from grader.feedback.explaining import texts
from grader.feedback.explaining.failed_test_lines import FailedTestLocator
from grader.feedback.explaining.failed_test_repairs import FailedTestRepairer
from grader.feedback.explaining.failed_test_runs import TracedRun, call_at_fault
from grader.feedback.explaining.inquiry import Retrial
from grader.feedback.explaining.pictures import Painter
from grader.feedback.explaining.reasons import Reason, Scene, lack_in, reason_for
from grader.feedback.explaining.reasons.scene import Error, FailedTest, Observed, error_of
from grader.feedback.explaining.repairs import Repair
from grader.feedback.explaining.reproduction import script
from grader.feedback.explaining.talk import in_plain_words
from grader.sandbox.runner.sessions import Result
from grader.sandbox.runner.stops import Frame
from grader.sandbox.runner.traces import UNKNOWN
from grader.scoring.verdicts import RecordedVerdict

MOST_TRACED = 25
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_RAISED = re.compile(r"^([A-Z]\w*(?:Error|Exception)): (.*)", re.MULTILINE)


def explain_tests(retrial: Retrial, known: Mapping[Check, RecordedVerdict]) -> dict[Check, Failure]:
    """Return an account of each failed test.

    For some tests, `known` has a call whose answer on the solution is on record.
    """
    runs: dict[Check, TracedRun] = {}
    repairs: list[Repair] = []
    lacks: dict[Check, Reason | None] = {}
    # Code that is nested too deeply to be rewritten still gets its tests' messages.
    with retrial.faults.contained("finding lines"), contextlib.suppress(RecursionError):
        runs = _traced(retrial)
        for check, result in retrial.failed.items():
            test = FailedTest(result, runs.get(check), retrial.plan.names)
            lacks[check] = lack_in(Scene(retrial.sources, _error_in(result), test))
        mendable = {check: run for check, run in runs.items() if not lacks[check]}
        repairs = FailedTestRepairer(retrial, mendable).repairs()
    locator = FailedTestLocator(retrial.file, retrial.sources, Painter({}))
    failures = {}
    for check, result in retrial.failed.items():
        failures[check] = failure = _bare_account(check, result, retrial)
        if result.is_terse:
            continue
        own, run = [repair for repair in repairs if check in repair.mends], runs.get(check)
        with retrial.faults.contained("finding lines"):
            failure["where"] = locator.merged(locator.pointers(run, result), own)
            failure["steps"] = locator.steps_of(run, result) if run else []
            observed = _add_the_call(failure, run, result, known.get(check)) if run else None
            cause = _cause_of(failure)
            test = FailedTest(result, run, retrial.plan.names)
            scene = Scene(retrial.sources, _error_in(result), test, observed, own)
            lack = None if own else lacks.get(check)
            if lack and not (lack.line or result.stop):  # no line that ran is to blame
                failure["where"] = []
            locator.add_reason(failure, lack or reason_for(scene))
            failure["cause"] = bare_failure("repair", "", own[0].line)["cause"] if own else cause
    return failures


def _cause_of(failure: Failure) -> str:
    """Return what tells its cause from others. The time can run out on any line of a loop."""
    loops = [place["line"] for place in failure["where"] if place["why"] == "looping"]
    return bare_failure("timeout", "", loops[0])["cause"] if loops else failure["cause"]


def _traced(retrial: Retrial) -> dict[Check, TracedRun]:
    """Run the failed tests again, traced. A trace counts only if it fails in the same way."""
    failed = {check: result for check, result in retrial.failed.items() if not result.is_terse}
    # Each Part's first failures come before any Part's later ones.
    turns = {part: itertools.count() for part in {check.part for check in failed}}
    chosen = sorted(failed, key=lambda check: next(turns[check.part]))[:MOST_TRACED]
    loops = [check.id for check in chosen if _is_a_loop(failed[check])]
    runs: dict[Check, TracedRun] = {}
    # A test may fail only after the others have run.
    for with_the_others in (False, True):
        pending, chosen = chosen, []
        for session in retrial.trace([check.id for check in pending], loops, with_the_others):
            for check in pending:
                traced, again = session.traces.get(check.id), session.result_of(check.id)
                if not (traced and traced.events):
                    continue
                if check.id in loops or _are_alike(failed[check], again):
                    runs[check] = TracedRun(traced, retrial.sources)
                else:
                    chosen.append(check)
    return runs


def _is_a_loop(result: Result) -> bool:
    return bool(result.stop and result.stop.kind in ("timeout", "memory"))


def _are_alike(one: Result, other: Result) -> bool:
    """Compare how two results start: tracing adds a frame, and so a line to some messages."""
    first, again = (
        _ADDRESS.sub("", f"{result.got}\n{result.message}").strip() for result in (one, other)
    )
    return one.passed == other.passed and first[:60] == again[:60]


def _error_in(result: Result) -> Error:
    """Return the exception, which may also arise in the test, as it uses the student's code."""
    if result.stop:
        return error_of(result.stop)
    raised = _RAISED.match(result.message)
    return Error(raised[1], raised[2]) if raised and raised[1] != "AssertionError" else Error()


def _bare_account(check: Check, result: Result, retrial: Retrial) -> Failure:
    """Return what the test itself says. Only the same exception at one place is one cause."""
    message = in_plain_words(result, retrial.sources)
    if result.score is not None:
        message = f"The test gave it {in_figures(result.score)} points.\n{message}"
    message = printable_lines(message.strip() or "The test failed, and gave no message.")
    failure = bare_failure("test", message, check.id)
    if result.is_terse:
        return failure
    stop, error = result.stop, _error_in(result)
    if stop and stop.frames:
        failure = bare_failure(stop.kind, message, stop.error, stop.frames[-1].line)
        failure["error"] = printable(stop.error) if stop.kind == "exception" else None
        failure["traceback"] = list(_traceback(stop.frames, retrial.sources, retrial.file))
    elif error.name:
        failure = bare_failure("test", message, error)
    failure["call"] = printable(result.call, 300) or None
    failure["printed"] = printable_lines(result.printed, 10)
    expected, got = (_ADDRESS.sub("", text) for text in (result.expected, result.got))
    if "\n" in expected + got:
        failure["texts"] = list(_side_by_side(expected, got))
    else:
        failure["expected"] = printable(expected, 300) or None
        failure["returned"] = printable(got, 300) or None
    return failure


def _traceback(frames: Sequence[Frame], sources: Sources, file: str) -> Iterator[TracebackLine]:
    for frame in frames:
        code = shown_line(sources.line(frame.line)).strip()
        yield TracebackLine(
            file=file, line=frame.line, function=printable(frame.function), code=code
        )


def _add_the_call(
    failure: Failure, run: TracedRun, result: Result, known: RecordedVerdict | None
) -> Observed:
    """Show the call at fault where it is plain, and return what the reasons may count on."""
    at_fault = None if result.stop else call_at_fault(run, result)
    call = run.calls[-1] if result.stop and run.calls else at_fault
    expected = []
    failure["call"] = failure["call"] or printable(run.traced.command_line, 300) or None
    if call and not failure["call"] and (text := run.call_as_text(call)):
        failure["call"] = printable(text, 300)
        if known and (flaw := known.verdict.flaw) and (same := flaw.call):
            name = known.check.part.function
            is_plain = not (same.case.then or same.case.now or same.case.argv)
            if is_plain and text == f"{name}({', '.join(map(show, same.case))})":
                expected = list(same.expected_results[:1])
                failure["reproduce"] = script(known.suite.assignment, name, same, (), ())
        if at_fault and not (failure["returned"] or failure["texts"]):
            failure["returned"] = printable(show(at_fault.returned), 300)
            failure["expected"] = printable(show(expected[0]), 300) if expected else None
    returned = at_fault.returned if at_fault else UNKNOWN
    return Observed(
        steps=at_fault.steps if at_fault and at_fault.steps else run.steps,
        ran=run.ran,
        has_crashed=bool(result.stop),
        wrong_result=() if returned is UNKNOWN else (*expected, returned),
        prints_wrongly=bool(result.expected and not at_fault),
        calls=[call.start.function for call in run.calls],
    )


def _side_by_side(expected: str, got: str) -> Iterator[Text]:
    left, right = ([Line(line, 0) for line in text.splitlines()] for text in (expected, got))
    pairs = itertools.zip_longest(left, right)
    differing = (
        at
        for at, (one, other) in enumerate(pairs)
        if not (one and other and one.text.rstrip() == other.text.rstrip())
    )
    at = next(differing, -1)
    yield texts.excerpt("Expected", left, at)
    yield texts.excerpt("Your code gave", right, at)
