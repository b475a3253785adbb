"""Choose a Part's cases, and keep adding until they tell the solution from its mutants."""

import ast
import contextlib
import random
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.authoring.drawing import explore
from grader.cases.case import Given
from grader.child.arguments import Start
from grader.deriving.answering import answered
from grader.deriving.examples import examples
from grader.deriving.groups import Group, grouped
from grader.deriving.memory import in_sequences
from grader.deriving.oracle import Oracle
from grader.deriving.palette import LARGE, SMALL, TINY, size_of
from grader.deriving.situations import Situations
from grader.deriving.solution import Unit, read_solution
from grader.editing.engine import Edit, applied, sites, top
from grader.editing.mutants import Mutant, mutants
from grader.errors import InputError
from grader.runner.confined import ConfinedRunner
from grader.runner.interface import Setup
from grader.syntax import syntax_error
from grader.values import AnyOrder, about, pack, same

SMALLEST, SPREAD, LARGE_CASES = 150, 200, 30
MAX_MUTANTS = 400
_POOL = {TINY: 300, SMALL: 1500, LARGE: 700}
_DRAWN = 120
_FEWEST = 8
_BRANCHING = (ast.If, ast.For, ast.While, ast.ExceptHandler)


class Derived(NamedTuple):
    """`tried` counts the cases that the survivors were tried on; `unrun` has lines none reached."""

    unit: Unit
    groups: list[Group]
    survivors: list[Mutant]
    unrun: list[int]
    tried: int


class Samples(NamedTuple):
    """The author's typed lines, and the text files beside the solution."""

    typed: Sequence[str]
    files: Mapping[str, str]


def derive(
    source: str,
    file_name: str,
    samples: Samples,
    seed: int = 0,
    named: Collection[str] | None = None,
) -> list[Derived]:
    """`named` has the ids of the groups in an existing rules.py; other Parts are passed over."""
    units = read_solution(
        source, file_name, bool(samples.typed), named and {it.partition(".")[0] for it in named}
    )
    has_program = any(unit.start == Start.RUN for unit in units)
    with ConfinedRunner(Setup(file_name, "no_support", "", {})) as runner:
        return [
            _derive(
                source, unit, Oracle(runner, source, unit, has_program), samples, seed, named or ()
            )
            for unit in in_sequences(units, runner, source)
        ]


def _derive(
    source: str, unit: Unit, oracle: Oracle, samples: Samples, seed: int, named: Collection[str]
) -> Derived:
    shown = examples(unit)
    situations = Situations(unit, [it.case for it in shown], *samples)
    seen = [oracle.ask(situations.known(), guessed=False)]
    if not any("" in case.lines for case, _ in seen[0]):  # then they only end a sample's file
        situations.forget_empty_lines()
    pick = random.Random(unit.name).choice
    pool = situations.enumerated()
    pool += [situations.some(pick, size) for size, count in _POOL.items() for _ in range(count)]
    drawn: list[Given] = []
    explore(
        unit.id,
        lambda draw, st: situations.some(lambda it: draw(st.sampled_from(it)), LARGE),
        seed,
        _DRAWN,
        drawn.append,
    )

    seen += [oracle.ask(sorted(_distinct(it), key=_size), guessed=True) for it in (pool, drawn)]
    oracle.confirm_it_ends()
    cases = iter(answered(unit, [pair for own in seen for pair in own]))
    known, pool, drawn = ([next(cases) for _ in own] for own in seen)
    _confirm_examples(unit, oracle, known, {_key(it.case): it.stated for it in shown})
    known, pool, drawn = map(oracle.without_set_order, (known, pool, drawn))
    pool = sorted(_distinct(pool, known), key=_size)
    _confirm_enough(unit, oracle, len(known) + len(pool))
    oracle.confirm_it_repeats([*known, *pool[:SMALLEST]])
    pool, drawn = oracle.steady(pool), oracle.steady(list(_distinct(drawn, known)))

    rest = pool[SMALLEST : max(SMALLEST, 3 * len(pool) // 4)]
    chosen = pool[:SMALLEST] + rest[:: len(rest) // SPREAD + 1]
    # Rare answers, such as the True of a strict test, would be lost in a plain sample.
    chosen += _rare(pool)
    survivors, unrun = [], []
    for mutant, tree in _mutants(source, unit):
        if oracle.first_difference(tree, [*known, *chosen]) is not None:
            continue
        if (telling := oracle.first_difference(tree, pool)) is not None:
            chosen.append(telling)
        elif isinstance(mutant, int):
            unrun.append(mutant)
        else:
            survivors.append(mutant)
    small = sorted(_distinct(chosen), key=_size)
    # Where the promises turn away nearly all that Hypothesis draws, the pool's largest stand in.
    spare = pool[-LARGE_CASES:] if len(pool) > SMALLEST else []
    large = [*_distinct([*spare, *drawn[len(drawn) // 3 :]], small)][-LARGE_CASES:]
    own = {it.partition(".")[2] for it in named if it.startswith(f"{unit.id}.")}
    groups = grouped(
        unit, known, small, sorted(large, key=_size), situations.palette.boundaries, own
    )
    return Derived(unit, groups, survivors, unrun, len(known) + len(pool))


def _rare(pool: Sequence[Given]) -> list[Given]:
    by_answer: dict[str, list[Given]] = {}
    for case in pool:
        by_answer.setdefault(repr((case.answer.results, case.answer.error)), []).append(case)
    few = by_answer.values() if len(by_answer) <= 12 else ()
    return [case for own in few for case in own[:: len(own) // 20 + 1]]


def _mutants(source: str, unit: Unit) -> Iterator[tuple[Mutant | int, ast.Module]]:
    """Each slip; and, by its line, each branch made to raise, which shows whether it is run."""
    body = ast.parse(source).body
    made = list(mutants(source, body, [unit.name], {}))
    for mutant in made[:: len(made) // MAX_MUTANTS + 1]:
        if not syntax_error(mutant.source):
            yield mutant, ast.Module(list(applied(mutant.edit)), [])
    own_lines = {it.lineno for it in unit.nodes if isinstance(it, ast.stmt)}
    for site in sites(top(body)):
        opens = site.field in ("body", "orelse") and site.position == 0
        if opens and site.parent and isinstance(site.parent.node, _BRANCHING):
            line = site.node.lineno
            if line in own_lines:
                alarm = ast.Raise(ast.Name("KeyboardInterrupt", ast.Load()), None)
                yield line, ast.Module(list(applied(Edit(site, [alarm], line, replaces=0))), [])


def _confirm_examples(
    unit: Unit, oracle: Oracle, known: Sequence[Given], stated: Mapping[str, str]
) -> None:
    for case in known:
        with contextlib.suppress(LookupError, SyntaxError, ValueError):
            wanted, found = ast.literal_eval(stated[_key(case)]), case.answer.results[0]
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
    if not count or (oracle.broke_a_promise and count < (2 if listed else _FEWEST)):
        raise InputError(
            f"{unit.name} accepts only {count} of the cases that were tried. Loosen its opening"
            " `assert` lines, narrow its type hints (with Literal, say), add `>>>` examples, or"
            " write this Part's rules by hand."
        )


def _key(case: Given) -> str:
    parts = [sorted(it, key=repr) if isinstance(it, set | frozenset) else it for it in case]
    return pack([parts, case.lines, dict(case.files), list(case.then)], room=10**8)


def _distinct(cases: Iterable[Given], others: Iterable[Given] = ()) -> Iterator[Given]:
    met = set(map(_key, others))
    for case in cases:
        if (key := _key(case)) not in met:
            met.add(key)
            yield case


def _size(case: Given) -> float:
    return 10 * len(case.then) + size_of(
        [*case, case.lines, [*case.files.values()], list(case.then)]
    )
