"""Decide each check for one loaded file. Explaining a failure is not this module's job."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from grader.authoring.call import Call, Unmet, same
from grader.authoring.part import Check, Part
from grader.authoring.suite import Suite
from grader.errors import GraderFault
from grader.sandbox import limits
from grader.sandbox.packing import Case
from grader.sandbox.replies import Observation, Stop
from grader.sandbox.runner import Replies, Runner, Target


class Flaw(NamedTuple):
    """Why a check failed: a call, after `earlier` ones on the same load, or else a sentence."""

    kind: Literal["call", "missing", "constant", "series"]
    call: Call | None = None
    earlier: Sequence[Case] = ()
    message: str = ""


class Verdict(NamedTuple):
    cases: int
    flaw: Flaw | None
    # Every call of the check, judged only if someone asks.
    calls: Callable[[], list[Call]] = list


def judge_call(check: Check, case: Case, seen: Observation) -> Call:
    call = Call(check.part.parameters, case, seen)
    try:
        check.claims(call, *case)
    except Unmet:
        pass
    except Exception as error:
        if not seen.stop:  # without a result, the rule runs only to say what it expected
            raise GraderFault(f"the rule {check.id} raised {error!r}") from error
    if not (call.claimed or seen.stop):
        raise GraderFault(f"the rule {check.id} makes no claim about the case {case!r:.80}")
    return call


class Examiner:
    def __init__(
        self,
        suite: Suite,
        runner: Runner,
        source: str,
        callables: Sequence[str],
        examples_only: bool = False,
    ) -> None:
        self.suite = suite
        self.runner = runner
        self.source = source
        self.callables = callables
        self.examples_only = examples_only
        self._targets: dict[Part, Target | None] = {}
        self._students: dict[Part, _Student] = {}
        self._replies: dict[str, Replies] = {}
        self._verdicts: dict[str, Verdict] = {}
        self._constants: dict[Part, Call | None] = {}

    def checks(self, part: Part) -> list[Check]:
        return [check for check in part.checks if check.kind == "example" or not self.examples_only]

    def observe(self, checks: Sequence[Check]) -> None:
        """Have the child make the calls now, to be judged later."""
        for check in checks:
            if check.cases and (target := self.target(check.part)):
                self._replies[check.id] = self.runner.run(target, self.suite.batches[check.id])

    def verdict(self, check: Check) -> Verdict:
        verdict = self.alone(check)
        if check.part not in self._constants:
            self._constants[check.part] = self._constant_call(check.part)
        if not verdict.flaw and (call := self._constants[check.part]):
            return verdict._replace(flaw=Flaw("constant", call))
        return verdict

    def calls(self, part: Part) -> tuple[Call, ...]:
        return tuple(call for check in self.checks(part) for call in self.alone(check).calls())

    def target(self, part: Part) -> Target | None:
        """Of the Part's names that the file defines, the first that is more than a stub."""
        if part not in self._targets:
            names = [name for name in part.names if name in self.callables]
            targets = [Target(self.source, name, part.seconds) for name in names]
            if len(targets) > 1:
                targets = [it for it in targets if not self._is_stub(part, it)] or targets
            self._targets[part] = targets[0] if targets else None
        return self._targets[part]

    def _is_stub(self, part: Part, target: Target) -> bool:
        batches = self.suite.batches
        cases = [batches[check.id].cases[0] for check in part.checks[:3] if check.cases]
        return all(
            seen.stop.error == "NotImplementedError" if seen.stop else seen.value is None
            for seen in self.runner.replay(target, cases)
        )

    def alone(self, check: Check) -> Verdict:
        if check.id not in self._verdicts:
            target = self.target(check.part)
            if target is None:
                verdict = Verdict(0, Flaw("missing"))
            elif check.cases:
                verdict = self._judge_cases(check, target)
            else:
                verdict = self._judge_series(check, target)
            self._verdicts[check.id] = verdict
        return self._verdicts[check.id]

    def _judge_cases(self, check: Check, target: Target) -> Verdict:
        batch = self.suite.batches[check.id]
        replies = self._replies.pop(check.id, None) or self.runner.run(target, batch)

        @functools.cache
        def calls() -> list[Call]:
            pairs = zip(batch.cases, replies.read(), strict=False)
            return [judge_call(check, case, seen) for case, seen in pairs]

        if not (replies.line and replies.line == batch.passing_reply):
            for index, call in enumerate(calls()):
                if not call.passed:
                    return Verdict(len(calls()), Flaw("call", call, batch.cases[:index]), calls)
            if len(calls()) != len(batch.cases):
                raise GraderFault(f"{check.id}: some cases were not run")
            batch.passing_reply = replies.line or batch.passing_reply
        return Verdict(len(batch.cases), None, calls)

    def _judge_series(self, check: Check, target: Target) -> Verdict:
        student = self._students.setdefault(check.part, _Student(self.runner, target, check.part))
        try:
            with contextlib.suppress(Unmet):
                student.begin()
                check.claims(student)
            student.settle()
        except _Failed as failed:
            return Verdict(student.count, failed.flaw)
        except GraderFault:
            raise
        except Exception as error:
            raise GraderFault(f"the rule {check.id} raised {error!r}") from error
        if not student.count:
            raise GraderFault(f"the rule {check.id} never calls the student's function")
        return Verdict(student.count, None)

    def _constant_call(self, part: Part) -> Call | None:
        """One of the calls, if all gave the same answer and changed nothing, and a check failed."""
        first: Call | None = None
        for check in self.checks(part):
            verdict = self.alone(check)
            if not (check.cases or verdict.flaw):
                return None
            for call in verdict.calls():
                first = first or call
                if call.seen.stop or call.changed_something or not same(first.result, call.result):
                    return None
        return first if any(self.alone(check).flaw for check in self.checks(part)) else None


class _Failed(Exception):
    def __init__(self, flaw: Flaw) -> None:
        self.flaw = flaw


class _Student:
    """Implements `grader.Student`."""

    def __init__(self, runner: Runner, target: Target, part: Part) -> None:
        self.count = 0
        self._runner = runner
        self._target = target
        self._part = part
        self._last: Call | None = None

    def begin(self) -> None:
        self._loaded(self._runner.begin(self._target))

    def restart(self) -> None:
        self.settle()
        self._loaded(self._runner.load(self._target.source, limits.RELOAD_SECONDS).stop)

    def _loaded(self, stop: Stop | None) -> None:
        if stop:
            raise _Failed(Flaw("series", message=f"Loaded once more, your file {stop.message}."))

    def call(self, *args: Any) -> Call:
        self.settle()
        if len(args) != len(self._part.parameters):
            raise GraderFault(f"a series calls {self._part.signature} with {len(args)} arguments")
        self.count += 1
        call = self._last = Call(self._part.parameters, args, self._runner.call(self._target, args))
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
