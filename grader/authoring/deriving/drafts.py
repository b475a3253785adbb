"""A draft is a case while it is being made, with what the steps of deriving note on it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from grader.assignment.compare.answers import plain
from grader.core.cases.case import Given
from grader.core.values import Do, Table, Var, pack, show


class Draft(Given):
    # The method that it is about.
    topic = ""
    # The kind of input, if the task does not say what is right for it.
    question = ""
    # For each typed line, the question that it answers.
    sites: Sequence[str] = ()
    # Whether the solution takes long over it.
    heavy = False
    # Whether its clock is near an anniversary, a leap day or the like.
    is_on_an_edge = False
    # What the solution noted on its way through the case. See `branches.py`.
    notes: Sequence[str] = ()
    # How many of its words are made up. It then reads less well than its length suggests.
    made_up_words = 0


def draft(case: Given, **changes: Any) -> Draft:
    made = tuple.__new__(Draft, changes.pop("args", case))
    vars(made).update(vars(case), **changes)
    return made


def key_of(case: Given) -> str:
    args = [sorted(arg, key=repr) if isinstance(arg, set | frozenset) else arg for arg in case]
    files = {name: hash(text) for name, text in case.files.items()}
    return pack([args, case.lines, files, list(case.then), list(case.argv), case.now], room=10**8)


def distinct(cases: Iterable[Draft], others: Iterable[Given] = ()) -> list[Draft]:
    """Return each case once, without those that are among the others."""
    met, kept = set(map(key_of, others)), []
    for case in cases:
        if (key := key_of(case)) not in met:
            met.add(key)
            kept.append(case)
    return kept


def spread(cases: Sequence[Draft], most: int) -> list[Draft]:
    """Return at most so many cases, from all over the list."""
    if len(cases) <= most:
        return list(cases)
    return [cases[index * len(cases) // most] for index in range(most)]


def atoms(value: Any) -> Iterator[Any]:
    """Yield the numbers, texts and other values in it that hold no further ones."""
    if isinstance(value, dict):
        yield from atoms(list(value.items()))
    elif isinstance(value, Do):
        yield from () if isinstance(value, Var) else atoms(value.args)
    elif isinstance(value, list | tuple | set | frozenset):
        for item in sorted(value, key=repr) if isinstance(value, set | frozenset) else value:
            yield from atoms(item)
    else:
        yield value


def size(case: Given) -> float:
    """Rate how hard the case is to take in: calls count most, then items, then their sizes."""
    total = 10.0 * len(case.then) + 2 * getattr(case, "made_up_words", 0)
    for atom in atoms([*case, case.lines, list(case.argv), [*case.files.values()], case.then]):
        total += 1
        if type(atom) is Table:
            total += len(atom.cells)
        elif isinstance(atom, str):
            is_a_word = atom[1:] and atom.isalnum()
            total += len(atom) / 2 + (0 if is_a_word or atom.isdigit() or atom[4:] else 2)
        elif type(atom) in (int, float) and math.isfinite(min(abs(atom), 1e300)):
            total += math.log1p(min(abs(atom), 1e300)) / 20 + (0.1 if atom < 0 else 0)
    return total


def outcome_of(case: Given) -> str:
    """Return all of the case's answer, as text."""
    answer = case.answer
    printed = "".join(turn.printed for turn in answer.dialogue or ())
    effects = filter(None, (answer.error, printed, answer.after, answer.files, answer.fails))
    return ", ".join(map(show, [*map(plain, answer.results.values()), *effects]))
