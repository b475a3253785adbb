"""Read a solution: its Parts, their hints and promises, and what its constants suggest."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from grader.child.arguments import Start
from grader.deriving import classes
from grader.deriving.reach import is_out_of_reach
from grader.deriving.samples import Samples
from grader.deriving.shapes import INT, Shape, Unreadable, shape_of
from grader.errors import InputError
from grader.sources import Edited, Sources
from grader.syntax import promises
from grader.uses import (
    DEFINITIONS,
    IMPORTS,
    PROGRAM,
    bound_by,
    file_of,
    imported,
    is_main_block,
    modules_in,
    needed,
    nodes_in,
    words_in,
)

_DRAWING = "urandom randint randrange choice choices sample shuffle uniform gauss"
_CLOCK = re.compile(r"(time|perf_counter|monotonic)(_ns)?|(local|gm|c|asc|strf)time")


class Signature(NamedTuple):
    """The last `optional` parameters have defaults. `files` is "r" or "w" by a file's position.

    `lack` says why it has no `shapes`, if it has none.
    """

    name: str
    parameters: tuple[str, ...] = ()
    shapes: tuple[Shape, ...] = ()
    optional: int = 0
    files: Mapping[int, str] = {}
    lack: str = ""


class Unit(NamedTuple):
    """What becomes one Part. `code` is its own statements and those that they use.

    `methods` are what a case may call after its start. `visible` has, for each class of the file,
    the attributes that count. `seeds` are the cases that the tests gave it.
    """

    signature: Signature
    methods: Sequence[Signature]
    code: Sequence[ast.stmt]
    docstrings: Sequence[str]
    promises: Sequence[ast.Assert]
    start: str = Start.CALL
    visible: Mapping[str, Collection[str]] = {}
    seeds: Sequence[Any] = ()

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def id(self) -> str:
        return "program" if self.start in Start.PROGRAMS else self.name

    @property
    def lack(self) -> str:
        """Why type hints cannot give its values."""
        return next(filter(None, (it.lack for it in (self.signature, *self.methods))), "")

    @property
    def yields(self) -> bool:
        """Whether it is a function that gives its items one by one."""
        own = [it for it in self.code if isinstance(it, ast.FunctionDef) and it.name == self.name]
        lazy = any(isinstance(it, ast.Yield | ast.YieldFrom) for it in nodes_in(own))
        returned = [it.value for it in nodes_in(own) if isinstance(it, ast.Return)]
        return lazy or any(isinstance(it, ast.GeneratorExp) for it in returned)

    @property
    def nodes(self) -> list[ast.AST]:
        return list(nodes_in(self.code))

    @property
    def words(self) -> set[str]:
        return words_in(self.code)

    @property
    def texts(self) -> list[str]:
        """All that its code spells out."""
        found = (it.value for it in self.nodes if isinstance(it, ast.Constant))
        return [it for it in found if isinstance(it, str) and it not in self.docstrings]

    @property
    def has_floats(self) -> bool:
        written = any(isinstance(it, ast.Div | ast.Pow) for it in self.nodes)
        constant = any(type(it) is float for it in self.constants)
        return written or constant or bool(self.words & {"float", "math", "statistics"})

    @property
    def has_sets(self) -> bool:
        written = any(isinstance(it, ast.Set | ast.SetComp) for it in self.nodes)
        return written or bool(self.words & {"set", "frozenset", "keys"})

    @property
    def called(self) -> set[str]:
        return {ast.unparse(it.func) for it in self.nodes if isinstance(it, ast.Call)}

    @property
    def asks(self) -> bool:
        return "stdin" in self.words or "input" in self.called

    @property
    def reads_argv(self) -> bool:
        return bool(self.words & {"argv", "parse_args"})

    @property
    def may_draw(self) -> bool:
        called = {it.rpartition(".")[2] for it in self.called}
        return bool(self.words & {"random", "secrets", "uuid"} or called & set(_DRAWING.split()))

    @property
    def reads_the_clock(self) -> bool:
        names = {it.rpartition(".")[2] for it in self.called}
        froms = (it for it in self.nodes if isinstance(it, ast.ImportFrom))
        names |= {alias.name for it in froms for alias in it.names}
        is_timed = "time" in modules_in(self.code) and any(map(_CLOCK.fullmatch, names))
        return is_timed or bool(names & {"now", "today", "utcnow"})

    @property
    def constants(self) -> list[object]:
        """The numbers and texts that it works with, and not those that it only says."""
        said: set[ast.AST] = set()
        for node in self.nodes:
            match node:
                case ast.Raise() | ast.JoinedStr() | ast.Expr(ast.Constant()) | ast.arg():
                    said |= {it for it in ast.walk(node) if type(getattr(it, "value", 0)) is str}
                case ast.Call(ast.Name("print" | "input" | "open"), arguments):
                    said |= set(arguments)
                case ast.Assert(msg=ast.expr() as text) | ast.Return(ast.Constant() as text):
                    said.add(text)
        found = [it.value for it in self.nodes if isinstance(it, ast.Constant) and it not in said]
        for node in self.nodes:
            match node:
                case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                    found.append(-number)
        return list(dict.fromkeys(it for it in found if type(it) in (int, float, str)))


def read_solution(
    source: Sources, samples: Samples, only: Collection[str] | None = None
) -> list[Unit]:
    """`only` names the Parts that are wanted, where rules.py already says."""
    file_name, has_typed = samples.file_name, bool(samples.typed)
    tree = ast.Module(source.body, [])
    names: dict[str, ast.AST] = {it.name: it for it in tree.body if isinstance(it, ast.ClassDef)}
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            names |= dict.fromkeys(bound_by(statement), statement.value)
    definitions = samples.definitions(tree.body).values()
    public = {it.name: it for it in definitions if not (it.name[0] == "_" or classes.is_given(it))}
    main = source.body_of(file_name)
    rest = [it for it in main if not isinstance(it, DEFINITIONS)]
    about = [_docstring(main)]

    drives = words_in(rest) & {"main", "input", "stdin", "argv", "parse_args"}
    is_program = bool(drives) and (has_typed or bool(samples.args))
    if "main" in public and "main" in words_in(rest):  # it only starts the file
        about.append(ast.get_docstring(public.pop("main")) or "")
    is_program = is_program or not any(it in main for it in public.values())
    is_program = "program" in only if only else is_program
    wanted = [it for name, it in public.items() if not only or name in only]
    if is_program and not only:  # a function that reads its input is a piece of the program
        pieces = {it: bare_unit(tree, it) for it in wanted}
        wanted = [it for it in wanted if not (pieces[it].asks or pieces[it].reads_argv)]
    units = [_unit(it, tree, names) for it in wanted]
    if is_program:
        if not words_in(tree.body) & {
            "print",
            "stdout",
            "open",
            "write_text",
            "input",
            "exit",
            "to_csv",
        }:
            raise InputError(
                f"{file_name} has nothing to grade: no public function or class, and no printing."
            )
        units.append(Unit(Signature(PROGRAM), (), tree.body, about, (), Start.RUN))
    for unit in units:
        if unit.reads_argv and not samples.args:
            raise InputError(
                f'{unit.name} reads its command line. Give --tests, or samples as --args "WORDS".'
            )
        if unit.asks and not has_typed:
            raise InputError(
                f"{unit.name} reads input(). Give --tests, or --typed FILE with a user's lines."
            )
    if has_typed and not only and not any(unit.asks for unit in units):
        raise InputError(f"--typed was given, but {file_name} never calls input()")
    if samples.args and not only and not any(unit.reads_argv for unit in units):
        raise InputError(f"--args was given, but {file_name} never reads sys.argv")
    return units


def _docstring(body: list[ast.stmt]) -> str:
    return ast.get_docstring(ast.Module(body, [])) or ""


def runnable(source: Sources, tree: ast.Module, unit: Unit, beside_a_program: bool) -> Edited:
    """With the statements of this version that must run before the unit is called."""
    body = [it for it in tree.body if not is_out_of_reach(it, source.files)]
    if unit.start in Start.PROGRAMS:
        return Edited(source, tuple(body))
    used = {*needed(body, [name for it in unit.code for name in bound_by(it)]), *imported(body)}
    kept = (
        it
        for it in body
        if it in used or isinstance(it, IMPORTS) or not (beside_a_program or is_main_block(it))
    )
    return Edited(source, tuple(kept))


def _unit(
    definition: ast.FunctionDef | ast.ClassDef,
    tree: ast.Module,
    names: Mapping[str, ast.AST],
) -> Unit:
    unit = bare_unit(tree, definition)
    visible = {
        name: {"__str__", *classes.visible_fields(it, names)}
        for name, it in names.items()
        if isinstance(it, ast.ClassDef)
    }
    if isinstance(definition, ast.FunctionDef):
        signature, methods = _signature(definition.name, definition, names, unit.code), []
    else:
        constructor = classes.constructor(definition, names)
        signature = _signature(definition.name, constructor, names, unit.code, "the class ")
        methods = _methods(definition, signature, names, unit.code)
    return unit._replace(signature=signature, methods=methods, visible=visible)


def bare_unit(tree: ast.Module, definition: ast.FunctionDef | ast.ClassDef) -> Unit:
    """With no word on its values."""
    code = needed(tree.body, [definition.name], file_of(definition))
    inner = [it for it in ast.walk(definition) if isinstance(it, ast.FunctionDef | ast.ClassDef)]
    docstrings = [
        *(ast.get_docstring(it) or "" for it in inner),
        _docstring([it for it in tree.body if file_of(it) == file_of(definition)]),
    ]
    functions = [it for it in nodes_in(code) if isinstance(it, ast.FunctionDef)]
    promised = [line for function in functions for line in promises(function)]
    if isinstance(definition, ast.FunctionDef):
        listed = [*definition.args.posonlyargs, *definition.args.args]
    else:
        others = {it.name: it for it in tree.body if isinstance(it, ast.ClassDef)}
        listed = classes.constructor(definition, others).args.args[1:]
    signature = Signature(definition.name, tuple(it.arg for it in listed))
    return Unit(signature, (), code, docstrings, promised)


def _methods(
    definition: ast.ClassDef,
    constructor: Signature,
    names: Mapping[str, ast.AST],
    code: Sequence[ast.stmt],
) -> list[Signature]:
    """Its public methods; for a record that has none, the reading of its fields."""
    own = Shape("new", (definition.name, *constructor.shapes))
    methods = []
    for name, function in classes.public_methods(definition, names).items():
        if name in ("__eq__", "__ne__"):  # whatever the hint says, anything can be compared
            methods.append(Signature(name, ("other",), (Shape("either", (own, own, INT)),)))
        else:
            methods.append(_signature(name, function, names, code, f"{definition.name}."))
    if not methods:
        methods = [Signature(f".{it}") for it in classes.fields(definition, names) if it[0] != "_"]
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
    parameters = tuple(it.arg for it in listed)
    bare = Signature(name, parameters, optional=len(arguments.defaults))
    if arguments.vararg or arguments.kwarg or None in arguments.kw_defaults:
        return bare._replace(lack=f"{owner}{name} takes * or ** arguments")
    shapes = []
    for parameter in listed:
        if not parameter.annotation:
            return bare._replace(lack=f"{owner}{name} has no type hint for {parameter.arg}")
        try:
            shapes.append(shape_of(parameter.annotation, names))
        except (Unreadable, SyntaxError, ValueError):
            hint = ast.unparse(parameter)
            return bare._replace(lack=f"{owner}{name}: no values can be made for `{hint}`")
    modes = (_file_mode(it, shape, code) for it, shape in zip(parameters, shapes, strict=True))
    files = {at: mode for at, mode in enumerate(modes) if mode}
    return Signature(name, parameters, tuple(shapes), len(arguments.defaults), files)


def _file_mode(parameter: str, shape: Shape, code: Sequence[ast.stmt]) -> str:
    """Whether the parameter names a file that is read ("r") or only written ("w")."""
    text, own = "\n".join(map(ast.unparse, code)), rf"\b{parameter}\b"
    if re.search(rf"open\({own}, (mode=)?'[wx]|{own}\)?\.(write_text|open\('[wx])", text):
        return "r" if re.search(rf"open\({own}(\)|, (enc|'r))|{own}\)?\.read_text", text) else "w"
    if re.search(rf"\b(to_csv|savetxt)\({own}", text):
        return "w"
    passed_on = "open(" in text and re.search(r"file|path", parameter) and shape.name == "str"
    if (
        shape.name == "Path"
        or re.search(rf"(open|Path|read_csv|loadtxt|genfromtxt)\({own}", text)
        or passed_on
    ):
        return "r"
    return ""
