"""Give each check of a suite its verdict for one program."""

from collections.abc import Mapping, Sequence

from grader.authoring.constructs import Construct
from grader.authoring.part import Check, Part
from grader.authoring.suite import Suite
from grader.cases.batch import Batch
from grader.intake import count_definitions
from grader.loading.program import Program
from grader.runner.interface import Function, Runner
from grader.scoring.conversing import converse
from grader.scoring.sampling import Sampler
from grader.scoring.stubs import has_only_stubs, stub_call
from grader.scoring.verdicts import Flaw, Series, Verdict, judge_run, judge_series


class Judge:
    def __init__(self, suite: Suite, runner: Runner, program: Program) -> None:
        self._suite = suite
        self._runner = runner
        self._program = program
        self._sampler = Sampler(runner)
        self._names: dict[Part, str | None] = {}
        self._series: dict[Function, Series] = {}

    def verdicts(self, checks: Sequence[Check]) -> dict[Check, Verdict]:
        """A stub fails even the checks that it happens to meet.

        Open questions come last, so that the time they take costs no points.
        """
        jobs = {
            check: (function, self._suite.batches[check.id])
            for check in sorted(checks, key=lambda it: not it.points)
            if check.cases and (function := self.function(check.part))
        }
        jobs = {
            it: (function, self._talked(function, batch)) for it, (function, batch) in jobs.items()
        }
        by_chance = {check: jobs.pop(check) for check in list(jobs) if jobs[check][1].is_by_chance}
        judged = {check: self._sampler.verdict(check, *it) for check, it in by_chance.items()}
        runs = zip(jobs, self._runner.run(list(jobs.values())), strict=True)
        judged |= {check: judge_run(check, *jobs[check], run) for check, run in runs}
        verdicts = {check: judged.get(check) or self._without_cases(check) for check in checks}
        for part in dict.fromkeys(check.part for check in checks):
            own = {
                check: it for check, it in verdicts.items() if check.part is part and check.points
            }
            if len(own) > 1 and (flaw := self._as_a_stub(part, own)):
                verdicts |= {check: it._replace(flaw=it.flaw or flaw) for check, it in own.items()}
        return verdicts

    def _as_a_stub(self, part: Part, verdicts: Mapping[Check, Verdict]) -> Flaw | None:
        if call := stub_call(verdicts):
            return Flaw("constant", call)
        failed = [it.flaw is not None for it in verdicts.values()]
        if any(failed) and not all(failed) and self._is_unwritten(part.names):
            return Flaw("not_started")
        return None

    def _is_unwritten(self, names: Sequence[str]) -> bool:
        sources, home = self._program.written, self._suite.assignment.setup.home_of(names[0])
        written, defined = count_definitions(sources.text_of(home), names)
        return bool(defined) and (not written or has_only_stubs(sources.body_of(home), names))

    def function(self, part: Part) -> Function | None:
        name = self._name(part)
        if name is None:
            return None
        source, quotes = self._program.source_of(name), self._suite.quotes_errors(part)
        return Function(source, name, part.seconds, part.prints, notes_errors=quotes)

    def _talked(self, function: Function, batch: Batch) -> Batch:
        """With the lines settled for each case that chooses them by what is on the screen."""
        if not batch.converses:
            return batch
        classes = self._suite.assignment.classes
        return Batch([converse(self._runner, function, it, classes) for it in batch.cases], classes)

    def _without_cases(self, check: Check) -> Verdict:
        if not (function := self.function(check.part)):
            return Verdict(None, 0, Flaw("missing"))
        if check.construct:
            return Verdict(function, 0, self._offence(check.construct))
        series = self._series.setdefault(function, Series(self._runner, function, check.part))
        return judge_series(check, series)

    def _offence(self, construct: Construct) -> Flaw | None:
        program = self._program
        sources = program.source if program.salvaged else program.written
        setup = self._suite.assignment.setup
        if found := construct.offence(sources.body, setup, sources):
            return Flaw("construct", line=found[0], message=found[1])
        return Flaw("not_started") if self._is_unwritten(construct.functions) else None

    def _name(self, part: Part) -> str | None:
        """Of the Part's names that the file defines, the first that is more than a stub."""
        if part not in self._names:
            home = self._suite.assignment.setup.home_of(part.function)
            names = [it for it in part.names if it in self._program.callables.get(home, ())]
            if len(names) > 1:
                names = [name for name in names if not self._does_nothing(part, name)] or names
            self._names[part] = names[0] if names else None
        return self._names[part]

    def _does_nothing(self, part: Part, name: str) -> bool:
        batches, classes = self._suite.batches, self._suite.assignment.classes
        cases = [batches[check.id].cases[0] for check in part.checks[:3] if check.cases]
        function = Function(self._program.source, name, part.seconds)
        (run,) = self._runner.run([(function, Batch(cases, classes))])
        return all(
            seen.stop.error == "NotImplementedError" if seen.stop else seen.value is None
            for seen in run.seen
        )
