"""Grade one submission by an assignment's rules, on its frozen cases."""

from collections.abc import Sequence

from grader.assignment.part import Check
from grader.assignment.suite import Suite
from grader.core.faults import Faults
from grader.core.record import Failure, Problem, Record
from grader.core.uses import needed
from grader.grading import broken_files
from grader.grading.notebook_slips import name_markdown
from grader.sandbox.runner.interface import Runner
from grader.scoring.judge import Judge
from grader.scoring.verdicts import Verdict
from grader.submission.intake import Submission
from grader.submission.loading.header import header_warning
from grader.submission.loading.newer_library import newer_library
from grader.submission.loading.program import Program


class ByRules:
    """Judges a loaded program. A repair must spoil none of the checks in `all_checks`."""

    def __init__(
        self,
        suite: Suite,
        submission: Submission,
        program: Program,
        all_checks: Sequence[Check],
        may_search: bool,
        runner: Runner,
        faults: Faults,
    ) -> None:
        self._suite, self._submission, self._program = suite, submission, program
        self._all_checks, self._may_search = all_checks, may_search
        self._runner, self._faults = runner, faults
        self._judge = Judge(suite, runner, program)
        self._verdicts: dict[Check, Verdict] = {}

    def judge(self, checks: Sequence[Check]) -> dict[Check, Verdict]:
        if not self._program.problem:
            self._verdicts = self._judge.verdicts(checks)
        return self._verdicts

    @property
    def _costly(self) -> dict[Check, Verdict]:
        verdicts = self._verdicts.items()
        return {check: verdict for check, verdict in verdicts if verdict.flaw and check.points}

    def newer_python(self) -> Problem | None:
        program, costly = self._program, self._costly
        if not (costly or program.stops):
            return None
        code = needed(program.written.body, {name for check in costly for name in check.part.names})
        calls = (verdict.flaw.call for verdict in costly.values() if verdict.flaw)
        stops = (call.seen.stop for call in calls if call and call.seen.stop)
        return newer_library(program.written, code, [*program.stops, *stops])

    def why_not_loaded(self, record: Record) -> Problem | None:
        return self._program.problem

    def add_notes(self, record: Record) -> None:
        header = header_warning(self._suite.assignment, self._submission.text)
        record["warnings"] = [warning for warning in (*self._program.warnings, header) if warning]
        record["salvaged"] = self._program.salvaged

    def failures(self, file: str) -> dict[str, Failure]:
        if not self._costly:
            return {}
        from grader.feedback.explaining.failures import explain
        from grader.feedback.explaining.inquiry import Inquiry

        assignment, verdicts = self._suite.assignment, self._verdicts
        # The Parts that were not asked for still tell which edits are repairs.
        others = [check for check in self._all_checks if check.points and not check.is_series]
        known = (
            self._judge.verdicts([check for check in others if check not in verdicts]) | verdicts
        )
        known = {
            check: known[check] for check in assignment.checks if check in known and check.points
        }
        inquiry = Inquiry(self._suite, self._program, file, known, self._runner.run, self._faults)
        unloadable = broken_files.of_rules(assignment, self._program, known)
        rest = [check for check in verdicts if check.points and check not in unloadable]
        failures = explain(inquiry, rest, self._may_search)
        for failure in failures.values():
            name_markdown(self._submission.files[0], failure)
        return failures | {check.id: failure for check, failure in unloadable.items()}
