"""Small values of the standard library: dates, fractions, bytes and their like."""

from __future__ import annotations

from _json import encode_basestring_ascii as quote

from grader.core.values.kind import Kind, TooLarge, required

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from grader.core.values.kind import Classes

_CLOCK = "hour minute second microsecond"
# By module and class, the attributes that it is made from. Without any, it is made from its text.
_FIELDS = {
    ("datetime", "datetime"): f"year month day {_CLOCK}",
    ("datetime", "date"): "year month day",
    ("datetime", "time"): _CLOCK,
    ("datetime", "timedelta"): "days seconds microseconds",
    ("fractions", "Fraction"): "numerator denominator",
    ("decimal", "Decimal"): "",
    ("builtins", "range"): "start stop step",
    ("builtins", "complex"): "",
    ("builtins", "bytes"): "",
}
_MODULES = {name: module for module, name in _FIELDS}
_LONGEST = 40_000


class StandardKind(Kind):
    tag = "standard"

    def owns(self, cls: type) -> bool:
        return (cls.__module__, cls.__name__) in _FIELDS

    def pack(self, value: Any, parts: list[str]) -> str:
        name = type(value).__name__
        numbers = [
            str(int(getattr(value, field))) for field in _FIELDS[_MODULES[name], name].split()
        ]
        text = "" if numbers else value.hex() if name == "bytes" else str(value)
        if len(text) > _LONGEST:
            raise TooLarge
        return super().pack(value, [quote(name), *(numbers or [quote(text)])])

    def unpack(self, content: Any, classes: Classes) -> object:
        name, *fields = required(content, list)
        cls = getattr(__import__(_MODULES[name]), name)
        if _FIELDS[_MODULES[name], name]:
            fields = [required(field, int) for field in fields]
        else:
            (text,) = fields
            fields = [required(text, str)]
            cls = cls.fromhex if name == "bytes" else cls
        try:
            return cls(*fields)
        except ArithmeticError as error:
            raise ValueError(error) from None

    def same(self, expected: Any, actual: Any, same: Any) -> bool:
        return type(expected) is type(actual) and not _is_signal(actual) and expected == actual


def _is_signal(value: Any) -> bool:
    """Tell whether it is a signalling NaN, a Decimal that raises when it is compared."""
    return type(value).__name__ == "Decimal" and bool(value.is_snan())
