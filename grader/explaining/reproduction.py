"""A few lines of Python that repeat a failing call."""

import inspect
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from grader.authoring.assignment import Assignment
from grader.cases.case import Given
from grader.cases.files import as_content
from grader.cases.notation import is_inline, statements
from grader.explaining.pictures import is_grid
from grader.values import Let, Seeded, Table, inside, is_object, same, show

_WIDTH = 72
_LONGEST_FILE = 5000


def unusual_fields(value: Any) -> set[str]:
    """The fields of an object that are not as its constructor leaves them."""
    if not is_object(value):
        return set()
    arguments = _constructor_arguments(value)
    fresh = {} if arguments is None else vars(type(value)(*arguments.values()))
    return {name for name, field in vars(value).items() if not same(field, fresh.get(name))}


def script(
    assignment: Assignment,
    function: str,
    parameters: Sequence[str],
    cases: Sequence[Given],
    printed: Sequence[str],
) -> str | None:
    """Meant for the student's own file. `printed` lists expressions to print."""
    lines = []
    values = [it for case in cases for value in (*case, *case.then) for it in inside(value)]
    if any(type(value) is Seeded for value in values):
        lines.append("import random")
    if forms := {value.form for value in values if type(value) is Table}:
        lines += ["import numpy as np", *(["import pandas as pd"] if forms != {"array"} else [])]
    if any(isinstance(value, PurePath) for value in values):
        lines.append("from pathlib import Path")
    modules = {type(value).__module__: type(value).__name__ for value in values}
    for module in sorted(modules.keys() & {"datetime", "decimal", "fractions"}):
        is_whole = module == "datetime"  # as its values are shown
        lines.append("import datetime" if is_whole else f"from {module} import {modules[module]}")
    if assignment.settings.support:
        # Not `from ... import *`, which would mend a file that lacks or mistypes a constant.
        lines.append(f"import {assignment.support.__name__}")
    for index, case in enumerate(cases):
        for name, value in zip(parameters, case, strict=False):
            if name in printed or not is_inline(value):
                reuse = index > 0 and case.again
                try:
                    lines += _Builder(assignment).build(name, value, reuse)
                except _Unwritable:
                    return None
        if any(len(text) > _LONGEST_FILE for text in case.files.values()):
            return None
        for name, text in case.files.items():
            content = as_content(text)
            mode = "'wb'" if type(content) is bytes else "'w', encoding='utf-8'"
            lines += [f"with open({name!a}, {mode}) as file:", f"    file.write({content!a})"]
        *before, last = statements(function, case, parameters, printed)
        if case.then and type(case.then[-1]) is Let:
            before, last = [*before, last], case.then[-1].name
        if case.runs and not (before or printed):
            last = f"[{last} for _ in range(20)]"
        lines += [*before, f"print({last})"]
    return "\n".join(lines + [f"print({expression})" for expression in printed])


class _Unwritable(Exception):
    """No few lines would rebuild the value faithfully."""


class _Builder:
    def __init__(self, assignment: Assignment) -> None:
        self.symbols = assignment.symbols
        self.prefix = f"{assignment.support.__name__}."

    def code(self, value: Any) -> str:
        if type(value) is str and value in self.symbols:
            return self.prefix + self.symbols[value]
        if type(value) is list:
            return f"[{', '.join(map(self.code, value))}]"
        if is_object(value):  # nested in another value, so it has to be one expression
            arguments = _constructor_arguments(value)
            if arguments is None or not same(value, type(value)(*arguments.values())):
                raise _Unwritable
            return self.construct(type(value), arguments)
        if type(value) is tuple:
            items = ", ".join(map(self.code, value))
            return f"({items},)" if len(value) == 1 else f"({items})"
        if type(value) is dict:
            return "{" + ", ".join(f"{self.code(it)}: {self.code(value[it])}" for it in value) + "}"
        return show(value)

    def construct(self, kind: type, arguments: dict[str, Any]) -> str:
        return f"{self.prefix}{kind.__name__}({', '.join(map(self.code, arguments.values()))})"

    def build(self, name: str, value: Any, reuse: bool) -> Iterator[str]:
        if not is_object(value):
            yield from self.assign(name, value)
            return
        kind, fields = type(value), vars(value)
        arguments = _constructor_arguments(value)
        if reuse:
            fresh = arguments or {}
        elif arguments is None:
            yield f"{name} = object.__new__({self.prefix}{kind.__name__})"
            fresh = {}
        else:
            yield f"{name} = {self.construct(kind, arguments)}"
            fresh = vars(kind(*arguments.values()))
        for field, wanted in fields.items():
            if field not in fresh or not same(wanted, fresh[field]):
                yield from self.set_field(f"{name}.{field}", wanted, fresh.get(field))

    def set_field(self, target: str, wanted: Any, fresh: Any) -> Iterator[str]:
        if is_grid(wanted) and is_grid(fresh) and len(wanted) == len(fresh):
            cells = [
                f"{target}[{row}][{col}] = {self.code(cell)}"
                for row, line in enumerate(wanted)
                for col, cell in enumerate(line)
                if not same([cell], fresh[row][col : col + 1])
            ]
            if len(cells) <= len(wanted) + 2 and len(wanted[0]) == len(fresh[0]):
                yield from cells
                return
        yield from self.assign(target, wanted)

    def assign(self, target: str, value: Any) -> Iterator[str]:
        line = f"{target} = {self.code(value)}"
        if len(line) <= _WIDTH or type(value) not in (list, dict):
            yield line
            return
        if type(value) is dict:
            brackets, items = "{}", [f"{self.code(key)}: {self.code(value[key])}" for key in value]
        else:
            brackets, items = "[]", list(map(self.code, value))
        yield f"{target} = {brackets[0]}"
        line = "   "
        for item in items:
            # Inside brackets a line may break after any comma that is not in a string.
            quoted = "'" in item or '"' in item
            for piece in [item] if quoted else item.split(", "):
                new_row = is_grid(value) and piece.startswith("[")
                if line.strip() and (new_row or len(line) + len(piece) + 2 > _WIDTH):
                    yield line
                    line = "   "
                line += f" {piece},"
        yield line
        yield brackets[1]


def _constructor_arguments(value: Any) -> dict[str, Any] | None:
    """The fields that `__init__` takes, or None if it takes anything else."""
    try:
        arguments = {name: vars(value)[name] for name in inspect.signature(type(value)).parameters}
        type(value)(*arguments.values())
    except Exception:  # the author's constructor may refuse in any way
        return None
    return arguments
