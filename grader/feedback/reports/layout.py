"""Lay text out in 80 terminal columns, where some characters take two."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import Any, TypeVar

from grader.core.record import Picture, Symbol

T = TypeVar("T")
WIDTH = 80
_TUPLE = re.compile(r"\([^()]{1,30}\)")
_GAP = "   "


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def wrapped(text: str, lead: str = "", columns: int = WIDTH) -> list[str]:
    """Wrap the text. `lead` starts the first line, and later lines are indented as far."""
    # textwrap counts characters, so each wide one is followed by a filler while it works.
    filled = "".join(char + "\0" * (width(char) - 1) for char in text) if text else " "
    room = columns - len(lead) if text.isascii() else columns - len(lead) - 1
    lines = textwrap.wrap(filled, room, break_on_hyphens=False)
    return [
        ((" " * len(lead) if index else lead) + line.replace("\0", "")).rstrip()
        for index, line in enumerate(lines or [""])
    ]


def panels(title: str, picture: Picture, columns: int) -> Iterator[list[str]]:
    """Yield a picture as blocks of lines. A grid that is too wide is cut into bands of columns."""
    # A short tuple stays on one line: its spaces are hidden from the wrapping.
    glued = (
        _TUPLE.sub(lambda match: match[0].replace(" ", "\1"), fact) for fact in picture["facts"]
    )
    facts = [line.replace("\1", " ") for fact in glued for line in wrapped(fact, columns=columns)]
    grid, marks = picture["grid"], {(row, col) for row, col in picture["marks"]}
    if not grid:
        yield [title, *facts]
        return
    size = max(2, *(width(cell) for row in grid for cell in row))
    per_band = max(1, (columns - 3) // (size + 2))
    for first in range(0, len(grid[0]), per_band):
        band = range(first + 1, min(first + per_band, len(grid[0])) + 1)
        lines = [f"{title} (continued)" if first else title]
        lines.append("   " + "".join(f" {col:<{size}} " for col in band))
        for row, cells in enumerate(grid, 1):
            shown = (
                padded(
                    f"[{cells[col - 1]}]" if (row, col) in marks else f" {cells[col - 1]}", size + 2
                )
                for col in band
            )
            lines.append(f"{row:>2} {''.join(shown)}")
        yield lines + (facts if band[-1] == len(grid[0]) else [])


def side_by_side(blocks: Iterable[list[str]], indent: str) -> list[str]:
    """Lay the blocks out in rows, with as many in each as fit."""
    rows: list[list[list[str]]] = []
    used = WIDTH
    for block in blocks:
        size = max(map(width, block))
        if used + len(_GAP) + size > WIDTH:
            rows.append([])
            used = len(indent) - len(_GAP)
        used += len(_GAP) + size
        rows[-1].append([padded(line, size) for line in block])
    lines = []
    for row in rows:
        blanks = [" " * width(block[0]) for block in row]
        lines.append("")
        for pieces in zip_longest(*row):
            line = _GAP.join(piece or blank for piece, blank in zip(pieces, blanks, strict=True))
            lines.append((indent + line).rstrip())
    return lines


def encodable(value: T, symbols: list[Symbol], encoding: str) -> T:
    """Return a text or a record with letters for symbols, and escapes for what cannot print."""
    drawn = "".join(symbol["symbol"] for symbol in symbols)
    if drawn.encode(encoding, "replace").decode(encoding) != drawn:
        letters = {ord(symbol["symbol"]): symbol["ascii"] for symbol in symbols}
        value = _mapped(value, lambda text: text.translate(letters))
    return _mapped(value, lambda text: text.encode(encoding, "backslashreplace").decode(encoding))


def _mapped(value: T, change: Callable[[str], str]) -> T:
    def convert(part: Any) -> Any:
        if isinstance(part, str):
            return change(part)
        if isinstance(part, list):
            return list(map(convert, part))
        return {key: convert(part[key]) for key in part} if isinstance(part, dict) else part

    converted: T = convert(value)
    return converted
