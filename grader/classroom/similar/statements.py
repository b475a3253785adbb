"""Turn one statement into syntax-tree tokens that a disguise does not change."""

import ast
import builtins
import keyword
import re
import warnings
import zlib
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

MAX_CHARACTERS = 1000
MAX_BRACKET_DEPTH = 8
MAX_TREE_DEPTH = 50

_BUILTINS = frozenset(name for name in vars(builtins) if name.isalpha())
_KEYWORDS = frozenset(keyword.kwlist)
_NAME = re.compile(r"(?<![\w.])([^\W\d]\w*)")
_PLACEHOLDER = re.compile(r"_\d+")
_WORD = re.compile(r"\w+|\S")
_PYTHON_2_PRINT = re.compile(r"^print\s+(?=[^\s(=])(.*)")
_SKIPPED_FIELDS = frozenset({"ctx", "op", "annotation", "returns"})
_MIRROR: dict[type, type] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_OPPOSITE: dict[type, type] = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}


class Statement(NamedTuple):
    """Says what a statement does, with the names that its author chose erased."""

    keyword: str  # its first word
    tokens: tuple[int, ...]  # none if it does nothing
    reads: tuple[str, ...] = ()
    binds: tuple[str, ...] = ()
    only_binds: bool = False  # a plain assignment, which is dead unless its names are read
    negated: bool = False  # the tokens of this test say the opposite of its text
    always: bool | None = None  # the value of a constant test


def encode(words: Iterable[str]) -> tuple[int, ...]:
    """Number tokens in a way that no hash seed affects."""
    return tuple(zlib.crc32(word.encode(errors="replace")) for word in words)


@lru_cache(maxsize=2048)
def read(text: str, is_header: bool, own: frozenset[str]) -> Statement:
    """Read a statement, erasing every name but attributes, built-in calls and given constants.

    A given constant is a name in capitals that is not among those the file binds, `own`.
    """
    parts = _NAME.split(_PYTHON_2_PRINT.sub(r"print(\1)", text[:MAX_CHARACTERS]))
    placeholders: dict[str, str] = {}
    for place in range(1, len(parts), 2):
        name = parts[place]
        if name in _KEYWORDS or (name in _BUILTINS and parts[place + 1].lstrip()[:1] == "("):
            continue
        if name in own or not name.isupper():
            parts[place] = placeholders.setdefault(name, f"_{len(placeholders)}")
    shape = _read_shape("".join(parts), is_header)
    names = dict(zip(placeholders.values(), placeholders, strict=True))
    return shape._replace(
        reads=tuple(map(names.get, shape.reads, shape.reads)),
        binds=tuple(map(names.get, shape.binds, shape.binds)),
    )


@lru_cache(maxsize=8192)
def _read_shape(text: str, is_header: bool) -> Statement:
    """Read a statement whose names are placeholders. A class repeats most of these."""
    words = _WORD.findall(text)
    first = words[0]
    node = _parse(text, first, is_header)
    if node is None:
        names = tuple(word for word in words if word.isidentifier())
        return Statement(first, encode(map(_erased, words)), names)
    if _does_nothing(node):
        return Statement(first, ())
    reader = _Reader()
    negated, always = False, None
    if isinstance(node, ast.If):
        test, negated = reader.test(node.test, 0)
        tokens = ["if", *test]
    elif isinstance(node, ast.FunctionDef):
        reader.tokens(node.args, 0)
        tokens = ["def"]
    else:
        tokens = reader.tokens(node, 0)
    if isinstance(node, ast.If | ast.While) and isinstance(node.test, ast.Constant):
        always = bool(node.test.value)
    only_binds = (
        isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign)
        and not isinstance(node.value, ast.Lambda)
        and not reader.stores
    )
    reads = reader.reads - reader.binds if only_binds else reader.reads
    return Statement(
        first, encode(tokens), tuple(reads), tuple(reader.binds), only_binds, negated, always
    )


def _erased(word: str) -> str:
    return "name" if _PLACEHOLDER.fullmatch(word) else word


def _parse(text: str, first: str, is_header: bool) -> ast.stmt | None:
    if _too_deep(text):
        return None
    if is_header:
        text = (text.removeprefix("el") if first == "elif" else text) + ": pass"
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text).body[0]
    except (SyntaxError, ValueError, RecursionError, MemoryError, IndexError):
        return None


def _too_deep(text: str) -> bool:
    """Python's parser can take exponential time to reject deeply nested brackets."""
    if sum(map(text.count, "([{")) <= MAX_BRACKET_DEPTH:
        return False
    return max(accumulate((c in "([{") - (c in ")]}") for c in text)) > MAX_BRACKET_DEPTH


def _does_nothing(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.Global() | ast.Nonlocal():
            return True
        case ast.Expr(ast.Constant() | ast.Name()) | ast.Assert(ast.Constant()):
            return True
        case ast.Assign([ast.Name(target)], ast.Name(value)):
            return target == value
    return False


class _Reader:
    """Walks a syntax tree in prefix order, noting the names that it reads and binds."""

    def __init__(self) -> None:
        self.reads: set[str] = set()
        self.binds: set[str] = set()
        self.stores = False  # into an item or an attribute

    def tokens(self, node: ast.AST, depth: int) -> list[str]:
        if depth > MAX_TREE_DEPTH:
            return []
        depth += 1
        if isinstance(node, ast.Name):
            (self.reads if isinstance(node.ctx, ast.Load) else self.binds).add(node.id)
            return [_erased(node.id)]
        match node:
            case ast.Constant():
                return [repr(node.value)]
            case ast.Subscript():
                self.stores |= isinstance(node.ctx, ast.Store)
                return ["[]", *self._each([node.value, node.slice], depth)]
            case ast.Attribute():
                self.stores |= isinstance(node.ctx, ast.Store)
                return ["." + node.attr, *self.tokens(node.value, depth)]
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                test, negated = self.test(node, depth)
                return ["not", *test] if negated else test
            case ast.Call(ast.Name(name)) if name in _BUILTINS:
                return [name + "()", *self._each([*node.args, *node.keywords], depth)]
            case ast.AugAssign():
                target = self.tokens(node.target, depth)
                operator = type(node.op).__name__
                return ["Assign", *target, operator, *target, *self.tokens(node.value, depth)]
            case ast.AnnAssign(value=ast.expr() as value):
                return ["Assign", *self._each([node.target, value], depth)]
            case ast.IfExp():
                test, negated = self.test(node.test, depth)
                branches = [node.orelse, node.body] if negated else [node.body, node.orelse]
                return ["IfExp", *test, *self._each(branches, depth)]
            case ast.arg():
                self.binds.add(node.arg)
                return ["name"]
            case ast.Pass():
                return []
        return [type(getattr(node, "op", node)).__name__, *self._each(_children(node), depth)]

    def test(self, node: ast.expr, depth: int) -> tuple[list[str], bool]:
        """Return the tokens of a test written with <, ==, `in` or `is`, and if that negates it."""
        negated = False
        while isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node, negated = node.operand, not negated
        if not isinstance(node, ast.Compare):
            return self.tokens(node, depth), negated
        sides = [self.tokens(side, depth) for side in (node.left, *node.comparators)]
        operators: list[type] = [type(operator) for operator in node.ops]
        if all(operator in _MIRROR for operator in operators):
            operators, sides = [_MIRROR[operator] for operator in operators[::-1]], sides[::-1]
        if operators == [ast.LtE]:
            operators, sides, negated = [ast.Lt], sides[::-1], not negated
        elif len(operators) == 1 and operators[0] in _OPPOSITE:
            operators, negated = [_OPPOSITE[operators[0]]], not negated
        if operators in ([ast.Eq], [ast.Is]):
            sides.sort()
        names = [operator.__name__ for operator in operators]
        return names + [token for side in sides for token in side], negated

    def _each(self, nodes: Iterable[ast.AST], depth: int) -> list[str]:
        return [token for node in nodes for token in self.tokens(node, depth)]


def _children(node: ast.AST) -> list[ast.AST]:
    values = [value for name, value in ast.iter_fields(node) if name not in _SKIPPED_FIELDS]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item for item in items if isinstance(item, ast.AST)]
