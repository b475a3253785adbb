"""Judge cases of chance: by a few runs where those leave no doubt, and else by all of them."""

from grader.assignment.compare.call import Call
from grader.assignment.part import Check
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.sandbox.runner.interface import Function, Observation, Runner
from grader.scoring.verdicts import Flaw, Verdict, judge_call

RUNS_AT_A_GLANCE = 300


class Sampler:
    """Judges cases of chance. Checks that have the same case share its runs."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._seen: dict[tuple[Function, bytes], Observation] = {}

    def verdict(self, check: Check, function: Function, batch: Batch) -> Verdict:
        calls = []
        for case in batch.cases:
            call = None
            if case.runs > RUNS_AT_A_GLANCE:
                few = case.but(runs=RUNS_AT_A_GLANCE, is_a_glance=True)
                call = self._call(check, function, few, batch)
            if not (call and (call.passed or call.crash)):
                call = self._call(check, function, case, batch)
            calls.append(call)
            if call.crash and call.crash.ends_run:
                break
        failed = next((Flaw("call", call) for call in calls if not call.passed), None)
        return Verdict(function, len(calls), failed, calls)

    def _call(self, check: Check, function: Function, case: Given, within: Batch) -> Call:
        batch = Batch([case], within.classes)
        if (key := (function, batch.packed)) not in self._seen:
            (run,) = self._runner.run([(function, batch)])
            self._seen[key] = run.seen[0]
        return judge_call(check, case, self._seen[key])
