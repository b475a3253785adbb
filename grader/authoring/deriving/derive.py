"""Go the whole way from a solution to its checks: read the task, gather, choose, and sort."""

import ast
import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from grader.assignment.compare.answers import plain
from grader.authoring.deriving.checks.behaviours import checks_for
from grader.authoring.deriving.checks.group import DraftCheck
from grader.authoring.deriving.checks.refreezing import fitted_to
from grader.authoring.deriving.choosing import Coverage, choose
from grader.authoring.deriving.drafts import Draft, distinct, draft, key_of, size
from grader.authoring.deriving.gathering import Cases, Gatherer
from grader.authoring.deriving.helpers import inner_calls
from grader.authoring.deriving.oracle import FOR_AN_ADDED_CHECK, Effort, Oracle
from grader.authoring.deriving.sources.reach import obstacle
from grader.authoring.deriving.sources.reading import read_task
from grader.authoring.deriving.sources.samples import examples
from grader.authoring.deriving.task import Material, Task, Unit
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.cases.digest import digest_of
from grader.core.errors import InputError
from grader.core.sources import Edited, Sources
from grader.core.uses import file_of
from grader.core.values import AnyOrder, Instance, about, same
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.interface import Setup

_FEWEST_CASES = 8
_MOST_INNER_CALLS = 300
# Each unit may take the least. Once the units so far have taken too much, the rest get no cases.
_LEAST_EFFORT, _MOST_OVERDRAWN = FOR_AN_ADDED_CHECK / 12, 2 * FOR_AN_ADDED_CHECK


class Derived(NamedTuple):
    """A unit without `cases` has nothing to grade, perhaps because of an `obstacle`.

    `dropped` has a case for each reason why some were dropped. `remarks` are for the author.
    """

    unit: Unit
    cases: Cases | None = None
    coverage: Coverage = Coverage()
    dropped: Mapping[str, Given] = {}
    obstacle: str = ""
    groups: Sequence[DraftCheck] = ()
    remarks: Sequence[str] = ()


class _Work(NamedTuple):
    oracle: Oracle
    gatherer: Gatherer


def derive(
    source: Sources,
    material: Material,
    seed: int = 0,
    rules: Mapping[str, Sequence[Given]] = {},
    progress: Callable[[str], None] = lambda text: None,
) -> list[Derived]:
    """Derive the cases of each unit, and sort them into checks.

    `rules` has the ids of the checks that rules.py has already, each with its cases so far. Beside
    a course's tests there are no rules, and the cases are not sorted into checks.
    """
    for index, error in source.errors.items():
        raise InputError(f"{source.sections[index].label}, line {error.lineno}: {error.msg}")
    source = replace(source, data=tuple(material.files.items()))
    homes = {name: file_of(node) for name, node in material.definitions(source.body).items()}
    modules = [*material.given, *material.modules]
    setup = Setup(material.file_name, modules=modules, homes=homes, packages=material.packages)
    is_added = bool(material.recording and not rules)
    with ConfinedRunner(setup) as runner:
        task = read_task(source, material, runner, {name.partition(".")[0] for name in rules})
        # Where the file does not load without a user, each unit runs with just what it needs.
        runs_alone = any(unit.start in Start.PROGRAMS for unit in task.units) or bool(
            runner.load(Edited(source, tuple(source.body))).stop
        )
        derived: dict[str, Derived] = {}
        work: dict[str, _Work] = {}
        left = FOR_AN_ADDED_CHECK if is_added else math.inf
        for done, unit in enumerate(task.units):
            if left < -_MOST_OVERDRAWN:
                break
            if found := obstacle(unit.code, source.files):
                derived[unit.id] = Derived(unit, obstacle=found)
                continue
            progress(f"Finding cases for {unit.name}")
            share = max(left / (len(task.units) - done), _LEAST_EFFORT)
            effort = Effort(share, len(source.lines), bool(material.packages))
            oracle = Oracle(runner, source, unit, runs_alone, effort)
            # A course's tests grade a unit all the same, if no case can be made for it.
            with contextlib.suppress(*[InputError] if is_added else []):
                work[unit.id] = _Work(oracle, Gatherer(task, unit, oracle, seed))
                derived[unit.id] = _with_cases(task, unit, work[unit.id])
            left -= effort.spent
        if is_added:
            return list(derived.values())
        for name in list(derived):
            derived |= _with_inner_calls(source, name, derived, work)
        return [
            _with_checks(one, work[name].gatherer, rules) if one.cases else one
            for name, one in derived.items()
        ]


def _with_cases(task: Task, unit: Unit, work: _Work) -> Derived:
    oracle, cases = work.oracle, work.gatherer.cases
    if cases.by_chance:
        return Derived(unit, cases, dropped=oracle.dropped)
    if not unit.demands.tests:
        _confirm_examples(unit, oracle, [] if unit.reads_the_clock else cases.samples)
        _confirm_enough(unit, oracle, len(cases.samples) + len(cases.common))
    elif not any(map(_shows_something, cases.samples)):
        return Derived(unit, dropped=oracle.dropped)
    return Derived(unit, *choose(task, unit, oracle, cases), oracle.dropped)


def _with_inner_calls(
    source: Sources, name: str, derived: Mapping[str, Derived], work: Mapping[str, _Work]
) -> dict[str, Derived]:
    """Return the unit, whose answers now name the calls they rely on, and the units it calls."""
    caller = derived[name]
    used = {node.name for node in caller.unit.code if isinstance(node, ast.FunctionDef)} - {name}
    helpers = [
        one.unit
        for one in derived.values()
        if one.unit.name in used and one.unit.start == Start.CALL and not one.unit.asks
        if one.cases and not one.cases.by_chance
    ]
    if not (helpers and caller.cases) or caller.cases.by_chance:
        return {}
    changed: dict[str, list[Draft]] = {}
    calls: dict[str, list[Draft]] = {}
    for field in ("samples", "common", "private"):
        cases: list[Draft] = getattr(caller.cases, field)
        changed[field] = []
        for case, inner in zip(
            cases, inner_calls(source, work[name].oracle, cases, helpers), strict=True
        ):
            relies_on = [[helper.name, digest_of(call)] for helper, call in inner]
            changed[field].append(draft(case, answer=case.answer._replace(relies_on=relies_on)))
            for helper, call in inner:
                calls.setdefault(helper.id, []).append(call)
    found = {name: caller._replace(cases=caller.cases._replace(**changed))}
    for helper_id, own in calls.items():
        old = derived[helper_id].cases
        assert old
        new = distinct(own, [*old.samples, *old.common, *old.private])[:_MOST_INNER_CALLS]
        common = sorted([*old.common, *work[helper_id].gatherer.answers_for(new)], key=size)
        found[helper_id] = derived[helper_id]._replace(cases=old._replace(common=common))
    return found


def _with_checks(one: Derived, gatherer: Gatherer, rules: Mapping[str, Sequence[Given]]) -> Derived:
    assert one.cases
    groups = checks_for(one.unit, one.cases, gatherer.branches)
    if not rules:
        return one._replace(groups=groups)
    prefix = f"{one.unit.id}."
    own = {
        name.removeprefix(prefix): cases for name, cases in rules.items() if name.startswith(prefix)
    }
    groups, remarks = fitted_to(own, groups, one.unit, gatherer.answers_for)
    return one._replace(groups=groups, remarks=remarks)


def _shows_something(case: Draft) -> bool:
    """An object that is only made, and never looked at, shows nothing."""
    answer = case.answer
    results = [
        result
        for result in answer.results.values()
        if type(result) is not Instance or not case.then
    ]
    return bool(
        results or answer.error or answer.after or answer.dialogue or answer.files or answer.fails
    )


def _confirm_examples(unit: Unit, oracle: Oracle, samples: Sequence[Given]) -> None:
    stated = {key_of(example.case): example.stated for example in examples(unit)}
    for case in samples:
        with contextlib.suppress(LookupError, SyntaxError, ValueError):
            wanted, found = ast.literal_eval(stated[key_of(case)]), plain(case.answer.results[0])
            close = about(wanted, 0.01)
            if not (wanted == found or same(close, found) or same(AnyOrder(close), found)):
                raise InputError(
                    f"the docstring says that {oracle.describe(case)} is {wanted!r}, but"
                    f" {unit.name} gives {found!r}. Mend one of the two."
                )


def _confirm_enough(unit: Unit, oracle: Oracle, count: int) -> None:
    """A promise that lists its values, or gives their range, may rightly allow only a few."""
    tests = [statement.test for statement in unit.asserts]
    is_listed = all(
        isinstance(test, ast.Compare) and (test.ops[1:] or type(test.ops[0]) is ast.In)
        for test in tests
    )
    if not count and oracle.dropped:
        reason, case = next(iter(oracle.dropped.items()))
        remedy = "Add them to the --typed file" if case.lines else "Mend it, or give --tests"
        raise InputError(
            f"no case is left for {unit.name}: {oracle.describe(case)} {reason}. {remedy}."
        )
    if not count or (oracle.broke_a_promise and count < (2 if is_listed else _FEWEST_CASES)):
        raise InputError(
            f"{unit.name} accepts only {count} of the cases that were tried. Loosen its opening"
            " `assert` lines, narrow its type hints (with Literal, say), add `>>>` examples, or"
            " write this Part's rules by hand."
        )
