"""Find lines on which a small edit, alone or with one more, makes every check of a Part pass.

The edit itself never leaves here. Every bound is a count, so all machines get the same lines.
"""

import ast
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.assignment.compare.call import Call
from grader.assignment.part import Check, Part
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.editing.engine import Edit, applied
from grader.core.editing.ideas import idea_of
from grader.core.editing.statements import Evidence, edits
from grader.core.editing.tokens import Vocabulary
from grader.core.errors import GraderFault
from grader.core.sources import Edited, Sources
from grader.core.syntax import parse
from grader.core.uses import IMPORTS, imported, needed
from grader.core.values import is_object, same, show
from grader.feedback.explaining.inquiry import Inquiry
from grader.feedback.explaining.instrumenting import instrumented
from grader.feedback.explaining.narrowing import Narrowed, Narrower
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

MAX_EDITS = 900
MAX_EDITS_FOR_A_PART = 450
MAX_FIRST_EDITS, MAX_SECOND_EDITS = 3, 120
MAX_LINES = 2000
_MAX_RIVALS = 3
_PASSING_CASES = 8

Failing = Mapping[Check, Narrowed]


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
    """Runs edited versions of a program, within a budget for the whole file."""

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


def evidence(function: str, calls: Sequence[Call], constants: Mapping[str, object]) -> Evidence:
    """Gather what failing calls show about the edits that are worth trying."""
    variables: dict[str, dict[str, type | None]] = {}
    for step in (step for call in calls for step in call.seen.trace.steps):
        types = {
            name: None if value is None else type(value) for name, value in step.variables.items()
        }
        variables.setdefault(step.function, {}).update(types)
    expected = {show(result): result for call in calls for result in call.expected_results}
    objects = [value for call in calls for value in call.case if is_object(value)]
    words = Vocabulary(
        variables={},
        constants=constants,
        fields=sorted({field for instance in objects for field in vars(instance)}),
        literals=[result for result in expected.values() if type(result) in (bool, int, str)][:4],
        raised={frame.line for call in calls if call.seen.stop for frame in call.seen.stop.frames},
    )
    guards = {
        (position, show(call.expected_results[0]))
        for call in calls
        for position, value in enumerate(call.case)
        if call.expected_results and not is_object(value) and not value
    }
    writes = {
        (position, field, repr(value))
        for call in calls
        for position, after in (call.expected_after or {}).items()
        if is_object(after) and is_object(call.left(position))
        for field, value in vars(after).items()
        if type(value) in (bool, int) and not same(value, vars(call.left(position)).get(field))
    }
    return Evidence(
        lines={frame.line for call in calls for frame in call.seen.trace.lines},
        variables=variables,
        words=words,
        function=function,
        parameters=calls[0].parameters,
        answers=[node for text in list(expected)[:3] if len(text) < 8 for node in _literal(text)],
        guards=[(at, node) for at, text in sorted(guards) for node in _literal(text)],
        writes=[(at, field, node) for at, field, text in sorted(writes) for node in _literal(text)],
    )


def _literal(text: str) -> list[ast.expr]:
    """Return the text as an expression with no place of its own, if it is one."""
    tree = parse(text)
    found = (
        [statement.value for statement in tree.body if isinstance(statement, ast.Expr)]
        if tree
        else []
    )
    for node in (inner for value in found for inner in ast.walk(value)):
        vars(node).pop("lineno", None)
    return found


class Repair(NamedTuple):
    """A line on which a small edit mends the failed checks in `mends`.

    `partner` is the other line of a pair of edits.
    """

    line: int
    idea: str
    mends: frozenset[Check]
    partner: int | None = None


class _HopefulEdit(NamedTuple):
    """An edit that spoils no guard. `helps` has the checks whose shown call it puts right."""

    edit: Edit
    body: Body
    helps: frozenset[Check]


class Repairer:
    def __init__(self, inquiry: Inquiry, narrower: Narrower) -> None:
        self.inquiry = inquiry
        self.narrower = narrower
        self.trials = Trials(inquiry)
        self.edits_left = MAX_EDITS

    def repairs(self, failing: Failing) -> list[Repair]:
        """Return the repairs of these failures, the likeliest first."""
        found: list[Repair] = []
        for part in dict.fromkeys(check.part for check in failing):
            own = {check: narrowed for check, narrowed in failing.items() if check.part is part}
            own = {check: narrowed for check, narrowed in own.items() if not check.is_about_wording}
            if not own or any(check in repair.mends for check in own for repair in found):
                continue
            source = self.inquiry.program.source_of(part.function)
            if len(source.lines) <= MAX_LINES and self.can_replay(part):
                found += _Search(self, part, source).repairs(own)
        return sorted(found, key=lambda repair: -len(repair.mends))

    def can_replay(self, part: Part) -> bool:
        """Tell whether the Part reruns quickly, unlike a series, conversation or case of chance."""
        batches = self.inquiry.suite.batches
        own = [batches[check.id] for check in part.checks if check.cases]
        is_long = any(batch.converses or batch.is_by_chance for batch in own)
        return not (is_long or any(check.is_series for check in part.checks))


class _Search:
    def __init__(self, repairer: Repairer, part: Part, source: Sources) -> None:
        self._repairer, self._trials, self._inquiry = repairer, repairer.trials, repairer.inquiry
        body = tuple(source.body)
        self._part, self._source, self._body = part, source, body
        verdicts = self._inquiry.verdicts_of(part)
        self._function = next(verdict.function for verdict in verdicts.values() if verdict.function)
        # Test code at the top level is left out while screening, since it may be slow.
        self._idle = {
            statement for statement in body if not isinstance(statement, IMPORTS)
        } - self._reach(part)
        self._idle -= set(imported(body))
        # Calls that pass as the file stands, and must go on passing.
        self._guards: list[Probe] = []
        for check, verdict in verdicts.items():
            calls = [call for call in verdict.calls[:40] if call.passed and not call.case.again]
            self._guards += [(check, call.case) for call in calls[:: 40 // _PASSING_CASES]]

    def repairs(self, failing: Failing) -> list[Repair]:
        found: list[Repair] = []
        partial: list[_HopefulEdit] = []
        for hopeful in self._by_rank(self._body, failing, MAX_EDITS_FOR_A_PART):
            partial += [candidate for candidate in hopeful if candidate.helps != failing.keys()]
            whole = [candidate for candidate in hopeful if candidate.helps == failing.keys()]
            while whole and not self._trials.spent and len(found) < _MAX_RIVALS:
                one, guards = whole.pop(0), len(self._guards)
                if any(repair.line == one.edit.line for repair in found):
                    continue
                outcome = self._confirm(one.body)
                if outcome.passes and (mends := self._mended(one.body)):
                    found.append(Repair(one.edit.line, idea_of(one.edit), mends))
                elif outcome.failing and not outcome.spoilt:
                    partial.append(one)
                # What refuted this edit may refute its kin at little cost.
                refuting = [(check, call.case) for check, call in outcome.failing.items()]
                refuting = [
                    probe for probe in (*self._guards[guards:], *refuting) if not probe[1].again
                ]
                whole = self._surviving(whole, refuting)
            if found:
                return found
        partial.sort(key=lambda candidate: (-len(candidate.helps), candidate.edit.rank))
        for first in partial[:MAX_FIRST_EDITS]:
            if pair := self._with_one_more(first, failing):
                return pair
        return []

    def _with_one_more(self, first: _HopefulEdit, failing: Failing) -> list[Repair]:
        if self._trials.spent:
            return []
        between = self._confirm(first.body)
        if between.spoilt or not between.failing:
            return []
        traced = Edited(self._source, instrumented(first.body, self._part.names))
        left = {check: Narrowed(call) for check, call in between.failing.items()}
        for check in list(left)[:2]:
            left[check] = self._repairer.narrower.traced(check, left[check], traced)
        for hopeful in self._by_rank(first.body, left, MAX_SECOND_EDITS):
            for second in [candidate for candidate in hopeful if candidate.helps == left.keys()][
                :_MAX_RIVALS
            ]:
                if self._trials.spent:
                    return []
                if self._confirm(second.body).passes and self._mended(second.body):
                    one, other = first.edit, second.edit
                    later = frozenset(failing.keys() - first.helps) or frozenset(left)
                    return [
                        Repair(one.line, one.idea, first.helps, other.line),
                        Repair(other.line, other.idea, later, one.line),
                    ]
        return []

    def _by_rank(self, body: Body, failing: Failing, most: int) -> Iterator[list[_HopefulEdit]]:
        """Yield each rank's hopeful edits, with those nearer the end of the run first."""
        calls = [narrowed.call for narrowed in failing.values()]
        steps = sorted(
            (step for call in calls for step in call.seen.trace.steps), key=lambda step: step[0]
        )
        last_run = {step.line: step.number for step in steps}
        constants = self._inquiry.suite.assignment.constants
        shown = evidence(self._function.name, calls, constants)
        # These ran before the call did, so its trace lacks them.
        settings = {
            node.lineno for node in body if isinstance(node, ast.Assign) and node not in self._idle
        }
        candidates = edits(body, shown._replace(lines={*shown.lines, *settings}))
        candidates.sort(key=lambda edit: (edit.rank, -last_run.get(edit.line, 0)))
        del candidates[most:]
        for rank in sorted({edit.rank for edit in candidates}):
            if self._trials.spent:
                return
            tried = [edit for edit in candidates if edit.rank == rank][: self._repairer.edits_left]
            self._repairer.edits_left -= len(tried)
            yield self._surviving(self._helping(tried, failing), self._guards)

    def _helping(self, tried: Sequence[Edit], failing: Failing) -> list[_HopefulEdit]:
        shown: list[Probe] = []
        ends = {}
        # A call that ends the run hides those after it.
        for check in sorted(failing, key=lambda check: _ends_run(failing[check])):
            call, earlier = failing[check]
            shown += [(check, case) for case in (*(earlier or ()), call.case)]
            ends[check] = len(shown) - 1

        @functools.cache
        def helped(run: Run) -> frozenset[Check]:
            return frozenset(
                check for check in ends if self._trials.passes(shown, run, ends[check])
            )

        bodies = list(map(applied, tried))
        runs = self._trials.screened(self._function, self._without_idle_code(bodies), shown)
        return [_HopefulEdit(tried[at], bodies[at], helped(run)) for at, run in runs if helped(run)]

    def _surviving(
        self, hopeful: list[_HopefulEdit], probes: Sequence[Probe]
    ) -> list[_HopefulEdit]:
        if not (hopeful and probes):
            return hopeful

        @functools.cache
        def survives(run: Run) -> bool:
            return all(self._trials.passes(probes, run, at) for at in range(len(probes)))

        bodies = self._without_idle_code([candidate.body for candidate in hopeful])
        runs = self._trials.screened(self._function, bodies, probes)
        return [hopeful[index] for index, run in runs if survives(run)]

    def _without_idle_code(self, bodies: Sequence[Body]) -> list[Edited]:
        lean = (
            tuple(statement for statement in body if statement not in self._idle) for body in bodies
        )
        return [Edited(self._source, body) for body in lean]

    def _confirm(self, body: Body) -> Confirmation:
        """Run all of the Part's checks."""
        self._trials.confirmations_left -= 1
        outcome = self._trials.outcome(self._part, Edited(self._source, body))
        if outcome.spoilt and not outcome.spoilt[1].again:
            self._guards.append(outcome.spoilt)
        return outcome

    def _mended(self, body: Body) -> frozenset[Check]:
        """Return the failed checks of the Parts that this version mends; none if it spoils one."""
        touched = set(self._body) - set(body)
        whole = [self._part]
        for part in self._inquiry.suite.assignment.parts:
            if part is self._part or not touched & self._reach(part):
                continue
            if not self._repairer.can_replay(part):
                return frozenset()
            outcome = self._trials.outcome(part, Edited(self._source, body))
            constructs = [
                verdict.flaw
                for at, verdict in self._inquiry.verdicts_of(part).items()
                if at.construct
            ]
            if outcome.spoilt or (outcome.offends and not any(constructs)):
                return frozenset()
            if outcome.passes:
                whole.append(part)
        verdicts = self._inquiry.verdicts
        flawed = (
            check for check in verdicts if verdicts[check].flaw and not check.is_about_wording
        )
        return frozenset(check for check in flawed if check.part in whole)

    def _reach(self, part: Part) -> set[ast.stmt]:
        home = self._inquiry.suite.assignment.setup.home_of(part.function)
        return set(needed(self._body, part.names, home))


def _ends_run(narrowed: Narrowed) -> bool:
    stop = narrowed.call.seen.stop
    return bool(stop and stop.ends_run)
