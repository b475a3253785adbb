"""Grade one submission by a course's own tests, and add what our cases show."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from grader.assignment.course_tests import TestsCopy
from grader.assignment.part import Check
from grader.assignment.suite import Suite
from grader.core.faults import Faults
from grader.core.printable import counted, printable, printable_lines
from grader.core.record import AnswerRecord, Failure, Problem, Record, bare_failure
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


class ByTests:
    """Judges a submission by the course's tests. A run that `is_public` tells of no secret test."""

    def __init__(
        self, suite: Suite, submission: Submission, is_public: bool, runner: Runner, faults: Faults
    ) -> None:
        assert suite.assignment.tests
        self._suite, self._submission, self._is_public = suite, submission, is_public
        self._runner, self._faults = runner, faults
        self._assignment, self._tests = suite.assignment, suite.assignment.tests
        self._sources = submission.sources(suite.assignment.file_names)
        self._suspicions: list[str] = []

    def judge(self, checks: Sequence[Check]) -> dict[Check, Verdict]:
        """Run the tests, take back forged passes, and return a verdict on each of the checks."""
        results = self._run(checks)
        passed = {test for test, result in results.items() if result.passed}
        self._watched = self._replayed(passed)
        results |= self._unearned(passed)
        self._suspect(results)
        if self._is_public and self._copy is not self._tests.visible:
            results |= self._told_without_secrets(results, self._tests.visible)
        elif not self._is_public and self._secret_tests:
            results |= self._told_without_secrets(results, self._tests.for_feedback)
        self._verdicts = self._as_verdicts(checks, results)
        return self._verdicts

    def _run(self, checks: Sequence[Check]) -> dict[str, Result]:
        """Run the smallest copy of the tests that has all of the checks."""
        self._copy = self._tests.whole or self._tests.public
        wanted = {check.id for check in checks if check.kind == "test"}
        if self._is_public and wanted <= self._tests.visible.plan.weights.keys():
            self._copy = self._tests.visible
        self._session = run_copy(self._assignment, self._copy, self._submission, self._runner)
        self._shown, self._shown_copy = self._session, self._copy
        return {test: self._session.result_of(test) for test in self._copy.plan.weights}

    def _replayed(self, passed: set[str]) -> list[ReplayedCalls]:
        """Make the calls that were recorded from the tests, and those of the added check."""
        public = (self._tests.public.plan, self._tests.visible.plan)
        return [
            watch(plan, cases, self._submission, self._runner, passed)
            for plan, cases in self._suite.watched
            if plan.units and (not self._is_public or any(plan is own for own in public))
        ]

    @property
    def _secret_tests(self) -> set[str]:
        return {check.id for check in self._assignment.checks if check.visibility == "hidden"}

    def _as_verdicts(
        self, checks: Sequence[Check], results: Mapping[str, Result]
    ) -> dict[Check, Verdict]:
        tests = [check for check in self._assignment.checks if check.id in results]
        verdicts = {test: verdict_of(test, results[test.id], self._copy.plan) for test in tests}
        passed = {test.id for test in tests if not verdicts[test].flaw}
        for check in checks:
            if check.kind == "added":
                verdicts[check] = added_verdict(check, passed, self._watched)
            elif verdicts[check].flaw:
                shown_by = flaw_behind(check.id, self._watched)
                verdicts[check] = verdicts[check]._replace(shown_by=shown_by)
        by_heart = (forgery.known_by_heart(passed, calls) for calls in self._watched)
        for name in dict.fromkeys(name for names in by_heart for name in names):
            self._suspicions.append(
                f"It seems to know only the tests' own answers: {name} holds their values, passes"
                " them, and is wrong on other input."
            )
        return {check: verdicts[check] for check in checks}

    def _unearned(self, passed: set[str]) -> dict[str, Result]:
        if self._session.is_forged:
            self._suspicions.append(f"It seems to have forged its passes. {_TAMPERED}")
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
            self._suspicions.append(
                f"It seems to have forged its passes. Run alone, it gives answers that fail"
                f" {counted(len(found), 'test')} which it passed."
            )
        return dict.fromkeys(found, Result(False, _CONTRADICTED))

    def _suspect(self, results: Mapping[str, Result]) -> None:
        """Name each foul, and the passes that only look unearned."""
        self._suspicions += dict.fromkeys(foul.suspicion for foul in self._session.fouls)
        self._suspicions += commands.suspicions(self._copy.project, self._sources)
        weights = self._copy.plan.weights
        full = [test for test, own in results.items() if share_of(own, weights[test]) >= 1]
        if crashing := {
            test for one in self._watched for test in forgery.crashing_alone(full, one)
        }:
            self._suspicions.append(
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
        secret, told = self._secret_tests, {}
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
        return [result.stop for result in self._shown.results.values() if result.stop]

    def newer_python(self) -> Problem | None:
        """Return the problem, if points were lost for want of a newer Python."""
        if not any(verdict.flaw and check.points for check, verdict in self._verdicts.items()):
            return None
        stops, results = self._stops, self._session.results.values()
        if any("SyntaxError" in result.message for result in results) and (
            newer := newer_syntax(self._sources)
        ):
            return newer
        return forward_reference(self._sources, stops) or newer_library(self._sources, [], stops)

    def why_not_loaded(self, record: Record) -> Problem | None:
        """Return the first syntax error, if the code has earned nothing."""
        numbers = {check.part.number for check in self._verdicts}
        has_points = any(part["score"] for part in record["parts"] if part["number"] in numbers)
        has_passed = any(verdict.result and not verdict.flaw for verdict in self._verdicts.values())
        return (
            None if has_points or (has_passed and not record["max_score"]) else self._unreadable()
        )

    def add_notes(self, record: Record) -> None:
        record["warnings"], record["suspicions"] = self._warnings(), self._suspicions
        record["answers"] = list(self._answers())
        if self._session.leaderboard and not (self._is_public or self._session.is_forged):
            record["leaderboard"] = self._session.leaderboard

    def _unreadable(self) -> Problem | None:
        """Return the first syntax error, unless that is in a notebook's cell."""
        for index in self._sources.errors:
            if not (section := self._sources.sections[index]).cell:
                return diagnosis.diagnose(self._sources, section.file, Stop(StopReason.RAISED), "")
        return None

    def _warnings(self) -> list[str]:
        sources, cells = self._sources, []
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
        if problem := self._unreadable():
            place = f" (line {sources.numbered(problem['line'])})" if problem["line"] else ""
            cells.append(" ".join([problem["message"] + place, *problem["advice"]]))
        unrun = [
            check.title
            for check, own in self._verdicts.items()
            if own.result and own.result.is_unavailable
        ]
        if unrun:
            cells.append(f"These tests cannot run here, and count all the same: {'; '.join(unrun)}")
        is_nbgraders = "nbgrader" in self._copy.plan.files
        copies = notebook_slips.copied_cells(self._submission.files[0]) if is_nbgraders else []
        return [*self._submission.notes, *self._shown.notes, *copies, *cells]

    def _answers(self) -> Iterator[AnswerRecord]:
        for manual in self._tests.checks.manual:
            own = [
                answer
                for answer in self._submission.files[0].answers
                if answer.question == manual.answer
            ]
            yield AnswerRecord(
                item=manual.item,
                text=printable_lines("\n\n".join(answer.text for answer in own), 200, 5000),
                plots=[png for answer in own for png in self._session.plots.get(answer.cell, ())],
            )

    def failures(self, file: str) -> dict[str, Failure]:
        """Return each failure by its check's id. Advice is given only where the tests pass."""
        failing = {
            check.part for check, own in self._verdicts.items() if own.flaw and check.kind == "test"
        }
        flawed = {
            check: verdict
            for check, verdict in self._verdicts.items()
            if verdict.flaw
            and not (verdict.result and verdict.result.is_unavailable)
            and (
                check.kind == "test"
                or check.points
                or (verdict.shown_by and check.part not in failing)
            )
        }
        if not flawed:
            return {}
        tests = {check: verdict.result for check, verdict in flawed.items() if verdict.result}
        told = broken_files.of_tests(self._sources, tests)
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
            """Run a test that students see apart from the secret ones."""
            shown = [test for test in tests if test in self._shown_copy.plan.weights]
            secret = [test for test in tests if test not in shown]
            for copy, own in ((self._shown_copy, shown), (self._copy, secret)):
                if own:
                    how = {"copy": copy, "traced": own, "loops": loops, "is_impatient": whole}
                    yield run(() if whole else own, self._sources, **how)

        plan = self._copy.plan
        results = ((test, self._session.result_of(test)) for test in plan.weights)
        passed = {
            test
            for test, result in results
            if result.passed and share_of(result, plan.weights[test]) >= 1
        }
        known = {check: shown for check in failed if (shown := self._verdicts[check].shown_by)}
        means = (run, trace, self._faults, "process" in self._runner.protections)
        retrial = Retrial(file, self._sources, plan, failed, passed, *means)
        return explain_tests(retrial, known)

    def _of_calls(
        self, watched: ReplayedCalls, shown: Sequence[RecordedVerdict], file: str
    ) -> Iterator[tuple[Check, Failure]]:
        from grader.feedback.explaining.failures import explain
        from grader.feedback.explaining.inquiry import Inquiry

        checks = list(
            dict.fromkeys(recorded.check for recorded in shown if recorded.suite is watched.suite)
        )
        if not checks or watched.program.problem:
            return
        # A repair need not mend a difference that the tests tolerate.
        known: dict[Check, Verdict] = {
            recorded.check: recorded.verdict
            for recorded in watched.verdicts.values()
            if recorded.check in checks or not recorded.verdict.flaw
        }
        with self._runner as runner:
            inquiry = Inquiry(watched.suite, watched.program, file, known, runner.run, self._faults)
            found = explain(inquiry, checks, search=False)
        unloadable = broken_files.of_rules(self._assignment, watched.program, known)
        yield from ((check, unloadable.get(check) or found[check.id]) for check in checks)
