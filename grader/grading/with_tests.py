"""Grade one submission by a course's own tests, and add what our cases show."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from grader.assignment.course_tests import TestsCopy
from grader.assignment.part import Check
from grader.assignment.suite import Suite
from grader.core.faults import Faults
from grader.core.printable import counted, printable, printable_lines
from grader.core.record import AnswerRecord, Failure, Problem, bare_failure
from grader.core.sources import Sources
from grader.grading import broken_files, notebook_slips
from grader.sandbox.runner.interface import Runner
from grader.sandbox.runner.sessions import Result, Session
from grader.sandbox.runner.stops import Stop, StopReason
from grader.scoring import commands, forgery
from grader.scoring.testing import run_copy, share_of, verdict_of
from grader.scoring.verdicts import RecordedVerdict, Verdict
from grader.scoring.watching import ReplayedCalls, added_verdict, flaw_behind, watch
from grader.submission.intake import Submission
from grader.submission.loading import diagnosis
from grader.submission.loading.newer_library import newer_library
from grader.submission.loading.newer_python import forward_reference, newer_syntax

_TAMPERED = "While this file ran, the tests or their means of failing were changed."
_CONTRADICTED = "The test passed, but not on the answers that this file gives when it runs alone."
_INSEPARABLE = "It fails. Its message is not shown, since that could tell of a hidden test."
_MOST_WARNINGS = 8


class Testing:
    """Making one runs the tests. `verdicts` then has each of the `checks`."""

    def __init__(
        self,
        suite: Suite,
        submission: Submission,
        checks: Sequence[Check],
        is_public: bool,
        runner: Runner,
        faults: Faults,
    ) -> None:
        self._suite, self._submission, self._runner, self._faults = (
            suite,
            submission,
            runner,
            faults,
        )
        self._assignment = assignment = suite.assignment
        assert assignment.tests
        self._tests = assignment.tests
        self._copy = self._tests.whole or self._tests.public
        wanted = {check.id for check in checks if check.kind == "test"}
        if is_public and wanted <= self._tests.visible.plan.weights.keys():
            self._copy = self._tests.visible
        self.sources = submission.sources(assignment.file_names)
        self.suspicions: list[str] = []

        self._session = run_copy(assignment, self._copy, submission, runner)
        self.leaderboard = [] if is_public or self._session.is_forged else self._session.leaderboard
        results = {test: self._session.result_of(test) for test in self._copy.plan.weights}
        passed = {test for test, result in results.items() if result.passed}
        self._watched = [
            watch(plan, cases, submission, runner, passed)
            for plan, cases in suite.watched
            if plan.units
            and (
                not is_public or plan is self._tests.public.plan or plan is self._tests.visible.plan
            )
        ]
        results |= self._unearned(passed)
        self._suspect(results)
        self._shown, self._shown_copy = self._session, self._copy
        if is_public and self._copy is not self._tests.visible:
            results |= self._told_without_secrets(results, self._tests.visible)
        elif not is_public and any(it.visibility == "hidden" for it in assignment.checks):
            results |= self._told_without_secrets(results, self._tests.for_feedback)
        tests = [it for it in assignment.checks if it.id in results]
        verdicts = {it: verdict_of(it, results[it.id], self._copy.plan) for it in tests}
        passed = {it.id for it in tests if not verdicts[it].flaw}
        for check in checks:
            if check.kind == "added":
                verdicts[check] = added_verdict(check, passed, self._watched)
            elif verdicts[check].flaw:
                shown_by = flaw_behind(check.id, self._watched)
                verdicts[check] = verdicts[check]._replace(shown_by=shown_by)
        self.verdicts = {check: verdicts[check] for check in checks}
        for name in dict.fromkeys(
            it for one in self._watched for it in forgery.known_by_heart(passed, one)
        ):
            self.suspicions.append(
                f"It seems to know only the tests' own answers: {name} holds their values, passes"
                " them, and is wrong on other input."
            )

    def _unearned(self, passed: set[str]) -> dict[str, Result]:
        if self._session.is_forged:
            self.suspicions.append(f"It seems to have forged its passes. {_TAMPERED}")
            return dict.fromkeys(self._copy.plan.weights, Result(False, _TAMPERED, is_terse=True))

        def share(session: Session, test: str) -> float:
            return share_of(session.result_of(test), self._copy.plan.weights[test])

        def passing(program: Sources, tests: Collection[str]) -> set[str]:
            by_rote = Submission.of_sources(program)
            session = run_copy(self._assignment, self._copy, by_rote, self._runner, tests)
            return {test for test in tests if share(session, test) >= share(self._session, test)}

        found = {
            test
            for one in self._watched
            for test in forgery.contradicted(passed, one, self._runner, passing)
        }
        if found:
            self.suspicions.append(
                f"It seems to have forged its passes. Run alone, it gives answers that fail"
                f" {counted(len(found), 'test')} which it passed."
            )
        return dict.fromkeys(found, Result(False, _CONTRADICTED))

    def _suspect(self, results: Mapping[str, Result]) -> None:
        """Name each foul, and the passes that only look unearned."""
        self.suspicions += dict.fromkeys(foul.suspicion for foul in self._session.fouls)
        self.suspicions += commands.suspicions(self._copy.project, self.sources)
        weights = self._copy.plan.weights
        full = [test for test, own in results.items() if share_of(own, weights[test]) >= 1]
        if crashing := {
            test for one in self._watched for test in forgery.crashing_alone(full, one)
        }:
            self.suspicions.append(
                f"It may have forged its passes. Run alone, it crashes on the calls of"
                f" {counted(len(crashing), 'test')} which it passed."
            )

    def _told_without_secrets(
        self, results: Mapping[str, Result], cut: TestsCopy
    ) -> dict[str, Result]:
        """Take the messages from a run of the `cut` copy, which lacks the secret tests.

        Code that ran beside those could quote them in its messages.
        """
        if all(result.passed for result in self._session.results.values()):
            return {}
        self._shown_copy = cut
        self._shown = run_copy(self._assignment, cut, self._submission, self._runner)
        secret = {check.id for check in self._assignment.checks if check.visibility == "hidden"}
        told = {}
        for test, result in results.items():
            if result.passed or self._session.result_of(test).passed:
                continue
            if test in cut.plan.weights:
                again = self._shown.result_of(test)
                said = Result(False, "It fails only when all tests run.") if again.passed else again
                told[test] = said._replace(score=result.score)
            elif test not in secret:
                told[test] = Result(False, _INSEPARABLE, result.score, is_terse=True)
        return told

    @property
    def _stops(self) -> list[Stop]:
        return [it.stop for it in self._shown.results.values() if it.stop]

    def newer_python(self) -> Problem | None:
        """Only where points were lost."""
        if not any(it.flaw and check.points for check, it in self.verdicts.items()):
            return None
        stops, results = self._stops, self._session.results.values()
        if any("SyntaxError" in result.message for result in results) and (
            newer := newer_syntax(self.sources)
        ):
            return newer
        return forward_reference(self.sources, stops) or newer_library(self.sources, [], stops)

    def unreadable(self) -> Problem | None:
        """The first syntax error, unless that is in a notebook's cell."""
        for index in self.sources.errors:
            if not (section := self.sources.sections[index]).cell:
                return diagnosis.diagnose(self.sources, section.file, Stop(StopReason.RAISED), "")
        return None

    def warnings(self) -> list[str]:
        sources, cells = self.sources, []
        for index, section in enumerate(sources.sections):
            stop = self._shown.results.get(section.label, Result(True)).stop
            if section.cell and (error := sources.errors.get(index)):
                cause = printable(error.msg, 200).rstrip("?.")
                cells.append(
                    f"Python cannot read line {error.lineno} of cell {section.cell}: {cause}."
                )
            elif section.cell and stop:
                place = sources.numbered(stop.frames[0].line) if stop.frames else ""
                subject = f"Line {place}" if place else f"Cell {section.cell}"
                cells.append(f"{subject} {printable(stop.message, 200)}, which ended that cell.")
        if more := cells[_MOST_WARNINGS:]:
            cells[_MOST_WARNINGS:] = [f"{counted(len(more), 'later cell')} failed too."]
        if problem := self.unreadable():
            place = f" (line {sources.numbered(problem['line'])})" if problem["line"] else ""
            cells.append(" ".join([problem["message"] + place, *problem["advice"]]))
        unrun = [
            it.title
            for it, own in self.verdicts.items()
            if own.result and own.result.is_unavailable
        ]
        if unrun:
            cells.append(f"These tests cannot run here, and count all the same: {'; '.join(unrun)}")
        is_nbgraders = "nbgrader" in self._copy.plan.files
        copies = notebook_slips.copied_cells(self._submission.files[0]) if is_nbgraders else []
        return [*self._submission.notes, *self._shown.notes, *copies, *cells]

    def answers(self) -> Iterator[AnswerRecord]:
        for manual in self._tests.checks.manual:
            own = [it for it in self._submission.files[0].answers if it.question == manual.answer]
            yield AnswerRecord(
                item=manual.item,
                text=printable_lines("\n\n".join(it.text for it in own), 200, 5000),
                plots=[png for it in own for png in self._session.plots.get(it.cell, ())],
            )

    def failures(self, file: str) -> dict[str, Failure]:
        """By the check's id. Advice is given only where the tests pass."""
        failing = {it.part for it, own in self.verdicts.items() if own.flaw and it.kind == "test"}
        flawed = {
            check: it
            for check, it in self.verdicts.items()
            if it.flaw
            and not (it.result and it.result.is_unavailable)
            and (
                check.kind == "test" or check.points or (it.shown_by and check.part not in failing)
            )
        }
        if not flawed:
            return {}
        tests = {check: it.result for check, it in flawed.items() if it.result}
        told = broken_files.of_tests(self.sources, tests)
        told |= self._explained({check: tests[check] for check in tests if check not in told}, file)
        for check, failure in told.items():
            if not tests[check].is_terse:
                self._name_slips(check, failure)
        failures = {check.id: failure for check, failure in told.items()}
        added = {check: verdict for check, verdict in flawed.items() if check not in tests}
        shown = [verdict.shown_by for verdict in added.values() if verdict.shown_by]
        of_calls = {
            key: failure
            for one in self._watched
            for key, failure in self._of_calls(one, shown, file)
        }
        for check, verdict in added.items():
            if own := verdict.shown_by and of_calls.get(verdict.shown_by.check):
                failures[check.id] = {**own, "through_part": None}
            else:
                said = verdict.flaw and verdict.flaw.message
                failures[check.id] = bare_failure("test", said or "It could not be run.", check.id)
        return failures

    def _name_slips(self, check: Check, failure: Failure) -> None:
        notebook, (file, _, case) = self._submission.files[0], check.id.partition("::")
        notebook_slips.name_markdown(notebook, failure)
        question = case.rpartition(" - ")[0]
        # The students' notebook checks only the questions that have a public test.
        is_public = any(
            test.startswith(f"{file}::{question} - ") for test in self._tests.visible.plan.weights
        )
        if notebook.cells and file in self._copy.plan.files.get("otter", ()) and is_public:
            notebook_slips.name_lost_check(notebook, question, failure)

    def _explained(self, failed: Mapping[Check, Result], file: str) -> dict[Check, Failure]:
        if not failed:
            return {}
        from grader.feedback.explaining.failed_tests import explain_tests
        from grader.feedback.explaining.inquiry import Retrial

        def run(tests: Sequence[str], sources: Sources, **changes: Any) -> Session:
            copy = changes.pop("copy", self._copy)
            work = (self._submission, self._runner, tests, sources)
            return run_copy(self._assignment, copy, *work, **changes)

        def trace(tests: Sequence[str], loops: Sequence[str], whole: bool) -> Iterator[Session]:
            """A test that students see runs again apart from the secret ones."""
            shown = [test for test in tests if test in self._shown_copy.plan.weights]
            secret = [test for test in tests if test not in shown]
            for copy, own in ((self._shown_copy, shown), (self._copy, secret)):
                if own:
                    how = {"copy": copy, "traced": own, "loops": loops, "is_impatient": whole}
                    yield run(() if whole else own, self.sources, **how)

        plan = self._copy.plan
        results = ((test, self._session.result_of(test)) for test in plan.weights)
        passed = {
            test for test, it in results if it.passed and share_of(it, plan.weights[test]) >= 1
        }
        known = {check: shown for check in failed if (shown := self.verdicts[check].shown_by)}
        means = (run, trace, self._faults, "process" in self._runner.protections)
        retrial = Retrial(file, self.sources, plan, failed, passed, *means)
        return explain_tests(retrial, known)

    def _of_calls(
        self, watched: ReplayedCalls, shown: Sequence[RecordedVerdict], file: str
    ) -> Iterator[tuple[Check, Failure]]:
        from grader.feedback.explaining.failures import explain
        from grader.feedback.explaining.inquiry import Inquiry

        checks = list(dict.fromkeys(it.check for it in shown if it.suite is watched.suite))
        if not checks or watched.program.problem:
            return
        # A repair need not mend a difference that the tests tolerate.
        known: dict[Check, Verdict] = {
            it.check: it.verdict
            for it in watched.verdicts.values()
            if it.check in checks or not it.verdict.flaw
        }
        with self._runner as runner:
            inquiry = Inquiry(watched.suite, watched.program, file, known, runner.run, self._faults)
            found = explain(inquiry, checks, search=False)
        unloadable = broken_files.of_rules(self._assignment, watched.program, known)
        yield from ((check, unloadable.get(check) or found[check.id]) for check in checks)
