"""Sort a Part's cases into a few checks that a student understands, and share out its points."""

import itertools
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from grader.cases.case import Given
from grader.deriving.palette import atoms
from grader.deriving.solution import Unit
from grader.values import Raised

POINTS = 10
# What a file earns at most by knowing the examples and giving one answer otherwise.
_MOST_BY_ROTE = 4
_MAX_GROUPS = 7
_MAX_OUTCOMES = 5
_TITLES = {
    "empty": "It is right when the input is empty.",
    "one_item": "It is right for a single item.",
    "repeats": "It is right when values are equal or repeat.",
    "negative": "It is right for zero and for negative numbers.",
    "boundaries": "It is right at, and next to, each limit in the task.",
    "raises": "Input that is not allowed raises the right exception.",
    "ordinary": "It is right for ordinary small cases.",
    "large": "It is right for larger cases.",
}
_SIZED = (list, tuple, set, frozenset, dict, str)


class Group(NamedTuple):
    name: str
    title: str
    cases: list[Given]
    points: int = 1


def grouped(
    unit: Unit,
    known: Sequence[Given],
    small: Sequence[Given],
    large: Sequence[Given],
    boundaries: Collection[float],
    named: Collection[str],
) -> list[Group]:
    """`named` are groups that rules.py already has, which stay even if they are small."""
    outcomes = list(dict.fromkeys(_outcome(it) for it in small if not it.answer.error))
    few = 1 < len(outcomes) <= _MAX_OUTCOMES and all(len(it) < 24 for it in outcomes)
    by_outcome = _names_of(outcomes, named)
    titles, cases = dict(_TITLES), dict[str, list[Given]]()
    for case in small:
        name = _shape(case, boundaries)
        if not name and case.then:
            name = f"after_{case.then[-1].name.strip('._')}"
            titles[name] = f"A few calls that end with {case.then[-1].name} give the right results."
        elif not name and few and case.answer.results and not case.answer.after:
            name = by_outcome[_outcome(case)]
            titles[name] = f"It gives {_outcome(case)} when it should."
        cases.setdefault(name or "ordinary", []).append(case)

    source = "sample of typed lines" if unit.asks else "example in the docstring"
    examples = [
        Group("example_1", f"The first {source} comes out right.", list(known[:1])),
        Group("example_2", f"Each further {source} comes out right.", list(known[1:])),
    ]
    examples = [it for it in examples if it.cases]
    while True:
        free = sorted(cases.keys() - {"ordinary", *named}, key=lambda it: (len(cases[it]), it))
        same = Counter(answer for own in cases.values() if (answer := _only_outcome(own)))
        by_rote = [
            it for it in free if same[_only_outcome(cases[it])] + len(examples) > _MOST_BY_ROTE
        ]
        surplus = by_rote or (free if len(cases) > _MAX_GROUPS else [])
        if not surplus:
            break
        cases.setdefault("ordinary", []).extend(cases.pop(surplus[0]))
    order = {id(case): at for at, case in enumerate(small)}
    cases |= {"large": list(large)} if large else {}
    groups = [
        Group(name, titles[name], sorted(cases[name], key=lambda it: order.get(id(it), 0)))
        for name in sorted(
            cases, key=lambda it: (it in ("ordinary", "large"), list(titles).index(it))
        )
    ]
    return (
        examples + _with_points(groups, POINTS - len(examples))
        if groups
        else _with_points(examples, POINTS)
    )


def _names_of(outcomes: Sequence[str], named: Collection[str]) -> dict[str, str]:
    """A group's name for each outcome. "A" and "A+" differ, unless rules.py has them as one."""
    names: dict[str, str] = {}
    for outcome in sorted(outcomes, key=len):
        plain = "gives_" + "".join(filter(str.isalnum, outcome.replace("-", "minus"))).lower()
        options = itertools.chain([plain], (f"{plain}_{number}" for number in itertools.count(2)))
        name = next(it for it in options if it not in names.values())
        names[outcome] = plain if plain in named and name not in named else name
    return names


def _with_points(groups: list[Group], total: int) -> list[Group]:
    """The points that are left go to groups that no single answer passes, the last ones first."""
    varied = [it.name for it in reversed(groups) if not _only_outcome(it.cases)]
    extra = Counter(
        itertools.islice(itertools.cycle(varied or [groups[-1].name]), max(0, total - len(groups)))
    )
    return [it._replace(points=1 + extra[it.name]) for it in groups]


def _outcome(case: Given) -> str:
    answer = case.answer
    printed = "".join(turn.printed for turn in answer.dialogue or ())
    effects = [it for it in (answer.error, printed, answer.after, answer.files) if it]
    return ", ".join(map(repr, [*answer.results.values(), *effects]))


def _only_outcome(cases: Sequence[Given]) -> str:
    """The answer, if all cases have the same one; else nothing."""
    outcomes = set(map(_outcome, cases))
    return outcomes.pop() or "None" if len(outcomes) == 1 else ""


def _shape(case: Given, boundaries: Collection[float]) -> str:
    if case.answer.error or any(type(it) is Raised for it in case.answer.results.values()):
        return "raises"
    if case.then:
        return ""
    values: list[Any] = [it for it in case if str(it) not in case.files]
    values += [text.splitlines() for text in case.files.values()]
    if case.lines:
        values += [int(it) for it in case.lines if it.removeprefix("-").isdecimal()]
        return "boundaries" if any(it in boundaries for it in values if type(it) is int) else ""
    sized = [it for it in values if isinstance(it, _SIZED)]
    containers = [it for it in sized if not isinstance(it, str)] or sized
    numbers = [it for it in values if type(it) in (int, float)]
    if not all(containers):
        return "empty"
    if _repeats(dict(enumerate(values))):
        return "repeats"
    if containers and all(len(it) == 1 for it in containers):
        return "one_item"
    if any(it in boundaries for it in numbers):
        return "boundaries"
    inside = [it for _, it in atoms(values) if type(it) in (int, float)]
    return "negative" if any(it <= 0 for it in inside) else ""


def _repeats(values: Mapping[int, Any]) -> bool:
    found = [(type(it), it) for value in values.values() for _, it in atoms(value)]
    return len(set(found)) < len(found)
