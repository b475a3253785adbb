"""Write a few lines of Python that repeat a failing call."""

import inspect
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from grader.assignment.assignment import Assignment
from grader.assignment.compare.call import Call
from grader.core.cases.case import Given
from grader.core.cases.files import as_content
from grader.core.cases.notation import is_inline, statements
from grader.core.values import Do, Let, Raised, Seeded, Table, inside, is_object, same, show
from grader.feedback.explaining.pictures import is_grid

_WIDTH = 72
_LONGEST_FILE = 5000


def unusual_fields(value: Any) -> set[str]:
    """Return the fields of an object that are not as its constructor leaves them."""
    if not is_object(value):
        return set()
    arguments = _constructor_arguments(value)
    fresh = {} if arguments is None else vars(type(value)(*arguments.values()))
    return {name for name, field in vars(value).items() if not same(field, fresh.get(name))}


def script(
    assignment: Assignment,
    function: str,
    call: Call,
    earlier: Sequence[Given],
    printed: Sequence[str],
) -> str | None:
    """Return lines for the student's own file. `printed` lists further expressions to print.

    They work in a new, empty folder if any file is involved, so that none of the student's is lost.
    """
    cases = [*earlier, call.case]
    if any(len(text) > _LONGEST_FILE for case in cases for text in case.files.values()):
        return None
    lines = list(_imports(assignment, function, cases))
    uses_files = call.expected_files or call.seen.files or any(case.files for case in cases)
    if uses_files:
        lines += ["import os, tempfile", "my_folder = os.getcwd()", "os.chdir(tempfile.mkdtemp())"]
    if typed := "".join(f"{line}\n" for case in cases for line in case.lines):
        lines += ["import io, sys", f"sys.stdin = io.StringIO({typed!a})  # what is typed"]
    try:
        for index, case in enumerate(cases):
            for name, value in zip(call.parameters, case, strict=False):
                if name in printed or not is_inline(value):
                    lines += _ValueWriter(assignment).build(name, value, index > 0 and case.again)
            lines += _files(case)
            results = call.seen.value if case is call.case and type(call.seen.value) is list else []
            lines += _calls(statements(function, case, call.parameters, printed), case, results)
    except _Unwritable:
        return None
    lines += [f"print({expression})" for expression in printed]
    for name, mismatch in call.wrong_files.items() if not call.crash else ():
        shown = (
            f"open({name!a}, errors='replace').read()" if mismatch else f"os.path.exists({name!a})"
        )
        lines.append(f"print({shown})")
    lines += ["sys.stdin = sys.__stdin__"] if typed else []
    return "\n".join([*lines, *(["os.chdir(my_folder)"] if uses_files else [])])


def _imports(assignment: Assignment, function: str, cases: Sequence[Given]) -> Iterator[str]:
    values = [inner for case in cases for value in (*case, *case.then) for inner in inside(value)]
    setup = assignment.setup
    home = setup.home_of(function)
    if "." in (module := assignment.layout.module_of(home)) and not home.endswith("__init__.py"):
        yield f"# These lines go into {home}. Run them with: python -m {module}"
    elif assignment.settings.modules:
        yield f"# These lines go into {home}."
    for name in sorted({value.name for value in values if type(value) is Do} & setup.homes.keys()):
        if setup.home_of(name) != home:
            yield f"from {assignment.layout.module_of(setup.home_of(name))} import {name}"
    if any(type(value) is Seeded for value in values):
        yield "import random"
    if forms := {value.form for value in values if type(value) is Table}:
        yield from ["import numpy as np", *(["import pandas as pd"] if forms != {"array"} else [])]
    if any(isinstance(value, PurePath) for value in values):
        yield "from pathlib import Path"
    modules = {type(value).__module__: type(value).__name__ for value in values}
    for module in sorted(modules.keys() & {"datetime", "decimal", "fractions"}):
        is_whole = module == "datetime"  # as its values are shown
        yield "import datetime" if is_whole else f"from {module} import {modules[module]}"
    if assignment.settings.support:
        # Not `from ... import *`, which would mend a file that lacks or mistypes a constant.
        yield f"import {assignment.support.__name__}"


def _files(case: Given) -> Iterator[str]:
    for name, text in case.files.items():
        content = as_content(text)
        if "/" in name:
            yield f"os.makedirs({name.rpartition('/')[0]!a}, exist_ok=True)"
        mode = "'wb'" if type(content) is bytes else "'w', encoding='utf-8', newline=''"
        yield f"with open({name!a}, {mode}) as file:"
        yield from (f"    file.write({line!a})" for line in content.splitlines(True) or [content])


def _calls(calls: Sequence[str], case: Given, results: Sequence[Any]) -> Iterator[str]:
    """Yield the calls, printing what the last gives. One that raises must not end the run early."""
    *before, last = calls
    first = len(calls) - len(case.then)
    for at, line in enumerate(before, -first):
        if 0 <= at < len(results) and type(results[at]) is Raised:
            yield from (
                "try:",
                f"    {line}",
                "except Exception as error:",
                "    print(repr(error))",
            )
        else:
            yield line
    step = case.then[-1] if case.then else None
    if step and (type(step) is Let or step.name.endswith("=")):
        yield last
        last = last.partition(" = ")[0]
    elif case.runs and not before:
        last = f"[{last} for _ in range(20)]"
    is_only_printing = case.answer and case.answer.dialogue and not case.answer.results
    yield last if is_only_printing else f"print({last})"


class _Unwritable(Exception):
    """No few lines would rebuild the value faithfully."""


class _ValueWriter:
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
            return (
                "{" + ", ".join(f"{self.code(key)}: {self.code(value[key])}" for key in value) + "}"
            )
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
    """Return the fields that `__init__` takes, or None if it takes anything else."""
    try:
        arguments = {name: vars(value)[name] for name in inspect.signature(type(value)).parameters}
        type(value)(*arguments.values())
    except Exception:  # the author's constructor may refuse in any way
        return None
    return arguments
