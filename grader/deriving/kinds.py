"""Type hints as kinds of value, read from the syntax tree without running anything."""

import ast
from collections.abc import Mapping
from typing import Any, NamedTuple

_ATOMS = {"int", "float", "str", "bool", "Path"}
_SPELLINGS = {
    **dict.fromkeys(("list", "List", "MutableSequence"), "list"),
    **dict.fromkeys(("Sequence", "Iterable", "Collection"), "sequence"),
    **dict.fromkeys(("set", "Set", "AbstractSet"), "set"),
    **dict.fromkeys(("frozenset", "FrozenSet"), "frozenset"),
    **dict.fromkeys(("dict", "Dict", "Mapping", "MutableMapping"), "dict"),
    **dict.fromkeys(("tuple", "Tuple"), "tuple"),
}


class Kind(NamedTuple):
    """`name` is an atom, a container, "record" (a tuple of fields), "either", "one_of" or "new".

    `parts` are the kinds inside; for "one_of", the values; for "new", a class's name first.
    """

    name: str
    parts: tuple[Any, ...] = ()


INT = Kind("int")


class Unreadable(Exception):
    """No values can be made for this hint."""


def kind_of(hint: ast.expr, names: Mapping[str, ast.AST], depth: int = 0) -> Kind:
    """`names` has the file's classes, and what its top-level variables are set to."""
    if depth > 8:
        raise Unreadable

    def inner(node: ast.expr) -> Kind:
        return kind_of(node, names, depth + 1)

    match hint:
        case ast.Constant(None):
            return Kind("one_of", (None,))
        case ast.Constant(str(text)):
            return inner(ast.parse(text, mode="eval").body)
        case ast.BinOp(left, ast.BitOr(), right):
            return Kind("either", (inner(left), inner(right)))
        case ast.Call(ast.Name("TypeVar")):
            return INT
        case ast.Name(name) if isinstance(defined := names.get(name), ast.ClassDef):
            return Kind("new", (name, *map(inner, constructor_hints(defined))))
        case ast.Name(name) if isinstance(alias := names.get(name), ast.expr):
            return inner(alias)
    outer = hint.value if isinstance(hint, ast.Subscript) else hint
    name = getattr(outer, "id", getattr(outer, "attr", ""))
    inside = [hint.slice] if isinstance(hint, ast.Subscript) else []
    given = inside[0].elts if inside and isinstance(inside[0], ast.Tuple) else inside
    if name in _ATOMS:
        return Kind(name)
    if name in ("Any", "object"):
        return INT
    if name == "Literal":
        return Kind("one_of", tuple(map(ast.literal_eval, given)))
    if name in ("Optional", "Union"):
        return Kind("either", (*map(inner, given), *[Kind("one_of", (None,))] * (name != "Union")))
    if name not in _SPELLINGS:
        raise Unreadable
    name = _SPELLINGS[name]
    if name == "tuple" and given and ast.unparse(given[-1]) != "...":
        return Kind("record", tuple(map(inner, given)))
    if name == "dict":
        return Kind(name, tuple(map(inner, given)) or (Kind("str"), INT))
    items = (inner(given[0]) if given else INT,)
    if name == "sequence":
        return Kind("either", (Kind("list", items), Kind("tuple", items)))
    return Kind(name, items)


def constructor_hints(definition: ast.ClassDef) -> list[ast.expr]:
    hints = [it.annotation for it in constructor(definition).args.args[1:]]
    if None in hints:
        raise Unreadable
    return list(filter(None, hints))


def constructor(definition: ast.ClassDef) -> ast.FunctionDef:
    """Its `__init__`; or, for a dataclass or a class without one, what that would be."""
    for node in definition.body:
        if isinstance(node, ast.FunctionDef) and node.name == "__init__":
            return node
    fields = [it for it in definition.body if isinstance(it, ast.AnnAssign)]
    listed = ", ".join(map(ast.unparse, fields if definition.decorator_list else ()))
    made = ast.parse(f"def __init__(self, {listed}): pass").body[0]
    assert isinstance(made, ast.FunctionDef)
    return made
