"""Find lines on which a small edit makes failed tests pass, by running those tests.

The edit itself never leaves here. Its bounds are counts, but for one on very slow tests.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.assignment.part import Check
from grader.core.editing.engine import Edit, applied, sites, top
from grader.core.editing.ideas import idea_of
from grader.core.editing.statements import Evidence, edits
from grader.core.editing.tokens import LIKELY, Vocabulary
from grader.core.sources import Sources
from grader.core.syntax import first_line, last_line
from grader.feedback.explaining.contrasts import contrast_in, differing_words
from grader.feedback.explaining.failed_test_runs import TracedRun
from grader.feedback.explaining.inquiry import Retrial
from grader.feedback.explaining.repairs import MAX_LINES, Repair
from grader.sandbox.harness.trials import CAN_FORK
from grader.sandbox.runner.sessions import Result
from grader.scoring.testing import share_of

# What a file may use up, and what one test may. An edit that is tried in a fork costs 1.
_BUDGET, _BUDGET_FOR_A_TEST = 60, 40
_COST_OF_A_LONG_RUN, _COST_OF_A_PYTHON, _COST_OF_A_SESSION = 2, 5, 10
# The browser's sessions start no process.
_COST_IN_THE_BROWSER = 1
_MOST_CONFIRMED, _MOST_CONFIRMED_FOR_A_TEST = 4, 2
_LONG_RUN_EVENTS, _LEAST_SECONDS = 2000, 0.08


class Version(NamedTuple):
    """A copy of the program with one edit. `statements` is the text of those that it changed."""

    edit: Edit
    sources: Sources
    section: int
    statements: str


class FailedTestRepairer:
    def __init__(self, retrial: Retrial, runs: Mapping[Check, TracedRun]) -> None:
        self._retrial, self._runs, self._source = retrial, runs, retrial.sources
        self._budget, self._confirmations = _BUDGET, _MOST_CONFIRMED

    def repairs(self) -> list[Repair]:
        """Return repairs that mend different tests. Those that ran the fewest lines come first."""
        found: list[Repair] = []
        tried: list[set[int]] = []
        if len(self._source.lines) > MAX_LINES or self._source.errors:
            return found
        for check in sorted(self._runs, key=lambda check: len(self._runs[check].ran)):
            ran = self._runs[check].ran
            if any(check in repair.mends for repair in found) or ran in tried:
                continue
            tried.append(ran)
            if repair := self._best(self._helping(check), check):
                taken = {mended for earlier in found for mended in earlier.mends}
                found.append(repair._replace(mends=repair.mends - taken))
        return found

    def _helping(self, check: Check) -> Iterator[Version]:
        """Yield the versions with which the test passes."""
        run, plan = self._runs[check], self._retrial.plan
        in_forks = CAN_FORK and self._retrial.has_processes
        in_forks &= not plan.files.keys() & {"check50", "command"}
        cost = _COST_OF_A_LONG_RUN if run.traced.events[-1].number > _LONG_RUN_EVENTS else 1
        cost = _COST_OF_A_PYTHON if run.traced.is_in_another_python else cost
        if not in_forks:
            cost = _COST_OF_A_SESSION if self._retrial.has_processes else _COST_IN_THE_BROWSER
        count = min(self._budget, _BUDGET_FOR_A_TEST) // cost if self._confirmations else 0
        versions = self._versions(run, self._retrial.failed[check], count)
        self._budget -= cost * len(versions)
        if not in_forks:
            for version in versions:
                session = self._retrial.run([check.id], version.sources, is_impatient=True)
                if self._passes(check.id, session.result_of(check.id)):
                    yield version
        elif versions:
            trial = {
                "test": check.id,
                "seconds": _LEAST_SECONDS * cost,
                # A program's output is judged only afterwards.
                "most_passes": len(versions) if "pairs" in plan.files else 12,
                "edits": list(map(_as_sent, versions)),
            }
            session = self._retrial.run([check.id], self._source, trial=trial)
            for index, result in session.trials.items():
                if 0 <= index < len(versions) and self._passes(check.id, result):
                    yield versions[index]

    def _passes(self, test: str, result: Result) -> bool:
        return result.passed and share_of(result, self._retrial.plan.weights[test]) >= 1

    def _best(self, helping: Iterator[Version], check: Check) -> Repair | None:
        """Run all tests on a few. An edit that suits one test by luck spoils or leaves others."""
        best, lines = None, list[int]()
        for version in helping:
            line = version.edit.line
            if lines.count(line) >= 2:
                continue
            if len(lines) == _MOST_CONFIRMED_FOR_A_TEST or not self._confirmations:
                break
            lines.append(line)
            self._confirmations -= 1
            session = self._retrial.run((), version.sources, is_impatient=True)
            tests = self._retrial.plan.weights
            passing = {test for test in tests if self._passes(test, session.result_of(test))}
            mends = frozenset(failed for failed in self._retrial.failed if failed.id in passing)
            if check not in mends or not passing >= self._retrial.passed:
                continue
            repair = Repair(line, idea_of(version.edit), mends)
            if all(other in mends for other, run in self._runs.items() if line in run.ran):
                return repair
            # It may be one of two faults, but what it suggests about the slip is in doubt.
            if version.edit.rank == LIKELY and len(mends) > len(best.mends if best else ()):
                best = repair._replace(idea="")
        return best

    def _versions(self, run: TracedRun, result: Result, count: int) -> list[Version]:
        """Return the likeliest versions. In one rank, edits nearer the run's end come first."""
        if not count:
            return []
        last_run = {step.line: step.number for step in run.steps}
        body = self._source.body
        candidates = edits(body, _evidence(run, result, body))
        if result.stop:  # a `return` in place of a print would only skip what goes wrong
            candidates = [edit for edit in candidates if not _leaves_early(edit)]
        candidates.sort(key=lambda edit: (edit.rank, -last_run.get(edit.line, 0)))
        candidates[:0] = _rewordings(run, result, body)
        return list(filter(None, map(self._version, candidates[:count])))

    def _version(self, edit: Edit) -> Version | None:
        """Apply the edit, writing anew only the top-level statements that it touches."""
        source, edited = self._source, applied(edit)
        old = [statement for statement in source.body if statement not in edited]
        new = [statement for statement in edited if statement not in source.body]
        if not old or source.index_of(old[0].lineno) != source.index_of(old[-1].lineno):
            return None
        first, last = first_line(old[0]), last_line(old[-1])
        try:
            rows, text = source.rows_around(first), "\n".join(map(ast.unparse, new))
        except ValueError:  # no text says this, as with a number among an f-string's pieces
            return None
        lines = [
            *source.lines[rows.start - 1 : first - 1],
            text,
            *source.lines[last : rows.stop - 1],
        ]
        return Version(
            edit, source.with_text(first, "\n".join(lines)), source.index_of(first), text
        )


def _leaves_early(edit: Edit) -> bool:
    return isinstance(edit.site.node, ast.Expr) and isinstance(edit.new[0], ast.Return)


def _rewordings(run: TracedRun, result: Result, body: Sequence[ast.stmt]) -> Iterator[Edit]:
    """Put the words that the test wants into a string that has the printed ones."""
    contrast = contrast_in(run, result)
    pieces = contrast and contrast.wanted and differing_words(contrast.wanted, contrast.found)
    if not (contrast and pieces and pieces[1]):
        return
    for site in sites(top(body)):
        match site.node:
            case ast.Constant(str(text)) if pieces[1] in text and text.strip() in contrast.found:
                statement = next(
                    outer.node for outer in site.outwards() if isinstance(outer.node, ast.stmt)
                )
                if statement.lineno in run.ran:
                    reworded = ast.Constant(text.replace(pieces[1], pieces[0], 1))
                    yield Edit(site, [reworded], statement.lineno, LIKELY)


def _as_sent(version: Version) -> dict[str, str]:
    section = version.sources.sections[version.section]
    return {"label": section.label, "text": section.text, "statements": version.statements}


def _evidence(run: TracedRun, result: Result, body: Sequence[ast.stmt]) -> Evidence:
    variables: dict[str, dict[str, type | None]] = {}
    fields: set[str] = set()
    for step in run.steps:
        for name, value in step.variables.items():
            if "." in name:
                fields.add(name.partition(".")[2])
            else:
                variables.setdefault(step.function, {})[name] = (
                    None if value is None else type(value)
                )
    numbers = re.findall(r"(?<![\w.])\d{1,6}(?![\w.])", result.expected or result.message[:200])
    words = Vocabulary(
        variables={},
        constants={},
        fields=sorted(fields),
        literals=list(dict.fromkeys(map(int, numbers)))[:2],
        raised={frame.line for frame in result.stop.frames} if result.stop else (),
    )
    # These may have run on import, before the test did.
    settings = {statement.lineno for statement in body if isinstance(statement, ast.Assign)}
    function = run.calls[-1].start.function if run.calls else ""
    return Evidence({*run.ran, *settings}, variables, words, function, (), (), (), ())
