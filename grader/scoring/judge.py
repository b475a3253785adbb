"""Give each check of a suite its verdict for one program."""

from collections.abc import Collection, Mapping, Sequence

from grader.assignment.compare.answers import text_pairs
from grader.assignment.compare.call import Call
from grader.assignment.compare.messages import texts_in, vocabulary
from grader.assignment.compare.phrasing import learn
from grader.assignment.compare.text import screen
from grader.assignment.constructs import Construct
from grader.assignment.course_tests import ADDED_CASES
from grader.assignment.part import WORDS, Check, Part
from grader.assignment.suite import Suite
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.uses import needed
from grader.sandbox.runner.interface import Function, Observation, Run, Runner
from grader.scoring.helpers import helpers_of, without_their_faults
from grader.scoring.stubs import by_rote, has_only_stubs, stub_call
from grader.scoring.verdicts import Flaw, Series, Verdict, judge_call, judge_run, judge_series
from grader.submission.intake import count_definitions
from grader.submission.loading.program import Program

RUNS_AT_A_GLANCE = 300
MAX_TYPED_LINES = 250
# From this format of assignment.toml on, an answer by rote earns only what the examples are worth.
_KNOWS_ROTE = 3


class Judge:
    def __init__(
        self, suite: Suite, runner: Runner, program: Program, passed: Collection[str] | None = None
    ) -> None:
        """With a course's tests, `passed` has the ids of the checks whose tests have passed."""
        self._passed = passed
        self._suite = suite
        self._runner = runner
        self._program = program
        self._sampler = Sampler(runner)
        self._names: dict[Part, str | None] = {}
        self._series: dict[Function, Series] = {}

    def verdicts(self, checks: Sequence[Check]) -> dict[Check, Verdict]:
        """Return each check's verdict. A stub fails even the checks that it happens to meet."""
        verdicts = self._by_their_cases(checks)
        for part in dict.fromkeys(check.part for check in checks):
            own = {
                check: verdict
                for check, verdict in verdicts.items()
                if check.part is part and check.points
            }
            if len(own) > 1 and (flaw := self._as_a_stub(part, own)):
                verdicts |= {
                    check: verdict._replace(flaw=verdict.flaw or flaw)
                    for check, verdict in own.items()
                }
            elif any(verdict.flaw and check.group for check, verdict in own.items()):
                own |= self._excused(part, own, verdicts)
                verdicts |= own | self._unearned(own)
        return verdicts

    def _by_their_cases(self, checks: Sequence[Check]) -> dict[Check, Verdict]:
        """Judge checks by their cases. Open questions come last, so their time costs no points."""
        jobs = {
            check: (function, self._with_typed_lines(function, self._suite.batches[check.id]))
            for check in sorted(checks, key=lambda check: not check.points)
            if check.cases and (function := self.function(check.part))
        }
        by_chance = {check: jobs.pop(check) for check in list(jobs) if jobs[check][1].is_by_chance}
        judged = {check: self._sampler.verdict(check, *job) for check, job in by_chance.items()}
        runs: dict[Check, Run] = {}
        # Each run is judged while the child makes the calls of the next.
        for check, run in zip(jobs, self._runner.run(list(jobs.values())), strict=True):
            runs[check], judged[check] = run, judge_run(check, *jobs[check], run)
        for part in dict.fromkeys(
            check.part for check in runs if judged[check].flaw and check.group
        ):
            own = {check: run for check, run in runs.items() if check.part is part and check.group}
            judged |= self._in_their_own_words(own, jobs)
        return {check: judged.get(check) or self._without_cases(check) for check in checks}

    def _in_their_own_words(
        self, runs: Mapping[Check, Run], jobs: Mapping[Check, tuple[Function, Batch]]
    ) -> dict[Check, Verdict]:
        """Judge one Part's runs again, once it is known what the student's messages stand for."""
        if not any(jobs[check][1].cases[0].answer.messages for check in runs):
            return {}
        words = vocabulary(texts_in(self._program.source.body))
        texts = (
            pair
            for check, run in runs.items()
            if (check.points if self._passed is None else check.id in self._passed)
            for case, seen in zip(jobs[check][1].cases, run.seen, strict=False)
            for pair in text_pairs(case, seen, words)
        )
        phrasing = learn(texts, words)
        return {
            check: judge_run(
                check, *jobs[check], run, phrasing._replace(is_lenient=check.group == ADDED_CASES)
            )
            for check, run in runs.items()
        }

    def _excused(
        self, part: Part, own: Mapping[Check, Verdict], known: Mapping[Check, Verdict]
    ) -> dict[Check, Verdict]:
        """Excuse calls that go wrong only through another Part's function, which pays for them."""
        if not (names := helpers_of(own)):
            return {}
        home = self._suite.assignment.setup.home_of(part.function)
        used = {
            getattr(node, "name", "")
            for node in needed(self._program.source.body, part.names, home)
        }
        checks = [
            check
            for check in self._suite.assignment.checks
            if check.part.function in names & used and check.group and check.points
        ]
        theirs = self._by_their_cases([check for check in checks if check not in known])
        return without_their_faults(
            own, {check: known.get(check) or theirs[check] for check in checks}
        )

    def _unearned(self, own: Mapping[Check, Verdict]) -> dict[Check, Verdict]:
        """Fail the checks that pass, where the rest of the Part shows that they do so by luck."""
        rules = {check: verdict for check, verdict in own.items() if check.kind == "rule"}
        behaviours = {
            check: verdict for check, verdict in rules.items() if not check.is_about_wording
        }
        is_new = self._suite.assignment.settings.format >= _KNOWS_ROTE and self._passed is None
        if is_new and (call := by_rote(own)):
            flaw = Flaw("by_rote", call)
        elif behaviours and all(verdict.flaw for verdict in behaviours.values()):
            flaw = Flaw("unearned", message="The words count only once something is right.")
            rules = {check: verdict for check, verdict in rules.items() if check.group == WORDS}
        else:
            return {}
        return {
            check: verdict._replace(flaw=verdict.flaw or flaw) for check, verdict in rules.items()
        }

    def _as_a_stub(self, part: Part, verdicts: Mapping[Check, Verdict]) -> Flaw | None:
        if call := stub_call(verdicts):
            return Flaw("constant", call)
        failed = [verdict.flaw is not None for verdict in verdicts.values()]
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

    def _with_typed_lines(self, function: Function, batch: Batch) -> Batch:
        """Return the batch with the lines settled for each case that chooses them by the screen."""
        if not batch.converses:
            return batch
        classes = self._suite.assignment.classes
        return Batch(
            [converse(self._runner, function, case, classes) for case in batch.cases], classes
        )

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
        """Return the first of the Part's names that the file defines as more than a stub."""
        if part not in self._names:
            home = self._suite.assignment.setup.home_of(part.function)
            names = [name for name in part.names if name in self._program.callables.get(home, ())]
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


class Sampler:
    """Judges cases of chance: by a few runs where those leave no doubt, and else by all of them.

    Checks that have the same case share its runs.
    """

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


def converse(runner: Runner, function: Function, case: Given, classes: Mapping[str, type]) -> Given:
    """Settle the typed lines of a case that chooses each one from what the program has printed.

    It runs again with one more line each time it asks for one, so that the rule stays in the judge.
    """
    if not callable(choose := case.typed):
        return case
    lines: list[str] = []
    while len(lines) < MAX_TYPED_LINES:
        (run,) = runner.run([(function, Batch([case.but(typed=lines)], classes))])
        turns = run.seen[0].dialogue
        waiting = [
            at for at, turn in enumerate(turns) if turn.prompt is not None and turn.typed is None
        ]
        try:
            line = choose(screen(turns[: waiting[0] + 1])) if waiting else None
        except Exception:  # the author's function can make nothing of this screen
            line = None
        if line is None:
            break
        lines.append(str(line))
    return case.but(typed=lines)
