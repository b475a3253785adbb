"""Type hints as shapes of value, read from the syntax tree without running anything."""

import ast
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

from grader.deriving.classes import constructor, is_given
from grader.values import Do

CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_ATOMS = {"int", "float", "str", "bool", "Path", "date", "datetime"}
TABLES = ("ndarray", "Series", "DataFrame")
_SPELLINGS = {
    **dict.fromkeys(("list", "List", "MutableSequence"), "list"),
    **dict.fromkeys(("Sequence", "Iterable", "Collection"), "sequence"),
    **dict.fromkeys(("set", "Set", "AbstractSet"), "set"),
    **dict.fromkeys(("frozenset", "FrozenSet"), "frozenset"),
    **dict.fromkeys(("dict", "Dict", "Mapping", "MutableMapping"), "dict"),
    **dict.fromkeys(("tuple", "Tuple"), "tuple"),
}


class Shape(NamedTuple):
    """`name` is an atom, a container, "record" (a tuple of fields), "either", "one_of" or "new".

    `parts` are the shapes inside; for "one_of", the values; for "new", a class's name first.
    """

    name: str
    parts: tuple[Any, ...] = ()


INT = Shape("int")
NONE = Shape("one_of", (None,))


class Unreadable(Exception):
    """No values can be made for this hint."""


def shape_of(hint: ast.expr | None, names: Mapping[str, ast.AST], depth: int = 0) -> Shape:
    """`names` has the file's classes, and what its top-level variables are set to."""
    if hint is None or depth > 8:
        raise Unreadable

    def inner(node: ast.expr | None) -> Shape:
        return shape_of(node, names, depth + 1)

    match hint:
        case ast.Constant(None):
            return NONE
        case ast.Constant(str(text)):
            return inner(ast.parse(text, mode="eval").body)
        case ast.BinOp(left, ast.BitOr(), right):
            return Shape("either", (inner(left), inner(right)))
        case ast.Call(ast.Name("TypeVar")):
            return INT
        case ast.Name(name) if isinstance(defined := names.get(name), ast.ClassDef):
            if is_given(defined):
                raise Unreadable
            parameters = constructor(defined, names).args.args[1:]
            return Shape("new", (name, *(inner(it.annotation) for it in parameters)))
        case ast.Name(name) if isinstance(alias := names.get(name), ast.expr):
            return inner(alias)
    outer = hint.value if isinstance(hint, ast.Subscript) else hint
    name = getattr(outer, "id", getattr(outer, "attr", ""))
    inside = [hint.slice] if isinstance(hint, ast.Subscript) else []
    given = inside[0].elts if inside and isinstance(inside[0], ast.Tuple) else inside
    if name in ("NDArray", "ArrayLike", "array"):
        return Shape("ndarray")
    if name in _ATOMS or name in TABLES:
        return Shape(name)
    if name in ("Any", "object"):
        return INT
    if name == "Literal":
        return Shape("one_of", tuple(map(ast.literal_eval, given)))
    if name == "Optional":
        return Shape("either", (*map(inner, given), NONE))
    if name == "Union":
        return Shape("either", tuple(map(inner, given)))
    if name not in _SPELLINGS:
        raise Unreadable
    name = _SPELLINGS[name]
    if name == "tuple" and given and ast.unparse(given[-1]) != "...":
        return Shape("record", tuple(map(inner, given)))
    if name == "dict":
        return Shape(name, tuple(map(inner, given)) or (Shape("str"), INT))
    items = (inner(given[0]) if given else INT,)
    if name == "sequence":
        return Shape("either", (Shape("list", items), Shape("tuple", items)))
    return Shape(name, items)


def fits(shape: Shape, value: Any) -> bool:
    name, parts = shape
    if name == "either":
        return any(fits(part, value) for part in parts)
    if name == "one_of":
        return any(type(it) is type(value) and it == value for it in parts)
    if name == "new":
        return type(value) is Do and fits(Shape("record", parts[1:]), value.args)
    if name == "record":
        return type(value) is tuple and len(value) == len(parts) and all(map(fits, parts, value))
    if name == "dict":
        pair = Shape("record", parts)
        return type(value) is dict and all(fits(pair, it) for it in value.items())
    if name in CONTAINERS:
        return type(value) is CONTAINERS[name] and all(fits(parts[0], it) for it in value)
    if name == "Path":
        return isinstance(value, PurePath)
    return type(value).__name__ == ("Table" if name in TABLES else name)
