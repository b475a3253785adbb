"""A case while it is being made, with what the steps of deriving note on it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from grader.cases.case import Given
from grader.deriving.palette import size_of
from grader.values import pack


class Draft(Given):
    # The method that it is about.
    topic = ""
    # The kind of input, if the task does not say what is right for it.
    question = ""
    # For each typed line, the question that it answers.
    sites: Sequence[str] = ()
    # Whether the solution takes long over it.
    heavy = False
    # Whether its clock is near a birthday, a leap day or the like.
    is_on_an_edge = False


def draft(case: Given, **changes: Any) -> Draft:
    made = tuple.__new__(Draft, changes.pop("args", case))
    vars(made).update(vars(case), **changes)
    return made


def key_of(case: Given) -> str:
    parts = [sorted(it, key=repr) if isinstance(it, set | frozenset) else it for it in case]
    files = {name: hash(text) for name, text in case.files.items()}
    return pack([parts, case.lines, files, list(case.then), list(case.argv), case.now], room=10**8)


def distinct(cases: Iterable[Draft], others: Iterable[Given] = ()) -> Iterator[Draft]:
    met = set(map(key_of, others))
    for case in cases:
        if (key := key_of(case)) not in met:
            met.add(key)
            yield case


def size(case: Given) -> float:
    inside = [*case, case.lines, list(case.argv), [*case.files.values()], list(case.then)]
    return 10 * len(case.then) + size_of(inside)


def spread(cases: Sequence[Draft], most: int) -> list[Draft]:
    """At most so many, from all over the list."""
    if len(cases) <= most:
        return list(cases)
    return [cases[index * len(cases) // most] for index in range(most)]
