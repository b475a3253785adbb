"""A few lines of Python that repeat a failing call."""

import inspect
from collections.abc import Container, Iterator, Sequence
from pathlib import PurePath
from typing import Any

from grader.authoring.assignment import Assignment
from grader.authoring.comparing import same
from grader.explaining.pictures import is_grid, is_object, text_of
from grader.runner.packing import Again, Case, Given, Seeded

_LONGEST_INLINE = 48
_WIDTH = 72
_SPELLINGS = {
    "__str__": "str({0})",
    "__repr__": "repr({0})",
    "__len__": "len({0})",
    "__contains__": "{2} in {0}",
    "__getitem__": "{0}[{2}]",
    "__eq__": "{0} == {2}",
    "__lt__": "{0} < {2}",
    "__add__": "{0} + {2}",
    "__sub__": "{0} - {2}",
    "__mul__": "{0} * {2}",
}


def is_inline(value: object) -> bool:
    """Whether a value is written inside the call, rather than given a name before it."""
    return type(value) is Seeded or (_is_plain(value) and len(ascii(value)) <= _LONGEST_INLINE)


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple | dict | set):
        items = value.items() if isinstance(value, dict) else value
        return len(value) <= _LONGEST_INLINE and all(map(_is_plain, items))
    return not is_object(value)


def call_text(
    function: str, parameters: Sequence[str], case: Case, named: Container[str] = ()
) -> str:
    shown = (
        text_of(value, {}) if is_inline(value) and name not in named else name
        for name, value in zip(parameters, case, strict=False)
    )
    return f"{function}({', '.join(shown)})"


def statements(
    function: str, parameters: Sequence[str], case: Case, named: Container[str] = ()
) -> list[str]:
    """The call; or, for a class, the line that makes the object and each call of a method."""
    call = call_text(function, parameters, case, named)
    if not (isinstance(case, Given) and case.then):
        return [call]
    name = function.lower() if function.lower() != function else "it"
    lines = [f"{name} = {call}"]
    for do in case.then:
        arguments = ", ".join(text_of(value, {}) for value in do.args)
        usual = "{0}{1}" if do.name.startswith(".") else "{0}.{1}({2})"
        lines.append(_SPELLINGS.get(do.name, usual).format(name, do.name, arguments))
    return lines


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
    cases: Sequence[Case],
    show: Sequence[str],
) -> str | None:
    """Meant for the student's own file. `show` lists expressions to print."""
    lines = []
    if any(type(value) is Seeded for case in cases for value in case):
        lines.append("import random")
    if any(isinstance(value, PurePath) for case in cases for value in case):
        lines.append("from pathlib import Path")
    if assignment.settings.support:
        # Not `from ... import *`, which would mend a file that lacks or mistypes a constant.
        lines.append(f"import {assignment.support.__name__}")
    for index, case in enumerate(cases):
        for name, value in zip(parameters, case, strict=False):
            if name in show or not is_inline(value):
                reuse = index > 0 and type(case) is Again
                try:
                    lines += _Builder(assignment).build(name, value, reuse)
                except _Unwritable:
                    return None
        for name, text in case.files.items() if isinstance(case, Given) else ():
            lines += [
                f"with open({name!a}, 'w', encoding='utf-8') as file:",
                f"    file.write({text!a})",
            ]
        *before, last = statements(function, parameters, case, show)
        lines += [*before, f"print({last})"]
    return "\n".join(lines + [f"print({expression})" for expression in show])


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
            return f"({', '.join(map(self.code, value))}{',' * (len(value) == 1)})"
        if type(value) is dict:
            return "{" + ", ".join(f"{self.code(it)}: {self.code(value[it])}" for it in value) + "}"
        return text_of(value, {})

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
    except Exception:
        return None
    return arguments
