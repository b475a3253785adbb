"""Make the author's own cases without tests: `>>>` examples, typed lines and command lines."""

import ast
import contextlib
import doctest
import importlib
import itertools
import posixpath
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from grader.authoring.deriving.drafts import Draft, draft
from grader.authoring.deriving.inputs.strategy import simplest, started
from grader.authoring.deriving.task import Material, Signature, Unit
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.errors import InputError
from grader.core.uses import DEFINITIONS, globals_read, nodes_in
from grader.core.values import Do, copy, with_tables

_BUILT_INS = {"print": "__str__", "str": "__str__", "repr": "__repr__", "len": "__len__"}
_LIBRARIES = {"np": "numpy", "numpy": "numpy", "pd": "pandas", "pandas": "pandas"}
_LIBRARIES |= dict.fromkeys(("date", "datetime", "timedelta"), "datetime")
_OPERATORS = {ast.Add: "__add__", ast.Sub: "__sub__", ast.Mult: "__mul__"}


class Example(NamedTuple):
    """`stated` is the result as the docstring has it, where the example is just the call."""

    case: Given
    stated: str = ""


def examples(unit: Unit) -> list[Example]:
    found: list[Example] = []
    for docstring in unit.docstrings:
        try:
            parsed = doctest.DocTestParser().get_examples(docstring)
            lines = [
                (line, example.want.strip())
                for example in parsed
                for line in ast.parse(example.source).body
            ]
        except (SyntaxError, ValueError) as error:
            raise InputError(
                f"an example in the docstring of {unit.name} is broken: {error}"
            ) from None
        if unit.start == Start.IMPORT:
            calls = [Do(unit.name, *example.case) for example in _calls(unit, lines)]
            found += [Example(Given(then=calls))] if calls else []
        else:
            found += _stories(unit, lines) if unit.methods else _calls(unit, lines)
    return found


def _calls(unit: Unit, lines: list[tuple[ast.stmt, str]]) -> Iterator[Example]:
    known: dict[str, Any] = {}
    for line, want in lines:
        for node in ast.walk(line):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == unit.name:
                with contextlib.suppress(LookupError, ValueError):
                    alone = isinstance(line, ast.Expr) and line.value is node
                    yield Example(
                        Given(*_arguments(node, unit.signature, known)), want if alone else ""
                    )
        _remember(line, known)


def _stories(unit: Unit, lines: list[tuple[ast.stmt, str]]) -> Iterator[Example]:
    known: dict[str, Any] = {}
    stories: list[tuple[str, Do, list[Do]]] = []
    methods = {method.name: method for method in unit.methods}
    for line, _ in lines:
        with contextlib.suppress(LookupError, ValueError):
            node = getattr(line, "value", None)
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "print" and node.args:
                node = node if isinstance(node.args[0], ast.Name) else node.args[0]
            match node:
                case ast.Call(ast.Attribute(owner, name)):
                    do = Do(name, *_arguments(node, methods[name], known))
                case ast.Call(ast.Name(name), [owner]) if name in _BUILT_INS:
                    do = Do(methods[_BUILT_INS[name]].name)
                case ast.Attribute(owner, name):
                    do = Do(methods[f".{name}"].name)
                case ast.BinOp(owner, operator, other):
                    do = Do(methods[_OPERATORS[type(operator)]].name, _value(other, known))
                case _:
                    raise LookupError
            label, made = ast.unparse(owner), _value(owner, known)
            own = [story for story in stories if story[0] == label and story[1] is made]
            if type(made) is Do and made.name == unit.name:
                if not own:
                    stories.append((label, made, []))
                (own or stories)[-1][2].append(do)
        _remember(line, known)
    return (Example(Given(*made.args, then=then)) for _, made, then in stories)


def _remember(line: ast.stmt, known: dict[str, Any]) -> None:
    match line:
        case ast.Assign([ast.Name(name)], value):
            with contextlib.suppress(LookupError, ValueError):
                known[name] = _value(value, known)


def _arguments(call: ast.Call, signature: Signature, known: dict[str, Any]) -> list[Any]:
    named = {keyword.arg: keyword.value for keyword in call.keywords}
    later = signature.parameters[len(call.args) :][: len(named)]
    return [_value(node, known) for node in (*call.args, *(named[name] for name in later))]


def _value(node: ast.expr, known: dict[str, Any]) -> Any:
    match node:
        case ast.Name(name):
            return known[name]
        case ast.Call(ast.Name("Path") | ast.Attribute(attr="Path"), [text]):
            return Path(_value(text, known))
        case ast.Call() | ast.Attribute() if globals_read(node) & _LIBRARIES.keys():
            return _evaluated(node, known)
        case ast.Call(ast.Name(name), arguments, []) if name[0].isupper():
            return Do(name, *(_value(argument, known) for argument in arguments))
        case ast.List(items):
            return [_value(item, known) for item in items]
        case ast.Tuple(items):
            return tuple(_value(item, known) for item in items)
        case ast.Dict(keys, values) if all(keys):
            pairs = zip(filter(None, keys), values, strict=True)
            return {ast.literal_eval(key): _value(value, known) for key, value in pairs}
    return ast.literal_eval(node)


def _evaluated(node: ast.expr, known: dict[str, Any]) -> Any:
    """Let the library itself make a date, an array or a frame."""
    names = {name: copy(value) for name, value in known.items()}
    for name in globals_read(node) & _LIBRARIES.keys() - known.keys():
        names[name] = importlib.import_module(_LIBRARIES[name])
        is_called = any(
            isinstance(inner, ast.Call) and ast.unparse(inner.func) == name
            for inner in ast.walk(node)
        )
        if is_called or name == "date":
            names[name] = getattr(names[name], name)
    try:
        return with_tables(eval(ast.unparse(node), names))
    except (AttributeError, NameError, TypeError) as error:
        raise ValueError(error) from None


def samples_of(unit: Unit, material: Material) -> list[Draft]:
    cases = [example.case for example in examples(unit)]
    if not cases and unit.lack:
        raise InputError(
            f"{unit.lack}. Give --tests, or add a `>>>` example, or a hint such as `int` or"
            " `list[str]`. If it is only a helper, start its name with _."
        )
    if unit.asks:
        calls = itertools.cycle(cases or [simplest(unit)])
        typed = [[line.rstrip() for line in text.splitlines()] for text in material.typed]
        cases = [call.but(typed=lines) for call, lines in zip(calls, typed, strict=False)]
    elif not (cases or unit.methods or unit.signature.parameters):
        cases = [Given()]
    if unit.reads_argv:
        count = max(len(cases), len(material.args))
        pairs = zip(itertools.cycle(cases or [Given()]), itertools.cycle(material.args))
        cases = [
            case.but(argv=shlex.split(words)) for case, words in itertools.islice(pairs, count)
        ]

    def files_of(case: Given) -> dict[str, str]:
        named = {*map(str, case), *case.lines, *case.argv, *_files_named(unit, material.files)}
        return {name: text for name, text in material.files.items() if name in named}

    return [started(unit, case.but(files=files_of(case))) for case in cases]


def with_its_files(unit: Unit, material: Material, cases: Iterable[Draft]) -> list[Draft]:
    """Add the files that the solution reads on import: a student may read them in any call."""
    loose = [statement for statement in unit.code if not isinstance(statement, DEFINITIONS)]
    is_imported = unit.start not in Start.PROGRAMS and any(
        isinstance(node, ast.Call) for node in nodes_in(loose)
    )
    own = _files_named(unit, material.files) if is_imported else {}
    return [draft(case, files={**own, **case.files}) if own else case for case in cases]


def _files_named(unit: Unit, files: Mapping[str, str]) -> dict[str, str]:
    named = {posixpath.basename(text) for text in unit.texts}
    return {name: text for name, text in files.items() if posixpath.basename(name) in named}
