"""Find lines on which one small edit makes a check pass. The edit itself never leaves here.

Every bound is a count, so the same file gets the same lines everywhere.
"""

import ast
import contextlib
import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from grader.authoring.call import Call
from grader.authoring.comparing import same
from grader.authoring.part import Check, Part
from grader.authoring.suite import Suite
from grader.child.calling import PROGRAM
from grader.definitions import is_main_block, needed
from grader.errors import GraderFault
from grader.explaining.edits import Edit, Evidence, edits
from grader.explaining.narrowing import Narrowed
from grader.explaining.pictures import is_object, text_of
from grader.explaining.token_edits import Vocabulary
from grader.runner import metering
from grader.runner.interface import Function, Run
from grader.runner.packing import Again, Batch, Case
from grader.scoring.verdicts import Attempt, Verdict, judge_call, judge_run
from grader.syntax import parse

MAX_EDITS = 900
MAX_EDITS_FOR_A_PART = 450
MAX_CONFIRMATIONS = 16
MAX_CASES_CONFIRMED = 12_000
MAX_DEATHS = 3
MAX_LINES = 2000
_ROUND = 60
_PASSING_CASES = 8
_SCREENING_STEPS, _CONFIRMING_STEPS = 4000, 300_000


class Repair(NamedTuple):
    """`mends` are the checks that it makes pass; `helps`, those whose shown call it puts right."""

    line: int
    hint: str
    mends: frozenset[Check]
    helps: frozenset[Check]


Probe = tuple[Check, Case]


class Repairer:
    def __init__(self, suite: Suite, verdicts: Mapping[Check, Verdict], attempt: Attempt) -> None:
        self._suite = suite
        self._verdicts = verdicts
        self._attempt = attempt
        self._tree = ast.Module([], [])
        self._edits_left, self._confirmations_left = MAX_EDITS, MAX_CONFIRMATIONS
        self._cases_left, self._deaths = MAX_CASES_CONFIRMED, 0

    def repairs(self, failing: Mapping[Check, Narrowed]) -> list[Repair]:
        """The likeliest first."""
        found: list[Repair] = []
        for part in dict.fromkeys(check.part for check in failing):
            mended = {check for repair in found for check in repair.mends}
            if own := {it: failing[it] for it in failing if it.part is part and it not in mended}:
                found += self._for_part(part, own)
        return sorted(found, key=lambda repair: -len(repair.mends))

    def _for_part(self, part: Part, failing: Mapping[Check, Narrowed]) -> list[Repair]:
        function = self._verdicts[next(iter(failing))].function
        assert function and isinstance(function.source, str)
        if function.source.count("\n") >= MAX_LINES or not (tree := parse(function.source)):
            return []
        if not all(map(self._is_replayable, part.checks)):
            return []
        self._tree = tree
        body = [it for it in tree.body if function.name == PROGRAM or not is_main_block(it)]
        # Among edits of one rank, those nearer to the end of the run come first.
        steps = [step for it in failing.values() for step in it.call.seen.trace.steps]
        last_run = {step.line: step.number for step in sorted(steps, key=lambda it: it.number)}
        candidates = edits(body, self._evidence(function.name, failing))
        candidates.sort(key=lambda edit: (edit.rank, -last_run.get(edit.line, 0)))
        del candidates[MAX_EDITS_FOR_A_PART:]
        # Test code at the top level is left out while screening, since it may be slow.
        idle = {it for it in body if not isinstance(it, ast.Import | ast.ImportFrom)}
        idle -= self._reach(part)
        guards = self._passing_cases(part)
        found: list[Repair] = []
        for rank in sorted({edit.rank for edit in candidates}):
            if self._spent() or failing.keys() <= {it for repair in found for it in repair.mends}:
                break
            tried = [it for it in candidates if it.rank == rank][: self._edits_left]
            self._edits_left -= len(tried)
            hopeful = self._screen(function, tried, idle, failing, guards)
            while hopeful and not self._spent():
                edit, helps = hopeful.pop(0)
                rivals = [it for it in found if helps <= it.mends]
                if len(rivals) >= 3 or any(it.line == edit.line for it in rivals):
                    continue
                self._confirmations_left -= 1
                mends, spoilt = self._confirm(edit, body, part)
                found += [Repair(edit.line, edit.hint, mends, helps)] * bool(mends)
                if spoilt:  # what refuted this edit may refute its kin at little cost
                    guards += spoilt
                    hopeful = self._screen(
                        function, [it for it, _ in hopeful], idle, failing, guards
                    )
        return found

    def _spent(self) -> bool:
        return min(self._confirmations_left, self._cases_left, MAX_DEATHS - self._deaths) <= 0

    def _screen(
        self,
        function: Function,
        tried: Sequence[Edit],
        idle: Collection[ast.stmt],
        failing: Mapping[Check, Narrowed],
        guards: Sequence[Probe],
    ) -> list[tuple[Edit, frozenset[Check]]]:
        """The edits that put a shown call right and spoil no guard, those that help most first."""
        shown: list[Probe] = []
        ends = {}
        # A call that ends the run hides those after it.
        for check in sorted(failing, key=lambda it: _ends_run(failing[it].call)):
            shown += [
                (check, it) for it in (*(failing[check].earlier or ()), failing[check].call.args)
            ]
            ends[check] = len(shown) - 1
        helping = []
        for edit, run in self._runs(function, tried, idle, shown):
            if helps := frozenset(it for it in ends if _passes(shown, run, ends[it])):
                helping.append((edit, helps))
        if guards:
            runs = self._runs(function, [edit for edit, _ in helping], idle, guards)
            sound = {
                id(edit)
                for edit, run in runs
                if all(_passes(guards, run, at) for at in range(len(guards)))
            }
            helping = [it for it in helping if id(it[0]) in sound]
        return sorted(helping, key=lambda it: -len(it[1]))

    def _runs(
        self,
        function: Function,
        tried: Sequence[Edit],
        idle: Collection[ast.stmt],
        probes: Sequence[Probe],
    ) -> Iterator[tuple[Edit, Run]]:
        batch = Batch([case for _, case in probes], self._suite.assignment.classes)
        for start in range(0, len(tried), _ROUND):
            jobs = []
            for edit in tried[start : start + _ROUND] if self._deaths < MAX_DEATHS else ():
                source = tuple(it for it in edit.statements if it not in idle)
                with contextlib.suppress(SyntaxError, ValueError):  # such as `break` outside a loop
                    metering.pieces(source, self._suite.assignment.file_name)
                    jobs.append((edit, function._replace(source=source, steps=_SCREENING_STEPS)))
            runs = self._counted([(edited, batch) for _, edited in jobs])
            yield from zip([edit for edit, _ in jobs], runs, strict=True)

    def _counted(self, jobs: Sequence[tuple[Function, Batch]]) -> list[Run]:
        runs = list(self._attempt(jobs))
        self._deaths += sum(bool(it.seen[-1].stop and it.seen[-1].stop.is_costly) for it in runs)
        return runs

    def _confirm(
        self, edit: Edit, body: list[ast.stmt], own: Part
    ) -> tuple[frozenset[Check], list[Probe]]:
        """Run every check that the edit can reach. Gives those mended, or a call that it spoils."""
        touched = set(body) - set(edit.statements)
        parts = [
            it for it in self._suite.assignment.parts if it is own or touched & self._reach(it)
        ]
        checks = [check for part in parts for check in part.checks]
        if not all(map(self._is_replayable, checks)):
            return frozenset(), []
        for check in checks:
            kept = check in self._verdicts and not self._verdicts[check].flaw
            support = self._suite.assignment.support.__name__
            if kept and check.construct and check.construct.offence(_located(edit), support):
                return frozenset(), []
        mends = set()
        for part in sorted(parts, key=lambda it: it is not own):
            whole = part.function == PROGRAM and part is not own
            source = (*edit.statements, *(it for it in self._tree.body if whole and it not in body))
            jobs = {
                check: (
                    it.function._replace(source=source, steps=_CONFIRMING_STEPS),
                    self._suite.batches[check.id],
                )
                for check, it in self._verdicts.items()
                if check.part is part and check.cases and it.function
            }
            for check, run in zip(jobs, self._counted(list(jobs.values())), strict=True):
                before = self._verdicts[check]
                self._cases_left -= len(run.seen)
                try:
                    after = judge_run(check, *jobs[check], run)
                except GraderFault:
                    return frozenset(), []
                for old, new in zip(before.calls, after.calls if after.flaw else (), strict=False):
                    if old.passed and not new.passed:
                        usable = part is own and type(old.args) is not Again
                        return frozenset(), [(check, old.args)] * usable
                mends |= {check} if before.flaw and not after.flaw else set()
        return frozenset(mends), []

    def _reach(self, part: Part) -> set[ast.stmt]:
        return set(self._tree.body if part.function == PROGRAM else needed(self._tree, part.names))

    def _is_replayable(self, check: Check) -> bool:
        """Playing a series or a conversation again would take too long."""
        return not (check.is_series or (check.cases and self._suite.batches[check.id].converses))

    def _passing_cases(self, part: Part) -> list[Probe]:
        """A few of each check's first cases that pass as the file stands."""
        probes: list[Probe] = []
        for check, verdict in self._verdicts.items():
            if check.part is part:
                calls = [
                    it for it in verdict.calls[:40] if it.passed and type(it.args) is not Again
                ]
                probes += [(check, it.args) for it in calls[:: 40 // _PASSING_CASES]]
        return probes

    def _evidence(self, name: str, failing: Mapping[Check, Narrowed]) -> Evidence:
        calls = [narrowed.call for narrowed in failing.values()]
        variables: dict[str, dict[str, type | None]] = {}
        for step in (step for call in calls for step in call.seen.trace.steps):
            kinds = {
                it: None if value is None else type(value) for it, value in step.variables.items()
            }
            variables.setdefault(step.function, {}).update(kinds)
        expected = {text_of(it, {}): it for call in calls for it in call.expected_results}
        objects = [value for call in calls for value in call.args if is_object(value)]
        words = Vocabulary(
            variables={},
            constants=self._suite.assignment.constants,
            fields=sorted({field for it in objects for field in vars(it)}),
            literals=[it for it in expected.values() if type(it) in (bool, int, str)][:4],
            raised={line for it in calls if it.seen.stop for line, _ in it.seen.stop.frames},
        )
        guards = {
            (position, text_of(call.expected_results[0], {}))
            for call in calls
            for position, value in enumerate(call.args)
            if call.expected_results and not is_object(value) and not value
        }
        writes = {
            (position, field, repr(value))
            for call in calls
            for position, after in (call.expected_after or {}).items()
            if is_object(after)
            and is_object(left := call.seen.changed.get(position, call.args[position]))
            for field, value in vars(after).items()
            if type(value) in (bool, int) and not same(value, vars(left).get(field))
        }
        return Evidence(
            lines={line for call in calls for line, _ in call.seen.trace.lines},
            variables=variables,
            words=words,
            function=name,
            answers=[it for text in list(expected)[:3] if len(text) < 8 for it in _literal(text)],
            guards=[(at, it) for at, text in sorted(guards) for it in _literal(text)],
            writes=[(at, field, it) for at, field, text in sorted(writes) for it in _literal(text)],
        )


def _located(edit: Edit) -> list[ast.stmt]:
    return [ast.fix_missing_locations(copy.deepcopy(it)) for it in edit.statements]


def _literal(text: str) -> list[Any]:
    tree = parse(text)
    return [it.value for it in tree.body if isinstance(it, ast.Expr)] if tree else []


def _ends_run(call: Call) -> bool:
    return bool(call.seen.stop and call.seen.stop.ends_run)


def _passes(probes: Sequence[Probe], run: Run, index: int) -> bool:
    try:
        return index < len(run.seen) and judge_call(*probes[index], run.seen[index]).passed
    except GraderFault:
        return False
