"""Find the units of a solution that has no tests: its public definitions, and the program."""

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from grader.authoring.deriving.inputs.hints import is_readable
from grader.authoring.deriving.sources import classes
from grader.authoring.deriving.task import Material, Signature, Unit
from grader.core.arguments import Start
from grader.core.errors import InputError
from grader.core.sources import Sources
from grader.core.syntax import promises
from grader.core.uses import DEFINITIONS, PROGRAM, bound_by, file_of, needed, nodes_in, words_in

_SHOWING = {"print", "stdout", "open", "write_text", "input", "exit", "to_csv"}
_READING = ("read_csv", "loadtxt", "genfromtxt")
_WRITING = ("to_csv", "savetxt")


def read_solution(
    source: Sources, material: Material, only: Collection[str] | None = None
) -> list[Unit]:
    """Return the units. `only` names the Parts that are wanted, where rules.py already says."""
    file_name, has_typed = material.file_name, bool(material.typed)
    tree = ast.Module(source.body, [])
    names: dict[str, ast.AST] = {
        node.name: node for node in tree.body if isinstance(node, ast.ClassDef)
    }
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            names |= dict.fromkeys(bound_by(statement), statement.value)
    definitions = material.definitions(tree.body).values()
    public = {
        node.name: node
        for node in definitions
        if not (node.name[0] == "_" or classes.is_given(node))
    }
    main = source.body_of(file_name)
    rest = [node for node in main if not isinstance(node, DEFINITIONS)]
    about = [_docstring(main)]

    drives = words_in(rest) & {"main", "input", "stdin", "argv", "parse_args"}
    is_program = bool(drives) and (has_typed or bool(material.args))
    if "main" in public and "main" in words_in(rest):  # it only starts the file
        about.append(ast.get_docstring(public.pop("main")) or "")
    is_program = is_program or not any(node in main for node in public.values())
    is_program = "program" in only if only else is_program
    wanted = [node for name, node in public.items() if not only or name in only]
    if is_program and not only:  # a function that reads its input is a piece of the program
        pieces = {node: unit_without_types(tree, node) for node in wanted}
        wanted = [node for node in wanted if not (pieces[node].asks or pieces[node].reads_argv)]
    units = [_unit(node, tree, names) for node in wanted]
    if is_program:
        if not words_in(tree.body) & _SHOWING:
            raise InputError(
                f"{file_name} has nothing to grade: no public function or class, and no printing."
            )
        units.append(Unit(Signature(PROGRAM), (), tree.body, about, (), Start.RUN))
    for unit in units:
        if unit.reads_argv and not material.args:
            raise InputError(
                f'{unit.name} reads its command line. Give --tests, or samples as --args "WORDS".'
            )
        if unit.asks and not has_typed:
            raise InputError(
                f"{unit.name} reads input(). Give --tests, or --typed FILE with a user's lines."
            )
    if has_typed and not only and not any(unit.asks for unit in units):
        raise InputError(f"--typed was given, but {file_name} never calls input()")
    if material.args and not only and not any(unit.reads_argv for unit in units):
        raise InputError(f"--args was given, but {file_name} never reads sys.argv")
    return units


def _docstring(body: list[ast.stmt]) -> str:
    return ast.get_docstring(ast.Module(body, [])) or ""


def _unit(
    definition: ast.FunctionDef | ast.ClassDef,
    tree: ast.Module,
    names: Mapping[str, ast.AST],
) -> Unit:
    unit = unit_without_types(tree, definition)
    visible = {
        name: {"__str__", *classes.visible_fields(node, names)}
        for name, node in names.items()
        if isinstance(node, ast.ClassDef)
    }
    if isinstance(definition, ast.FunctionDef):
        signature, methods = _signature(definition.name, definition, names, unit.code), []
    else:
        constructor = classes.constructor(definition, names)
        signature = _signature(definition.name, constructor, names, unit.code, "the class ")
        methods = _methods(definition, names, unit.code)
    return replace(unit, signature=signature, methods=methods, visible=visible, types=names)


def unit_without_types(tree: ast.Module, definition: ast.FunctionDef | ast.ClassDef) -> Unit:
    """Describe a function or class from its source. Its parameters' types are filled in later."""
    code = needed(tree.body, [definition.name], file_of(definition))
    inner = [
        node for node in ast.walk(definition) if isinstance(node, ast.FunctionDef | ast.ClassDef)
    ]
    docstrings = [
        *(ast.get_docstring(node) or "" for node in inner),
        _docstring([node for node in tree.body if file_of(node) == file_of(definition)]),
    ]
    functions = [node for node in nodes_in(code) if isinstance(node, ast.FunctionDef)]
    promised = [line for function in functions for line in promises(function)]
    if isinstance(definition, ast.FunctionDef):
        listed = [*definition.args.posonlyargs, *definition.args.args]
    else:
        others = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
        listed = classes.constructor(definition, others).args.args[1:]
    signature = Signature(definition.name, tuple(parameter.arg for parameter in listed))
    return Unit(signature, (), code, docstrings, promised)


def _methods(
    definition: ast.ClassDef,
    names: Mapping[str, ast.AST],
    code: Sequence[ast.stmt],
) -> list[Signature]:
    """Return its public methods or, for a record that has none, the reading of its fields."""
    own_or_other = ast.parse(f"{definition.name} | int", mode="eval").body
    methods = []
    for name, function in classes.public_methods(definition, names).items():
        if name in ("__eq__", "__ne__"):  # whatever the hint says, anything can be compared
            methods.append(Signature(name, ("other",), (own_or_other,)))
        else:
            methods.append(_signature(name, function, names, code, f"{definition.name}."))
    if not methods:
        methods = [
            Signature(f".{name}") for name in classes.fields(definition, names) if name[0] != "_"
        ]
    if not methods:
        raise InputError(
            f"{definition.name} has no public method. Add one, or start its name with _."
        )
    return methods


def _signature(
    name: str,
    function: ast.FunctionDef,
    names: Mapping[str, ast.AST],
    code: Sequence[ast.stmt],
    owner: str = "",
) -> Signature:
    arguments = function.args
    static = "staticmethod" in map(ast.unparse, function.decorator_list)
    listed = [*arguments.posonlyargs, *arguments.args]
    if owner and not static:
        del listed[:1]
    parameters = tuple(parameter.arg for parameter in listed)
    bare = Signature(name, parameters, optional=len(arguments.defaults))
    if arguments.vararg or arguments.kwarg or None in arguments.kw_defaults:
        return bare._replace(lack=f"{owner}{name} takes * or ** arguments")
    hints = []
    for parameter in listed:
        if not parameter.annotation:
            return bare._replace(lack=f"{owner}{name} has no type hint for {parameter.arg}")
        if not is_readable(parameter.annotation, names):
            hint = ast.unparse(parameter)
            return bare._replace(lack=f"{owner}{name}: no values can be made for `{hint}`")
        hints.append(parameter.annotation)
    files = {}
    for position, parameter in enumerate(listed):
        modes = _file_modes(parameter.arg, function, code)
        if modes or "Path" in words_in([parameter]):
            files[position] = "w" if modes == {"w"} else "r"
    return bare._replace(hints=tuple(hints), files=files)


def _file_modes(
    parameter: str, function: ast.FunctionDef, code: Sequence[ast.stmt], depth: int = 0
) -> set[str]:
    """Find whether the function, or one it calls, reads ("r") or writes ("w") the named file."""
    helpers = {node.name: node for node in code if isinstance(node, ast.FunctionDef)}
    calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
    modes = set()
    for call in calls:
        name = ast.unparse(call.func).rpartition(".")[2]
        arguments = [ast.unparse(argument) for argument in call.args]
        is_its_method = ast.unparse(call.func) in (
            f"{parameter}.{name}",
            f"Path({parameter}).{name}",
        )
        if name == "open" and (is_its_method or arguments[:1] == [parameter]):
            words = [*arguments, *(ast.unparse(keyword.value) for keyword in call.keywords)]
            modes.add("w" if {"'w'", "'x'", "'wb'"} & set(words) else "r")
        elif is_its_method and name.endswith(("_text", "_bytes")):
            modes.add("w" if name.startswith("write") else "r")
        elif arguments[:1] == [parameter] and name in (*_READING, *_WRITING):
            modes.add("w" if name in _WRITING else "r")
        elif name in helpers and depth < 3:
            for argument, theirs in zip(arguments, helpers[name].args.args, strict=False):
                if argument == parameter:
                    modes |= _file_modes(theirs.arg, helpers[name], code, depth + 1)
    return modes
