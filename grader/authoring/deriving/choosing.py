"""Choose a unit's cases, and keep adding until they tell the solution from its mutants."""

import ast
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.authoring.deriving.checks.kinds import kinds_of
from grader.authoring.deriving.drafts import Draft, distinct, outcome_of, size, spread
from grader.authoring.deriving.gathering import Cases
from grader.authoring.deriving.oracle import STEPS, Oracle
from grader.authoring.deriving.task import Task, Unit
from grader.core.editing.engine import Edit, applied, sites, top
from grader.core.editing.mutants import Mutant, mutants
from grader.core.uses import nodes_in

_SMALLEST, _SPREAD, _LARGE = 70, 80, 25
# For a whole solution, and at the least for each Part.
_MOST_MUTANTS, _FEWEST_MUTANTS = 300, 25
_MOST_HEAVY = 4
# Beside the cases that tell a mutant, since a call of pandas takes as long as a hundred others.
_WITH_PACKAGES = 15
_MOST_OUTCOMES = 12
_BRANCHING = (ast.If, ast.For, ast.While, ast.ExceptHandler)


class Coverage(NamedTuple):
    """Records what the chosen cases show, and what none of the `tried` ones does.

    `subtle` has each mutant that passes the author's own cases, with a case that it fails. `unrun`
    has the first line of each branch that no case reaches.
    """

    tried: int = 0
    mutants: Sequence[Mutant] = ()
    survivors: Sequence[Mutant] = ()
    subtle: Sequence[tuple[Mutant, Draft]] = ()
    unrun: Sequence[int] = ()


def choose(task: Task, unit: Unit, oracle: Oracle, gathered: Cases) -> tuple[Cases, Coverage]:
    light = [sample for sample in gathered.samples if not sample.heavy]
    samples = light + spread([sample for sample in gathered.samples if sample.heavy], _MOST_HEAVY)
    if unit.id in task.material.settled:
        return Cases(samples, [], [], []), Coverage()

    whole = [case for case in gathered.common if not case.topic]
    chosen = whole[:_SMALLEST] + spread(whole[_SMALLEST : 3 * len(whole) // 4], _SPREAD)
    chosen = distinct([*chosen, *_rare(unit, whole)])
    cut = [case for case in gathered.common if case.topic]
    if task.material.packages:
        chosen, cut = spread(chosen, _WITH_PACKAGES), spread(cut, _WITH_PACKAGES)
    most = max(_FEWEST_MUTANTS, _MOST_MUTANTS // len(task.units))
    if oracle.steps != STEPS:
        light, most = light or samples[:1], most // 10

    rest, tried, survivors, subtle, unrun = distinct(whole, chosen), [], [], [], []
    versions = list(_versions(task, unit, most))
    if unit.demands.tests:  # so that those which the effort allows are from all over the code
        random.Random(unit.name).shuffle(versions)
    for mutant, version in versions:
        if oracle.effort.left <= 0:
            break
        telling = oracle.first_difference(version, [*light, *cut, *chosen])
        if telling is None and (telling := oracle.first_difference(version, rest)) is not None:
            chosen.append(telling)
        if isinstance(mutant, int):
            unrun += [mutant] if telling is None else []
            continue
        tried.append(mutant)
        if telling is None:
            survivors.append(mutant)
        elif not any(telling is sample for sample in light):
            subtle.append((mutant, telling))

    # Where the promises turn away nearly all private cases, the largest common ones stand in.
    spare = whole[-_LARGE:] if len(whole) > _SMALLEST else []
    private = gathered.private[len(gathered.private) // 2 :]
    private = distinct([*spare, *private], chosen)[-(3 if task.material.packages else _LARGE) :]
    common = sorted([*distinct(chosen), *cut], key=size)
    cases = Cases(samples, common, sorted(private, key=size), gathered.questions)
    return cases, Coverage(len(samples) + len(gathered.common), tried, survivors, subtle, unrun)


def _rare(unit: Unit, cases: Sequence[Draft]) -> list[Draft]:
    """Rare answers, branches and kinds of input would be lost in a plain sample."""
    by_outcome: dict[str, list[Draft]] = {}
    by_way: dict[object, list[Draft]] = {}
    for case in cases:
        by_outcome.setdefault(outcome_of(case), []).append(case)
        if case.notes and not case.then:
            by_way.setdefault((frozenset(case.notes), kinds_of(unit, case)), []).append(case)
    few = by_outcome.values() if len(by_outcome) <= _MOST_OUTCOMES else ()
    found = [case for own in few for case in spread(own, 20)]
    return found + [case for own in list(by_way.values())[:40] for case in own[:3]]


def _versions(task: Task, unit: Unit, most: int) -> Iterator[tuple[Mutant | int, ast.Module]]:
    """Yield each mutant. Then yield each branch by its line, made to raise if it is ever run."""
    own = nodes_in(node for node in unit.code if not task.material.hands_out(node))
    own_lines = {node.lineno for node in own if isinstance(node, ast.stmt | ast.expr)}
    made = [mutant for mutant in mutants(task.source, [unit.name], {}) if mutant.line in own_lines]
    for mutant in made[:: len(made) // most + 1]:
        if not mutant.source.errors:
            yield mutant, ast.Module(list(applied(mutant.edit)), [])
    for site in sites(top(task.source.body)):
        opens = site.field in ("body", "orelse") and site.position == 0
        if opens and site.parent and isinstance(site.parent.node, _BRANCHING):
            line = site.node.lineno
            if line in own_lines:
                alarm = ast.Raise(ast.Name("KeyboardInterrupt", ast.Load()), None)
                yield line, ast.Module(list(applied(Edit(site, [alarm], line, replaces=0))), [])
