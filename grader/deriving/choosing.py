"""Choose a Part's cases, and keep adding until they tell the solution from its mutants."""

import ast
import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from grader.authoring.answers import plain
from grader.cases.case import Given
from grader.child.arguments import Start
from grader.deriving.clues import Clues
from grader.deriving.drafts import Draft, distinct, key_of, size, spread
from grader.deriving.examples import examples
from grader.deriving.gathering import Gathered, gather
from grader.deriving.groups import POINTS, Group, Wanted, grouped, outcome_of
from grader.deriving.memory import in_sequences
from grader.deriving.oracle import STEPS, Oracle
from grader.deriving.phrases import Phrases
from grader.deriving.reach import obstacle
from grader.deriving.samples import Samples
from grader.deriving.solution import Unit, read_solution
from grader.deriving.tested import tested_units
from grader.editing.engine import Edit, applied, sites, top
from grader.editing.mutants import Mutant, mutants
from grader.errors import InputError
from grader.recording.variants import Variant
from grader.runner.confined import ConfinedRunner
from grader.runner.interface import Setup
from grader.sources import Edited, Sources
from grader.uses import file_of, nodes_in
from grader.values import AnyOrder, Instance, about, same

SMALLEST, SPREAD, LARGE_CASES = 80, 100, 25
# For a whole solution, and at the least for each Part.
MAX_MUTANTS, FEWEST_MUTANTS = 300, 25
_MOST_HEAVY = 4
_FEWEST = 8
# Beside the cases that tell a mutant, since a call of pandas takes as long as a hundred others.
_WITH_PACKAGES = 15
_BRANCHING = (ast.If, ast.For, ast.While, ast.ExceptHandler)


class Derived(NamedTuple):
    """A unit without `groups` has nothing to grade.

    `tried` counts the cases that the survivors were tried on; `unrun` has lines none reached.
    `dropped` has a case for each reason why some were dropped. An `obstacle` keeps it from running.
    """

    unit: Unit
    groups: list[Group]
    said: Phrases
    dropped: dict[str, Given]
    cases: Gathered | None = None
    mutants: Sequence[Mutant] = ()
    survivors: Sequence[Mutant] = ()
    unrun: Sequence[int] = ()
    tried: int = 0
    unchanged: bool = False
    forbids_test_code: bool = False
    obstacle: str = ""
    # The mutants that none of the author's own cases shows, each with a case that does.
    subtle: Sequence[tuple[Mutant, Given]] = ()


def derive(
    source: Sources,
    samples: Samples,
    seed: int = 0,
    wanted: Wanted = Wanted(),  # noqa: B008 - a tuple
    progress: Callable[[str], None] = lambda text: None,
) -> list[Derived]:
    """Where groups are `wanted`, by their checks' ids, other Parts are passed over.

    The cases that grow from a recording are grouped only where that is wanted.
    """
    file_name, beside = samples.file_name, [*samples.given, *samples.modules]
    for index, error in source.errors.items():
        raise InputError(f"{source.sections[index].label}, line {error.lineno}: {error.msg}")
    source = replace(source, data=tuple(samples.files.items()))
    only, recording = {it.partition(".")[0] for it in wanted.names}, samples.recording
    homes = {name: file_of(it) for name, it in samples.definitions(source.body).items()}
    setup = Setup(file_name, modules=beside, homes=homes, packages=samples.packages)
    with ConfinedRunner(setup) as runner:
        if recording:
            units = list(tested_units(source, samples, recording, only))
        else:
            units = in_sequences(read_solution(source, samples, only), runner, source)
        # Where the file does not load without a user, each unit runs with just what it needs.
        loose = Edited(source, tuple(source.body))
        runs_alone = any(it.start in Start.PROGRAMS for it in units) or bool(
            runner.load(loose).stop
        )
        most = max(FEWEST_MUTANTS, MAX_MUTANTS // max(1, len(units)))
        derived: list[Derived] = []
        for unit in units:
            if found := obstacle(unit.code, source.files):
                derived.append(Derived(unit, [], Phrases(unit), {}, obstacle=found))
                continue
            progress(f"Finding cases for {unit.name}")
            oracle = Oracle(runner, source, unit, runs_alone, recording.words if recording else ())
            own = {it.partition(".")[2] for it in wanted.names if it.startswith(f"{unit.id}.")}
            try:
                one = _derive(source, unit, oracle, samples, seed, most)
            except InputError:
                if recording and not wanted.names:  # its tests grade it all the same
                    continue
                raise
            # The first Part gives a point to the rule about test code.
            has_the_rule = any(it.forbids_test_code for it in derived)
            forbids = bool(recording and recording.forbids_test_code and not has_the_rule)
            if one.cases and (wanted.names or not recording):
                total = POINTS - 1 if forbids else POINTS
                groups = grouped(
                    unit, one.cases, Clues(unit).limits, total, wanted._replace(names=own)
                )
                one = one._replace(groups=groups, forbids_test_code=forbids)
            derived.append(one)
        return derived


def _derive(
    source: Sources,
    unit: Unit,
    oracle: Oracle,
    samples: Samples,
    seed: int,
    most_mutants: int,
) -> Derived:
    said, recording = Phrases(unit), samples.recording
    gathered = gather(ast.Module(source.body, []), unit, oracle, samples, said, seed)
    known, pool, drawn, asked, by_chance = gathered
    spoilt = recording and Variant.SPOILS in recording.insisted.get(unit.name, ())
    unchanged = unit.start == Start.CALL and (said.unchanged or bool(spoilt))
    if by_chance:
        return Derived(unit, [], said, oracle.dropped, gathered, unchanged=unchanged)
    if not recording:
        _confirm_examples(unit, oracle, [it for it in known if not unit.reads_the_clock])
        _confirm_enough(unit, oracle, len(known) + len(pool))
    elif not any(map(_shows_something, known)):
        return Derived(unit, [], said, oracle.dropped)
    light = [it for it in known if not it.heavy]
    known = light + spread([it for it in known if it.heavy], _MOST_HEAVY)

    if unit.id in samples.settled:
        return Derived(unit, [], said, oracle.dropped, Gathered(known, [], [], []))

    whole = [it for it in pool if not it.topic]
    chosen = whole[:SMALLEST] + spread(whole[SMALLEST : 3 * len(whole) // 4], SPREAD)
    chosen += [it for it in pool if it.topic]
    # Rare answers, such as the True of a strict test, would be lost in a plain sample.
    chosen += _rare(whole)
    if samples.packages:
        chosen = spread(list(distinct(chosen)), _WITH_PACKAGES)
    chosen, tried, survivors, unrun = list(distinct(chosen)), [], [], []
    rest, subtle = list(distinct(whole, chosen)), []
    if oracle.steps != STEPS:
        light, most_mutants = light or known[:1], most_mutants // 10
    for mutant, tree in _mutants(source, unit, samples, most_mutants):
        if isinstance(mutant, Mutant):
            tried.append(mutant)
        telling = oracle.first_difference(tree, [*light, *chosen])
        if telling is None and (telling := oracle.first_difference(tree, rest)) is not None:
            chosen.append(telling)
        if isinstance(mutant, int):
            unrun += [mutant] if telling is None else []
        elif telling is None:
            survivors.append(mutant)
        elif not any(telling is it for it in light):
            subtle.append((mutant, telling))
    small = sorted(distinct(chosen), key=size)
    # Where the promises turn away nearly all that is drawn, the pool's largest stand in.
    spare = whole[-LARGE_CASES:] if len(whole) > SMALLEST else []
    large = [*distinct([*spare, *drawn[len(drawn) // 2 :]], small)][-LARGE_CASES:]
    large = large[-_WITH_PACKAGES // 5 :] if samples.packages else large
    cases = Gathered(known, small, sorted(large, key=size), asked)
    count = len(known) + len(pool)
    found = (cases, tried, survivors, unrun, count, unchanged)
    return Derived(unit, [], said, oracle.dropped, *found, subtle=subtle)


def _shows_something(case: Draft) -> bool:
    """An object that is only made, and never looked at, shows nothing."""
    answer = case.answer
    results = [it for it in answer.results.values() if type(it) is not Instance or not case.then]
    return bool(
        results or answer.error or answer.after or answer.dialogue or answer.files or answer.fails
    )


def _rare(pool: Sequence[Draft]) -> list[Draft]:
    by_answer: dict[str, list[Draft]] = {}
    for case in pool:
        by_answer.setdefault(outcome_of(case), []).append(case)
    few = by_answer.values() if len(by_answer) <= 12 else ()
    return [case for own in few for case in own[:: len(own) // 20 + 1]]


def _mutants(
    source: Sources, unit: Unit, samples: Samples, most: int
) -> Iterator[tuple[Mutant | int, ast.Module]]:
    """Each slip; and, by its line, each branch made to raise, which shows whether it is run."""
    body = source.body
    own = nodes_in(it for it in unit.code if not samples.hands_out(it))
    own_lines = {it.lineno for it in own if isinstance(it, ast.stmt | ast.expr)}
    made = [it for it in mutants(source, [unit.name], {}) if it.line in own_lines]
    for mutant in made[:: len(made) // most + 1]:
        if not mutant.source.errors:
            yield mutant, ast.Module(list(applied(mutant.edit)), [])
    for site in sites(top(body)):
        opens = site.field in ("body", "orelse") and site.position == 0
        if opens and site.parent and isinstance(site.parent.node, _BRANCHING):
            line = site.node.lineno
            if line in own_lines:
                alarm = ast.Raise(ast.Name("KeyboardInterrupt", ast.Load()), None)
                yield line, ast.Module(list(applied(Edit(site, [alarm], line, replaces=0))), [])


def _confirm_examples(unit: Unit, oracle: Oracle, known: Sequence[Given]) -> None:
    stated = {key_of(it.case): it.stated for it in examples(unit)}
    for case in known:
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
    tests = [it.test for it in unit.promises]
    listed = all(
        isinstance(it, ast.Compare) and (it.ops[1:] or type(it.ops[0]) is ast.In) for it in tests
    )
    if not count and oracle.dropped:
        reason, case = next(iter(oracle.dropped.items()))
        remedy = "Add them to the --typed file" if case.lines else "Mend it, or give --tests"
        raise InputError(
            f"no case is left for {unit.name}: {oracle.describe(case)} {reason}. {remedy}."
        )
    if not count or (oracle.broke_a_promise and count < (2 if listed else _FEWEST)):
        raise InputError(
            f"{unit.name} accepts only {count} of the cases that were tried. Loosen its opening"
            " `assert` lines, narrow its type hints (with Literal, say), add `>>>` examples, or"
            " write this Part's rules by hand."
        )
