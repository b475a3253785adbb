"""Decide one check for one function. Explaining a failure is not this module's job."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from grader.assignment.compare.call import Call, Unmet
from grader.assignment.compare.matching import Phrasing
from grader.assignment.part import Check, Part
from grader.assignment.suite import Suite
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.errors import GraderFault
from grader.sandbox.runner import limits
from grader.sandbox.runner.interface import Function, Observation, Run, Runner
from grader.sandbox.runner.sessions import Result
from grader.sandbox.runner.stops import Stop

# A rule that trips over a student's value has found it wrong.
_UNUSABLE = "a value of the kind that this rule describes"
_AS_ASKED = Phrasing()


class Flaw(NamedTuple):
    """Says why a check failed: a call, after `earlier` ones on the same load, or a sentence."""

    kind: Literal[
        "call",
        "missing",
        "not_started",
        "constant",
        "by_rote",
        "unearned",
        "series",
        "construct",
        "test",
    ]
    call: Call | None = None
    earlier: Sequence[Given] = ()
    message: str = ""
    line: int = 0


class Verdict(NamedTuple):
    """Says how a check went. `cases` counts its calls, and `calls` has them, but for a series."""

    function: Function | None
    cases: int
    flaw: Flaw | None
    calls: Sequence[Call] = ()
    # Of a course's test: what its tool reported, and its points where it gives partial credit.
    result: Result | None = None
    score: float | None = None
    # Of that, and of an added check: the watched cases that show the flaw.
    shown_by: "RecordedVerdict | None" = None
    # What was learnt of the student's own words, with which the calls were judged.
    phrasing: Phrasing = Phrasing()
    # What the solution earns from a test that is worth 0.
    bonus: float = 0


class RecordedVerdict(NamedTuple):
    suite: Suite
    check: Check
    verdict: Verdict


# Try each of these versions of the program on its cases.
Attempt = Callable[[Sequence[tuple[Function, Batch]]], Iterable[Run]]


def judge_call(
    check: Check,
    case: Given,
    seen: Observation,
    copy: Given | None = None,
    phrasing: Phrasing = _AS_ASKED,
) -> Call:
    """Hold one call to the check. `copy` is a copy of the case for the rule to keep, if any."""
    call = Call(check.part.parameters, case, seen, copy, phrasing)
    try:
        check.claims(call, *(() if check.group else call.args))
    except Unmet:
        pass
    except GraderFault:
        raise
    except Exception as error:
        if call.inspected:
            call.unmet = _UNUSABLE
        elif not seen.stop:  # without a result, the rule runs only to say what it expected
            raise GraderFault(f"the rule {check.id} raised {error!r}") from error
    if not (call.claimed or seen.stop):
        raise GraderFault(f"the rule {check.id} makes no claim about the case {case!r:.80}")
    return call


def judge_run(
    check: Check, function: Function, batch: Batch, run: Run, phrasing: Phrasing = _AS_ASKED
) -> Verdict:
    if batch.lasting and phrasing == _AS_ASKED:
        calls, flaw = _remembered(check, batch, run)
    else:
        calls, flaw = _judged(check, batch, run, phrasing, {})
    return Verdict(function, len(calls), flaw, calls, phrasing=phrasing)


def _judged(
    check: Check, batch: Batch, run: Run, phrasing: Phrasing, known: dict[int, Call]
) -> tuple[list[Call], Flaw | None]:
    """Judge a run's calls. One `known` by its index stands if it has the same observation."""
    seen, cases = run.seen[: batch.count], batch.cases
    new = [at for at, one in enumerate(seen) if at not in known or known[at].seen is not one]
    # No code of the author's sees the cases of a solution's group.
    copies = [cases[at] for at in new] if check.group else batch.copies(new)
    for at, copy in zip(new, copies, strict=True):
        known[at] = judge_call(check, cases[at], seen[at], copy, phrasing)
    calls = [known[at] for at in range(len(seen))]
    for index, call in enumerate(calls):
        if not call.passed:
            return calls, Flaw("call", call, batch.cases[:index])
    # A loop ends a run. That is charged to the behaviours, and not to the words seen until then.
    if len(calls) != batch.count and not (calls and calls[-1].is_about_words):
        raise GraderFault(f"{check.id}: some cases were not run")
    return calls, None


@functools.lru_cache(maxsize=limits.REMEMBERED_RUNS)
def _remembered(check: Check, batch: Batch, run: Run) -> tuple[list[Call], Flaw | None]:
    return _judged(check, batch, run, _AS_ASKED, _latest_calls(check, batch))


@functools.lru_cache(maxsize=limits.REMEMBERED_RUNS)
def _latest_calls(check: Check, batch: Batch) -> dict[int, Call]:
    return {}


def judge_series(check: Check, student: "Series") -> Verdict:
    try:
        with contextlib.suppress(Unmet):
            student.begin()
            check.claims(student)
        student.settle()
    except _Failed as failed:
        return Verdict(student.function, student.count, failed.flaw)
    except GraderFault:
        raise
    except Exception as error:
        if not (student.latest and student.latest.inspected):
            raise GraderFault(f"the rule {check.id} raised {error!r}") from error
        student.latest.unmet = _UNUSABLE
        return Verdict(student.function, student.count, Flaw("call", student.latest))
    if not student.count:
        raise GraderFault(f"the rule {check.id} never calls the student's function")
    return Verdict(student.function, student.count, None)


class _Failed(Exception):
    def __init__(self, flaw: Flaw) -> None:
        self.flaw = flaw


class Series:
    """Implements `grader.Student`."""

    def __init__(self, runner: Runner, function: Function, part: Part) -> None:
        self.count = 0
        self._runner = runner
        self.function = function
        self._part = part
        self._last: Call | None = None
        self.latest: Call | None = None

    def begin(self) -> None:
        self._loaded(self._runner.begin(self.function))

    def restart(self) -> None:
        self.settle()
        self._loaded(self._runner.begin(self.function, again=True))

    def _loaded(self, stop: Stop | None) -> None:
        if stop:
            raise _Failed(Flaw("series", message=f"Loaded once more, your file {stop.message}."))

    def call(self, *args: Any) -> Call:
        self.settle()
        if len(args) != len(self._part.parameters):
            raise GraderFault(f"a series calls {self._part.signature} with {len(args)} arguments")
        self.count += 1
        case = Given.of(args)
        seen = self._runner.call(self.function, case)
        call = self._last = self.latest = Call(self._part.parameters, case, seen, case)
        if call.seen.stop:
            self.settle()
        return call

    def require(self, condition: bool, message: str) -> None:
        self.settle()
        if not condition:
            raise _Failed(Flaw("series", message=message))

    def settle(self) -> None:
        """Hold the last call to the claims that the rule has made about it."""
        last, self._last = self._last, None
        if last and not last.passed:
            raise _Failed(Flaw("call", last))
