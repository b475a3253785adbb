"""Read a solution: its Parts, their hints and promises, and what its constants suggest."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.child.calling import PROGRAM
from grader.definitions import DEFINITIONS, bound_by, is_main_block, needed
from grader.deriving.kinds import Kind, Unreadable, constructor, kind_of
from grader.deriving.mutants import promises
from grader.errors import InputError
from grader.syntax import syntax_error

_SPECIAL_METHODS = "str repr len contains getitem eq lt add sub mul"
_CHANCE = {"random", "secrets", "uuid", "urandom"}
_CLOCK = re.compile(r"\b(time|time_ns|perf_counter|monotonic|localtime|ctime|now|today|utcnow)")


class Signature(NamedTuple):
    """The last `optional` parameters have defaults. `files` is "r" or "w" by a file's position."""

    name: str
    parameters: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ()
    optional: int = 0
    files: Mapping[int, str] = {}


class Unit(NamedTuple):
    """What becomes one Part. `code` is its own statements and those that they use."""

    signature: Signature
    methods: Sequence[Signature]
    code: Sequence[ast.stmt]
    docstrings: Sequence[str]
    promises: Sequence[ast.Assert]

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def id(self) -> str:
        return "program" if self.name == PROGRAM else self.name

    @property
    def nodes(self) -> list[ast.AST]:
        return [node for statement in self.code for node in ast.walk(statement)]

    @property
    def words(self) -> set[str]:
        return _words(self.code)

    @property
    def called(self) -> set[str]:
        return {ast.unparse(it.func) for it in self.nodes if isinstance(it, ast.Call)}

    @property
    def asks(self) -> bool:
        return "stdin" in self.words or "input" in self.called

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
    source: str, file_name: str, has_typed: bool, only: Collection[str] | None = None
) -> list[Unit]:
    """`only` names the Parts that are wanted, where rules.py already says."""
    if error := syntax_error(source):
        raise InputError(f"{file_name}, line {error.lineno}: {error.msg}")
    tree = ast.parse(source)
    names: dict[str, ast.AST] = {it.name: it for it in tree.body if isinstance(it, ast.ClassDef)}
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            names |= dict.fromkeys(dict(bound_by(statement)), statement.value)
    public = {it.name: it for it in tree.body if isinstance(it, ast.FunctionDef | ast.ClassDef)}
    public = {name: it for name, it in public.items() if name[0] != "_" and not is_given(it)}
    rest = [it for it in tree.body if not isinstance(it, DEFINITIONS)]
    about = [ast.get_docstring(tree) or ""]

    drives = _words(rest) & {"main", "input", "stdin"}
    is_program = not public or (has_typed and bool(drives))
    if "main" in public and "main" in _words(rest):  # it only starts the file
        about.append(ast.get_docstring(public.pop("main")) or "")
        is_program = is_program or not public
    is_program = "program" in only if only else is_program
    wanted = [it for name, it in public.items() if not only or name in only]
    units = [_unit(it, tree, names, about[:1]) for it in wanted]
    units += [Unit(Signature(PROGRAM), (), tree.body, about, ())] * is_program
    if is_program and not (_words(tree.body) & {"print", "stdout", "open", "write_text", "input"}):
        raise InputError(
            f"{file_name} has nothing to grade: no public function or class, and no printing."
        )
    for unit in units:
        _refuse_chance(unit)
        if unit.asks and not has_typed:
            raise InputError(
                f"{unit.name} reads input(). Give --typed FILE, with the lines that a user types."
            )
    if has_typed and not only and not any(unit.asks for unit in units):
        raise InputError(f"--typed was given, but {file_name} never calls input()")
    return units


def is_given(definition: ast.stmt) -> bool:
    """An exception class is no Part: students get it as it is."""
    bases = map(ast.unparse, getattr(definition, "bases", ()))
    return any(base.endswith(("Error", "Exception")) for base in bases)


def runnable(tree: ast.Module, unit: Unit, beside_a_program: bool) -> tuple[ast.stmt, ...]:
    """The statements that must run before the unit is called."""
    if unit.name == PROGRAM:
        return tuple(tree.body)
    used = needed(tree, [unit.name])
    return tuple(
        it
        for it in tree.body
        if it in used
        or isinstance(it, ast.Import | ast.ImportFrom)
        or not (beside_a_program or is_main_block(it))
    )


def _unit(
    definition: ast.FunctionDef | ast.ClassDef,
    tree: ast.Module,
    names: Mapping[str, ast.AST],
    about: list[str],
) -> Unit:
    code = needed(tree, [definition.name])
    inner = [it for it in ast.walk(definition) if isinstance(it, ast.FunctionDef | ast.ClassDef)]
    docstrings = [*(ast.get_docstring(it) or "" for it in inner), *about]
    functions = (it for statement in code for it in ast.walk(statement))
    promised = [
        line for it in functions if isinstance(it, ast.FunctionDef) for line in promises(it)
    ]
    if isinstance(definition, ast.FunctionDef):
        return Unit(
            _signature(definition.name, definition, names, code), (), code, docstrings, promised
        )
    special = [f"__{name}__" for name in _SPECIAL_METHODS.split()]
    methods = {
        it.name: _signature(
            "." * _is_property(it) + it.name, it, names, code, f"{definition.name}."
        )
        for it in _methods(definition, names)
        if (it.name[0] != "_" or it.name in special)
        and not any(isinstance(mark, ast.Attribute) for mark in it.decorator_list)  # a setter
    }
    if not methods:
        raise InputError(
            f"{definition.name} has no public method. Add one, or start its name with _."
        )
    made = _signature(definition.name, constructor(definition), names, code, "the class ")
    return Unit(made, list(methods.values()), code, docstrings, promised)


def _is_property(method: ast.FunctionDef) -> bool:
    return "property" in map(ast.unparse, method.decorator_list)


def _methods(definition: ast.ClassDef, names: Mapping[str, ast.AST]) -> Iterator[ast.FunctionDef]:
    for base in definition.bases:
        if (
            isinstance(parent := names.get(ast.unparse(base)), ast.ClassDef)
            and parent is not definition
        ):
            yield from _methods(parent, names)
    yield from (it for it in definition.body if isinstance(it, ast.FunctionDef))


def _signature(
    name: str,
    function: ast.FunctionDef,
    names: Mapping[str, ast.AST],
    code: Sequence[ast.stmt],
    owner: str = "",
) -> Signature:
    arguments = function.args
    static = "staticmethod" in map(ast.unparse, function.decorator_list)
    listed = [*arguments.posonlyargs, *arguments.args][bool(owner) and not static :]
    if arguments.vararg or arguments.kwarg or None in arguments.kw_defaults:
        raise InputError(f"{owner}{name} takes * or ** arguments. Give it plain parameters.")
    kinds = []
    for parameter in listed:
        if not parameter.annotation:
            raise InputError(
                f"{owner}{name} has no type hint for {parameter.arg}. Add one, such as"
                f" `{parameter.arg}: int` or `{parameter.arg}: list[str]`."
            )
        try:
            kinds.append(kind_of(parameter.annotation, names))
        except (Unreadable, SyntaxError, ValueError):
            raise InputError(
                f"{owner}{name}: no values can be made for `{ast.unparse(parameter)}`. Use int,"
                " float, str, bool, None, Path, Literal, a class of the file, or a list, tuple,"
                " set or dict of those; or write this Part's rules by hand."
            ) from None
    parameters = tuple(it.arg for it in listed)
    modes = (_file_mode(it, kind, code) for it, kind in zip(parameters, kinds, strict=True))
    files = {at: mode for at, mode in enumerate(modes) if mode}
    return Signature(name, parameters, tuple(kinds), len(arguments.defaults), files)


def _file_mode(parameter: str, kind: Kind, code: Sequence[ast.stmt]) -> str:
    """Whether the parameter names a file that is read ("r") or only written ("w")."""
    text, own = "\n".join(map(ast.unparse, code)), rf"\b{parameter}\b"
    if re.search(rf"open\({own}, (mode=)?'[wx]|{own}\)?\.(write_text|open\('[wx])", text):
        return "r" if re.search(rf"open\({own}(\)|, (enc|'r))|{own}\)?\.read_text", text) else "w"
    passed_on = "open(" in text and re.search(r"file|path", parameter) and kind.name == "str"
    return "r" * bool(kind.name == "Path" or re.search(rf"(open|Path)\({own}", text) or passed_on)


def _refuse_chance(unit: Unit) -> None:
    imported = _words([it for it in unit.nodes if isinstance(it, ast.Import | ast.ImportFrom)])
    called = unit.called
    if imported & _CHANCE or any(it.endswith("urandom") for it in called):
        what = "is random"
    elif imported & {"time", "datetime"} and any(
        _CLOCK.fullmatch(it.rpartition(".")[2]) and it != "datetime.time" for it in called
    ):
        what = "reads the clock"
    else:
        return
    raise InputError(
        f"{unit.name} {what}, so its answers cannot be frozen. Pass that value in as a parameter,"
        " or write this Part's rules by hand."
    )


def _words(statements: Sequence[ast.AST]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    found = (getattr(it, field, None) for it in nodes for field in ("id", "attr", "name", "module"))
    return {word for word in found if isinstance(word, str)}
