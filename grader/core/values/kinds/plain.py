"""Values with nothing inside: None, truth values, numbers, text and paths."""

from __future__ import annotations

from _json import encode_basestring_ascii as quote

from grader.core.values.kind import Kind, TooLarge, required

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from grader.core.values.kind import Classes

MAX_INT_BITS = 4096


class ConstantKind(Kind):
    types = (bool, type(None))

    def pack(self, value: bool | None, parts: list[str]) -> str:
        if value is None:
            return "null"
        return "true" if value else "false"


class IntKind(Kind):
    types = (int,)

    def pack(self, value: int, parts: list[str]) -> str:
        if int.bit_length(value) > MAX_INT_BITS:
            raise TooLarge
        return int.__repr__(value)


class FloatKind(Kind):
    tag = "float"
    types = (float,)

    def pack(self, value: float, parts: list[str]) -> str:
        return f'"{float.__repr__(value)}"'

    def unpack(self, content: Any, classes: Classes) -> float:
        return float(required(content, str))


class TextKind(Kind):
    types = (str,)

    def pack(self, value: str, parts: list[str]) -> str:
        return quote(value)


class PathKind(Kind):
    tag = "path"

    def owns(self, cls: type) -> bool:
        return str(cls.__module__).partition(".")[0] == "pathlib"

    def pack(self, value: Any, parts: list[str]) -> str:
        return quote(value.as_posix())

    def unpack(self, content: Any, classes: Classes) -> object:
        import pathlib

        return pathlib.Path(required(content, str))

    def show(self, value: Any, parts: list[str]) -> str:
        return f"Path({value.as_posix()!a})"
