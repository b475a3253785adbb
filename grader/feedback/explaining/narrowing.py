"""Reduce a failed check to the fewest and smallest calls that still fail. No score changes here."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

from grader.assignment.compare.call import Call
from grader.assignment.part import Check
from grader.core.cases.batch import Batch
from grader.core.cases.case import Case, Given
from grader.feedback.explaining.inquiry import Inquiry
from grader.sandbox.child.tracing import FIRST_STEPS, LAST_STEPS
from grader.sandbox.runner.interface import Repeats, Source
from grader.scoring.verdicts import judge_call

MAX_REPLAYS = 40
# A replay that ends the child costs up to a whole time limit, so a file gets only this many.
MAX_COSTLY_REPLAYS = 8
# A trace ends after this many loop rounds and function calls.
_LOOPING_STEPS, _TRACED_STEPS = 1500, 20_000


class Narrowed(NamedTuple):
    """A failing call, with the `earlier` calls to make first: None if it could not be repeated."""

    call: Call
    earlier: Sequence[Given] | None = ()


class Narrower:
    def __init__(self, inquiry: Inquiry) -> None:
        self._classes = inquiry.suite.assignment.classes
        self._verdicts = inquiry.verdicts
        self._attempt = inquiry.attempt
        self._costly = 0

    def replay(self, check: Check, cases: Sequence[Given], **changes: Any) -> Call | None:
        """Make these calls on a fresh load, and return the last, or None if it cannot be had."""
        function = self._verdicts[check].function
        if self._costly >= MAX_COSTLY_REPLAYS or not function:
            return None
        (run,) = self._attempt([(function._replace(**changes), Batch(cases, self._classes))])
        seen = run.seen[-1]
        if seen.stop and seen.stop.is_costly:
            self._costly += 1
        if len(run.seen) < len(cases):
            return None
        if not check.cases:
            return Call((), cases[-1], seen)
        return judge_call(check, cases[-1], seen, phrasing=self._verdicts[check].phrasing)

    def traced(self, check: Check, narrowed: Narrowed, source: Source) -> Narrowed:
        """Return the same failure, with the steps that the instrumented `source` takes."""
        call, stop = narrowed.call, narrowed.call.seen.stop
        if stop and (not stop.is_repeatable or stop.kind == "exit"):
            return narrowed
        cases = [*(narrowed.earlier or ()), call.case]
        if call.seen.sample:
            cases = [call.case.but(only=_faulty_outcome(call).run)]
        steps = _LOOPING_STEPS if stop and stop.kind != "exception" else _TRACED_STEPS
        again = self.replay(check, cases, source=source, steps=steps, trace=FIRST_STEPS)
        if again and (length := again.seen.trace.length) > FIRST_STEPS + LAST_STEPS:
            again = self.replay(check, cases, source=source, steps=steps, trace=length - LAST_STEPS)
        if not again:
            return narrowed
        call = copy.copy(call)
        call.seen = call.seen._replace(trace=again.seen.trace, printed=again.seen.printed)
        return narrowed._replace(call=call)

    def narrow(self, check: Check, call: Call, earlier: Sequence[Given]) -> Narrowed:
        stop = call.seen.stop
        costly = stop and stop.ends_run and (not earlier or not stop.is_repeatable)
        if call.seen.sample and call.wrong_odds:
            call = copy.copy(call)
            call.seen = _faulty_outcome(call).seen._replace(stop=None, sample=call.seen.sample)
        if costly or call.case.runs or not check.cases:
            return Narrowed(call)
        alone = self.replay(check, [call.case])
        if alone is None:
            return Narrowed(call)
        if not alone.passed:
            return Narrowed(self._fewer_methods(check, alone))
        return self._with_history(check, call, list(earlier))

    def shrink(self, check: Check, call: Call) -> Call:
        """Search for a smaller case than a frozen large one."""
        from grader.assignment.drawing import find_failing

        def fails(case: Case) -> bool:
            tried = self.replay(check, [Given.of(case)])
            return tried is not None and not tried.passed

        case = find_failing(check, fails)
        if case and len(repr(case)) < len(repr(call.case)):
            smaller = self.replay(check, [Given.of(case)])
            if smaller and not smaller.passed:
                return smaller
        return call

    def _fewer_methods(self, check: Check, call: Call) -> Call:
        """End at the first method call that goes wrong, and drop those that play no part in it."""
        if call.case.answer and call.case.lines:  # a frozen dialogue cannot be cut
            return call
        for count in range(1, len(call.case.then)):
            shorter = self.replay(check, [call.case.but(then=call.case.then[:count])])
            if shorter and not shorter.passed:
                call = shorter
                break
        # A frozen answer holds for its own sequence and for the start of it, and no other.
        for at in reversed(range(len(call.case.then) - 1)) if not call.case.answer else ():
            then = call.case.then
            shorter = self.replay(check, [call.case.but(then=[*then[:at], *then[at + 1 :]])])
            call = shorter if shorter and not shorter.passed else call
        return call

    def _with_history(self, check: Check, call: Call, earlier: list[Given]) -> Narrowed:
        """Drop ever smaller stretches of the earlier calls for as long as the last one fails."""
        best = Narrowed(call, None)
        replays = iter(range(MAX_REPLAYS))

        def still_fails(history: list[Given]) -> bool:
            nonlocal best
            if next(replays, None) is None:
                return False
            last = self.replay(check, [*history, call.case])
            if last is None or last.passed:
                return False
            best = Narrowed(last, history)
            return True

        if call.case.again:  # only its own story may come before it
            start = max(at for at, case in enumerate(earlier) if not case.again)
            if still_fails(earlier[start:]):
                return best
        if not still_fails(earlier) or any(case.again for case in (*earlier, call.case)):
            return best
        stretch = len(earlier)
        while stretch > 1:
            stretch = (stretch + 1) // 2
            start = 0
            while start < len(earlier):
                shorter = earlier[:start] + earlier[start + stretch :]
                if shorter and still_fails(shorter):
                    earlier = shorter
                else:
                    start += stretch
        return best


def _faulty_outcome(call: Call) -> Repeats:
    """Return the outcome of a case of chance that shows what is wrong, if one does."""
    assert call.seen.sample
    outcomes = call.seen.sample.outcomes
    if odds := call.wrong_odds:
        return outcomes[odds.outcome or 0]
    return next(
        (outcome for outcome in outcomes if outcome.seen.stop == call.seen.stop), outcomes[0]
    )
