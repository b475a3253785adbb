"""Run edited versions of a program. Every bound is a count, so all machines get the same lines."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.assignment.compare.call import Call
from grader.assignment.part import Check, Part
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.errors import GraderFault
from grader.core.sources import Edited
from grader.feedback.explaining.inquiry import Inquiry
from grader.sandbox.runner import metering
from grader.sandbox.runner.interface import Function, Run
from grader.scoring.verdicts import judge_call, judge_run

MAX_CONFIRMATIONS = 16
MAX_CASES_CONFIRMED = 12_000
MAX_DEATHS = 3
_ROUND = 60
_SCREENING_STEPS, _CONFIRMING_STEPS = 4000, 300_000

Body = tuple[ast.stmt, ...]
Probe = tuple[Check, Given]


class Confirmation(NamedTuple):
    """Holds what a version makes of all of a Part's checks.

    `failing` has the first failing call of each. `spoilt` is a call that passed before the edit.
    """

    failing: dict[Check, Call]
    spoilt: Probe | None = None
    offends: bool = False

    @property
    def passes(self) -> bool:
        return not (self.failing or self.offends)


class Trials:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._assignment = inquiry.suite.assignment
        self.confirmations_left = MAX_CONFIRMATIONS
        self._cases_left = MAX_CASES_CONFIRMED
        self._deaths = 0

    @property
    def spent(self) -> bool:
        return min(self.confirmations_left, self._cases_left, MAX_DEATHS - self._deaths) <= 0

    def screened(
        self, function: Function, versions: Sequence[Edited], probes: Sequence[Probe]
    ) -> Iterator[tuple[int, Run]]:
        """Yield the index of each version that compiles, with its run of the probes."""
        batch = Batch([case for _, case in probes], self._assignment.classes)
        for start in range(0, len(versions), _ROUND):
            if self._deaths >= MAX_DEATHS:
                return
            chunk = list(enumerate(versions[start : start + _ROUND], start))
            jobs = {
                index: (function._replace(source=body, steps=_SCREENING_STEPS), batch)
                for index, body in chunk
                if self._compiles(body)
            }
            yield from zip(jobs, self._run(list(jobs.values())), strict=True)

    def outcome(self, part: Part, body: Edited) -> Confirmation:
        verdicts, batches = self._inquiry.verdicts_of(part), self._inquiry.suite.batches
        constructs = (check.construct for check in verdicts if check.construct)
        offends = any(
            construct.offence(body.body, self._assignment.setup, body.sources)
            for construct in constructs
        )
        jobs = {
            check: (
                verdict.function._replace(source=body, steps=_CONFIRMING_STEPS),
                batches[check.id],
            )
            for check, verdict in verdicts.items()
            if check.cases and verdict.function and not (check.is_about_wording and verdict.flaw)
        }
        failing, spoilt = {}, None
        for check, run in zip(jobs, self._run(list(jobs.values())), strict=True):
            self._cases_left -= len(run.seen)
            try:
                after = judge_run(check, *jobs[check], run, verdicts[check].phrasing)
            except GraderFault:  # the rule can make nothing of what this version does
                return Confirmation({}, offends=True)
            if after.flaw and after.flaw.call:
                failing[check] = after.flaw.call
                pairs = zip(verdicts[check].calls, after.calls, strict=False)
                worse = (old.case for old, new in pairs if old.passed and not new.passed)
                if (case := next(worse, None)) is not None:
                    spoilt = spoilt or (check, case)
        return Confirmation(failing, spoilt, offends)

    def passes(self, probes: Sequence[Probe], run: Run, index: int) -> bool:
        if index >= len(run.seen):
            return False
        check, case = probes[index]
        phrasing = self._inquiry.verdicts[check].phrasing
        try:
            return judge_call(check, case, run.seen[index], phrasing=phrasing).passed
        except GraderFault:  # the rule can make nothing of what this version does
            return False

    def _compiles(self, body: Edited) -> bool:
        try:
            metering.pieces(body)
        except (SyntaxError, ValueError):  # such as `break` outside a loop
            return False
        return True

    def _run(self, jobs: Sequence[tuple[Function, Batch]]) -> list[Run]:
        runs = list(self._inquiry.attempt(jobs))
        stops = (run.seen[-1].stop for run in runs)
        self._deaths += sum(1 for stop in stops if stop and stop.is_costly)
        return runs
