"""Give each check of a suite its verdict for one program."""

from collections.abc import Sequence

from grader.authoring.call import Call, same
from grader.authoring.part import Check, Part
from grader.authoring.suite import Suite
from grader.loading.program import Program
from grader.runner.interface import Function, Runner
from grader.runner.packing import Batch
from grader.scoring.verdicts import Flaw, Series, Verdict, judge_run, judge_series


class Judge:
    def __init__(self, suite: Suite, runner: Runner, program: Program) -> None:
        self._suite = suite
        self._runner = runner
        self._program = program
        self._names: dict[Part, str | None] = {}
        self._series: dict[Function, Series] = {}

    def verdicts(self, checks: Sequence[Check]) -> dict[Check, Verdict]:
        """A function that always gives the same answer fails even the checks that expect it."""
        jobs = {
            check: (function, self._suite.batches[check.id])
            for check in checks
            if check.cases and (function := self.function(check.part))
        }
        runs = zip(jobs, self._runner.run(list(jobs.values())), strict=True)
        judged = {check: judge_run(check, *jobs[check], run) for check, run in runs}
        verdicts = {check: judged.get(check) or self._without_cases(check) for check in checks}
        for part in dict.fromkeys(check.part for check in checks):
            own = {check: it for check, it in verdicts.items() if check.part is part}
            if len(own) > 1 and (call := _constant_call(own)):
                flaw = Flaw("constant", call)
                verdicts |= {check: it._replace(flaw=it.flaw or flaw) for check, it in own.items()}
        return verdicts

    def function(self, part: Part) -> Function | None:
        name = self._name(part)
        return Function(self._program.source, name, part.seconds) if name else None

    def _without_cases(self, check: Check) -> Verdict:
        if not (function := self.function(check.part)):
            return Verdict(None, 0, Flaw("missing"))
        series = self._series.setdefault(function, Series(self._runner, function, check.part))
        return judge_series(check, series)

    def _name(self, part: Part) -> str | None:
        """Of the Part's names that the file defines, the first that is more than a stub."""
        if part not in self._names:
            names = [name for name in part.names if name in self._program.callables]
            if len(names) > 1:
                names = [name for name in names if not self._is_stub(part, name)] or names
            self._names[part] = names[0] if names else None
        return self._names[part]

    def _is_stub(self, part: Part, name: str) -> bool:
        batches, classes = self._suite.batches, self._suite.assignment.classes
        cases = [batches[check.id].cases[0] for check in part.checks[:3] if check.cases]
        function = Function(self._program.source, name, part.seconds)
        (run,) = self._runner.run([(function, Batch(cases, classes))])
        return all(
            seen.stop.error == "NotImplementedError" if seen.stop else seen.value is None
            for seen in run.seen
        )


def _constant_call(verdicts: dict[Check, Verdict]) -> Call | None:
    """One of the calls, if all gave the same answer and changed nothing, and a check failed."""
    if not any(verdict.flaw for verdict in verdicts.values()):
        return None
    first: Call | None = None
    for check, verdict in verdicts.items():
        if not (check.cases or verdict.flaw):
            return None
        for call in verdict.calls:
            first = first or call
            if call.seen.stop or call.changed_something or not same(first.result, call.result):
                return None
    return first
