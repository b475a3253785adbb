"""Special methods, which are called through their operators, as a user of the class would."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_ARITHMETIC = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "matmul": "@",
    "and": "&",
    "or": "|",
    "xor": "^",
}
# Of an iterator, which may have no end.
MOST_ITEMS = 50
_BUILT_INS = ("str", "repr", "len", "bool", "abs", "int", "float", "next")

# Each is an expression. {0} is the object, and {1} the argument.
SPELLINGS = {
    **{f"__{name}__": f"{{0}} {sign} {{1}}" for name, sign in (_COMPARISONS | _ARITHMETIC).items()},
    **{f"__r{name}__": f"{{1}} {sign} {{0}}" for name, sign in _ARITHMETIC.items()},
    **{f"__{name}__": f"{name}({{0}})" for name in _BUILT_INS},
    "__neg__": "-{0}",
    "__contains__": "{1} in {0}",
    "__getitem__": "{0}[{1}]",
    "__iter__": f"[item for _, item in zip(range({MOST_ITEMS}), {{0}})]",
    "__reversed__": "list(reversed({0}))",
}


def call_method(owner: Any, name: str, arguments: list[Any], named: dict[str, Any]) -> Any:
    """Call a method. A name that starts with a dot is read instead; or set, if it ends with "="."""
    if name.endswith("="):
        return setattr(owner, name[1:-1], *arguments)
    if name.startswith("."):
        return getattr(owner, name[1:])
    spelling = SPELLINGS.get(name, "")
    if spelling.count("{") == 1 + len(arguments):
        return eval(spelling.format("it[0]", "it[1]"), {"it": [owner, *arguments]})
    return getattr(owner, name)(*arguments, **named)
