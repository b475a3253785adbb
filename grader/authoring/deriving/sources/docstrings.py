"""Read the plain phrases in a docstring that narrow the input, or say what is free.

No phrase ever widens the input, so one that is misread costs no student a point for new cases.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from grader.authoring.deriving.drafts import atoms
from grader.authoring.deriving.task import Demands, Promise, Signature, Unit
from grader.core.cases.case import Given
from grader.core.values import show

_SIZED = (list, tuple, set, frozenset, dict, str)


def _each_number(test: Callable[[float], bool]) -> Callable[[Any], bool]:
    return lambda value: all(test(atom) for atom in atoms(value) if type(atom) in (int, float))


def _is_sorted(value: Any) -> bool:
    is_plain = type(value) in (list, tuple) and len({type(item) for item in value} - {float}) < 2
    return not is_plain or any(type(item) is dict for item in value) or list(value) == sorted(value)


# What an input may be said to be: how that is written, and its test.
_QUALITIES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "not negative": (
        r"(not|never) negative|non-?negative|(zero|0) or (more|greater|larger)|at least (zero|0)\b",
        _each_number(lambda number: number >= 0),
    ),
    "positive": (
        r"positive|(greater|more|larger) than (zero|0)\b|above (zero|0)\b|at least 1\b",
        _each_number(lambda number: number > 0),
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
_ANY_ORDER = re.compile(r"in any order|order (does not|doesn't) matter")
_UNCHANGED = re.compile(r"(not|n't|without) (be )?(chang|modif|alter|mutat)\w* (the|its|it\b)")
_CONDITION = re.compile(r"\b(if|when|whether|unless|until|while|that|which|where)\b")


def demands_in(unit: Unit) -> Demands:
    prose = (re.sub(r"(?ms)^\s*>>>.*?(^\s*$|\Z)", "", text) for text in unit.docstrings)
    text = " ".join(" ".join(prose).replace("`", "").split()).lower()
    names = [name for function in (unit.signature, *unit.methods) for name in function.parameters]
    return Demands(
        promises=list(dict.fromkeys(_promises(text, names))),
        any_order=bool(_ANY_ORDER.search(text)),
        unchanged=bool(_UNCHANGED.search(text)),
    )


def _promises(text: str, names: list[str]) -> Iterator[Promise]:
    subject = "|".join([*(re.escape(name.lower()) for name in names), _NOUNS])
    by_name = {name.lower(): name for name in names}
    for clause in re.split(r"[.;]( |$)", text):
        for quality, (written, _) in _QUALITIES.items():
            stated = rf"\b(?:(?P<also>{subject}) and )?(?P<name>{subject}) {_VERB} ({written})"
            described = rf"\b(?:an?) (?:{written}) (?:[a-z]+ )?(?P<name>{subject}|{_TYPES})\b"
            for found in (*re.finditer(stated, clause), *re.finditer(described, clause)):
                before = re.sub(r"(assume|note|given) that", "", clause[: found.start()])
                is_result = re.search(r"\b(returns?|gives?|raises?( \w+)? (for|on)) $", before)
                if not (_CONDITION.search(before) or is_result or "raise" in clause):
                    for name in filter(None, found.groupdict().values()):
                        yield Promise(by_name.get(name, ""), quality)


def keeps_the_promises(unit: Unit, case: Given) -> bool:
    methods = {method.name: method for method in unit.methods}
    calls: list[tuple[Signature, Any]] = [(unit.signature, case)]
    calls += [(methods[step.name], step.args) for step in case.then if step.name in methods]
    return all(
        _QUALITIES[quality][1](value)
        for parameter, quality in unit.demands.promises
        for signature, values in calls
        for name, value in zip(signature.parameters, values, strict=False)
        if parameter in ("", name)
    )


def in_words(demands: Demands) -> Iterator[str]:
    for parameter, quality in demands.promises:
        yield f"{parameter or 'the input'} is {quality}"
    if demands.any_order:
        yield "the result may come in any order"
    if demands.unchanged:
        yield "the arguments must not change"
