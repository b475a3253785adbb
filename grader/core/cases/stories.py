"""Work on the steps of a story, in which `Let` names what `Var` uses later."""

import keyword
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from grader.core.values import Do, Let, On, Var, inside, mapped


def variables_in(value: Any) -> set[str]:
    return {part.name for part in inside(value) if type(part) is Var}


def call_of(step: Do) -> Do:
    """Return the step itself, or the call whose result it keeps or goes through."""
    holds = type(step) is Let or (type(step) is On and step.name == "__iter__")
    inner = step.args[0] if holds else None
    return inner if isinstance(inner, Do) and type(inner) is not Var else step


def name_of(step: Do) -> str:
    """Name what a step calls, such as "total", "Box" or "Box.add". It is empty for no call."""
    call = call_of(step)
    if type(call) is On:
        owner = call.args[0]
        return f"{owner.args[0] if type(owner) is Var else ''}.{call.name}"
    return "" if type(call) in (Let, Var) else call.name


def only(steps: Sequence[Do], wanted: Callable[[Do], bool]) -> list[Do]:
    """Keep the wanted steps, and those that make what they use."""
    kept: list[Do] = []
    needed: set[str] = set()
    for step in reversed(steps):
        if wanted(step) or (type(step) is Let and step.name in needed):
            kept.append(step)
            needed |= variables_in(step)
    return kept[::-1]


def with_plain_names(steps: Sequence[Do]) -> list[Do]:
    """Name each variable after its class, as in `box` and `box2`."""
    classes = {part.name: part.args[0] for part in inside(list(steps)) if type(part) is Var}
    names, counts = {}, Counter[str]()
    for step in steps:
        if type(step) is Let and step.name not in names:
            made = call_of(step).name if type(call_of(step)) is Do else ""
            cls = classes.get(step.name, made)
            word = cls.lower() if cls != cls.lower() else "items" if not cls else "it"
            word = f"a_{word}" if keyword.iskeyword(word) else word
            counts[word] += 1
            names[step.name] = word if counts[word] == 1 else f"{word}{counts[word]}"

    def renamed(value: Any) -> Any:
        is_named = type(value) in (Let, Var)
        return type(value)(names.get(value.name, value.name), *value.args) if is_named else value

    return [mapped(step, renamed) for step in steps]
