"""Name the kinds of input on which beginners' code often goes wrong, whatever the task."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import Any

from grader.authoring.deriving.drafts import Draft, atoms
from grader.authoring.deriving.inputs.atoms import NUMBER
from grader.authoring.deriving.task import Unit
from grader.core.cases.case import Given
from grader.core.values import show

TITLES = {
    "empty": "Empty input",
    "one_item": "A single item",
    "repeats": "Values that are equal or repeat",
    "negative": "Negative numbers",
    "zero": "Zero",
    "decimals": "Numbers with decimals",
    "capitals": "Capital letters",
    "punctuation": "Text with punctuation, digits or extra spaces",
    "dates": "Days around an anniversary, a leap day or the turn of a year",
}
_COLLECTIONS = (list, tuple, set, frozenset, dict)


def kinds_of(unit: Unit, case: Draft) -> frozenset[str]:
    kinds = frozenset(kinds_in(case, unit.texts))
    return kinds | {"dates"} if case.is_on_an_edge else kinds


def plainest_first(unit: Unit, cases: Sequence[Draft]) -> list[Draft]:
    return sorted(cases, key=lambda case: len(kinds_of(unit, case)))


def has_collections(case: Draft) -> bool:
    """Tell whether the case has anything that can be longer or shorter."""
    return bool(case.files) or any(isinstance(value, (*_COLLECTIONS, str)) for value in case)


def kinds_in(case: Given, own_texts: Container[str] = ()) -> Iterator[str]:
    """Yield the case's kinds of input. `own_texts` are the solution's, and are of no kind."""
    names = {*case.files, *(case.answer.files if case.answer else ())}
    values: list[Any] = [value for value in case if str(value) not in names]
    words = [word for word in (*case.lines, *case.argv) if word not in names]
    typed_numbers = [word for word in words if NUMBER.fullmatch(word)]
    if any("." in word for word in typed_numbers):
        yield "decimals"
    collections = [value for value in values if isinstance(value, _COLLECTIONS)]
    collections += [text.splitlines() for text in case.files.values()]
    texts = [atom for atom in atoms(values) if type(atom) is str]
    texts += [word for word in words if word not in typed_numbers]
    texts = [text for text in texts if text not in own_texts or not text]
    numbers = [atom for atom in atoms(values) if type(atom) in (int, float)]
    numbers += map(float, typed_numbers)

    if not all(collections) or not all(texts):
        yield "empty"
    elif collections and all(len(collection) == 1 for collection in collections):
        yield "one_item"
    single_numbers = [value for value in values if type(value) in (int, float)]
    items = [list(map(show, atoms(value))) for value in (*collections, single_numbers)]
    if any(len(set(own)) < len(own) for own in items):
        yield "repeats"
    if any(number < 0 for number in numbers):
        yield "negative"
    if 0 in numbers:
        yield "zero"
    if any(text != text.lower() for text in texts):
        yield "capitals"
    if any(text and not re.fullmatch(r"[^\W\d_]+( [^\W\d_]+)*", text) for text in texts):
        yield "punctuation"
