"""Plain phrases in a docstring that say what input is meant, and what is left open."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from grader.cases.case import Given
from grader.deriving.palette import atoms
from grader.deriving.solution import Signature, Unit
from grader.values import show

_SIZED = (list, tuple, set, frozenset, dict, str)


def _each_number(test: Callable[[float], bool]) -> Callable[[Any], bool]:
    return lambda value: all(test(it) for _, it in atoms(value) if type(it) in (int, float))


def _is_sorted(value: Any) -> bool:
    is_plain = type(value) in (list, tuple) and len({type(it) for it in value} - {float}) < 2
    return not is_plain or any(type(it) is dict for it in value) or list(value) == sorted(value)


# What an input may be said to be: how that is written, and its test.
_QUALITIES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "not negative": (
        r"(not|never) negative|non-?negative|(zero|0) or (more|greater|larger)|at least (zero|0)\b",
        _each_number(lambda it: it >= 0),
    ),
    "positive": (
        r"positive|(greater|more|larger) than (zero|0)\b|above (zero|0)\b|at least 1\b",
        _each_number(lambda it: it > 0),
    ),
    "not zero": (r"(not|never) (zero|0)\b|non-?zero", _each_number(bool)),
    "not empty": (
        r"(not|never) empty|non-?empty|at least one\b",
        lambda value: not isinstance(value, _SIZED) or bool(value),
    ),
    "sorted": (r"(already )?sorted|in (ascending|increasing) order", _is_sorted),
    "without repeats": (
        r"(all )?(distinct|different|unique)|no (duplicates|repeats)",
        lambda value: type(value) not in (list, tuple) or len(set(map(show, value))) == len(value),
    ),
    "one character": (
        r"(a single|one) (character|letter)",
        lambda value: type(value) is not str or len(value) == 1,
    ),
}
_VERB = r"(?:is|are|has|have|holds|must be|will be|is assumed to be)(?: always)?(?: an?)?"
_NOUNS = r"the (?:list|text|string|input|numbers?|argument|sequence)"
_TYPES = "list|integer|int|number|string"
_CONDITION = re.compile(r"\b(if|when|whether|unless|until|while|that|which|where)\b")
# The kinds of input that are open questions, and the words by which a docstring names them.
KINDS = {
    "empty": "empty|no items",
    "negative": "negative|below zero",
    "unmet": "empty|no items|missing|not (in|found)",
    "zero": r"\bzero\b",
    "ties": r"\b(ties?|tied|equal(ly)?)\b",
    "capitals": r"\bcase\b|capital",
    "decimals": "decimal",
    "raises": "raise|error",
    "repeats": r"distinct|different|unique|repeat|duplicate|twice",
    "order": r"\bsort|\border",
}


class Promise(NamedTuple):
    """A `parameter` that is empty stands for all."""

    parameter: str
    quality: str


class Phrases:
    def __init__(self, unit: Unit) -> None:
        prose = (re.sub(r"(?ms)^\s*>>>.*?(^\s*$|\Z)", "", it) for it in unit.docstrings)
        self._text = " ".join(" ".join(prose).replace("`", "").split()).lower()
        self._signature = unit.signature
        self._methods = {it.name: it for it in unit.methods}
        names = [name for it in (unit.signature, *unit.methods) for name in it.parameters]
        self.promises = list(dict.fromkeys(self._promises(names)))
        self.any_order = bool(
            re.search(r"in any order|order (does not|doesn't) matter", self._text)
        )
        self.unchanged = bool(
            re.search(
                r"(not|n't|without) (be )?(chang|modif|alter|mutat)\w* (the|its|it\b)", self._text
            )
        )

    def _promises(self, names: list[str]) -> Iterator[Promise]:
        subject = "|".join([*(re.escape(it.lower()) for it in names), _NOUNS])
        by_name = {it.lower(): it for it in names}
        for clause in re.split(r"[.;]( |$)", self._text):
            for quality, (written, _) in _QUALITIES.items():
                stated = rf"\b(?:(?P<also>{subject}) and )?(?P<name>{subject}) {_VERB} ({written})"
                described = rf"\b(?:an?) (?:{written}) (?:[a-z]+ )?(?P<name>{subject}|{_TYPES})\b"
                for found in (*re.finditer(stated, clause), *re.finditer(described, clause)):
                    before = re.sub(r"(assume|note|given) that", "", clause[: found.start()])
                    is_result = re.search(r"\b(returns?|gives?|raises?( \w+)? (for|on)) $", before)
                    if not (_CONDITION.search(before) or is_result or "raise" in clause):
                        for name in filter(None, found.groupdict().values()):
                            yield Promise(by_name.get(name, ""), quality)

    def names(self, kind: str) -> bool:
        return kind in KINDS and bool(re.search(KINDS[kind], self._text))

    def allow(self, case: Given) -> bool:
        calls: list[tuple[Signature, Any]] = [(self._signature, case)]
        calls += [(self._methods[it.name], it.args) for it in case.then if it.name in self._methods]
        return all(
            _QUALITIES[quality][1](value)
            for signature, values in calls
            for name, value in zip(signature.parameters, values, strict=False)
            for parameter, quality in self.promises
            if parameter in ("", name)
        )

    def taken(self) -> Iterator[str]:
        for parameter, quality in self.promises:
            yield f"{parameter or 'the input'} is {quality}"
        if self.any_order:
            yield "the result may come in any order"
        if self.unchanged:
            yield "the arguments must not change"
