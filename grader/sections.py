"""Several files, or a notebook's cells, as one text with a heading line above each.

Everything from loading to explaining works on that text. Only people are told the file or cell,
and the line within it.
"""

import functools
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

_HEADING = re.compile(r"(?:^|  )# --- (?:file (\w+\.py)|cell (\d{1,6})) ---$")
_FUTURE = re.compile(r"^from __future__ import annotations[ \t]*$", re.MULTILINE)
# As child/module.py knows it.
MARK = "__in_file_"


class Spot(NamedTuple):
    """`line` is 0 for a heading. `file` and `cell` are those of the heading above, if any."""

    line: int
    file: str = ""
    cell: int = 0


def cell_heading(number: int) -> str:
    return f"# --- cell {number} ---"


def is_heading(line: str) -> bool:
    return bool(_HEADING.search(line))


def joined(files: Mapping[str, str]) -> str:
    """By name. A single file stays as it is."""
    if len(files) == 1:
        return next(iter(files.values()))
    return headed(files)


def headed(files: Mapping[str, str]) -> str:
    return "\n".join(f"# --- file {name} ---\n{text.rstrip()}\n" for name, text in files.items())


def split(text: str, main: str) -> dict[str, str]:
    """Undo `joined`. What stands under no file's heading is the `main` file's."""
    files: dict[str, list[str]] = {}
    for line, spot in zip(text.split("\n"), spots(text), strict=True):
        own = files.setdefault(spot.file or main, [])
        if spot.line or spot.cell:
            own.append(line)
    if list(files) == [main]:
        return {main: "\n".join(files[main])}
    return {name: "\n".join(lines).rstrip() + "\n" for name, lines in files.items()}


def marked(text: str, names: Collection[str]) -> str:
    """With a statement on each of these files' headings, by which the child tells them apart."""
    lines = text.split("\n")
    starts = [at for at, it in enumerate(spots(text)) if not (it.line or it.cell)]
    starts = [at for at in starts if spots(text)[at].file in names and lines[at][0] == "#"]
    for at in starts:
        lines[at] = f"import {MARK}{spots(text)[at].file.removesuffix('.py')}__  {lines[at]}"
    rest, futures = _FUTURE.subn("", "\n".join(lines))
    if futures and starts[:1] == [0]:  # it may only stand first
        return f"from __future__ import annotations; {rest}"
    return "\n".join(lines)


@functools.lru_cache(maxsize=8)
def spots(text: str) -> tuple[Spot, ...]:
    """One for each line."""
    found, spot = [], Spot(0)
    for line in text.split("\n"):
        if line.endswith(" ---") and (heading := _HEADING.search(line)):
            spot = Spot(0, heading[1] or spot.file, int(heading[2] or 0))
        else:
            spot = Spot(spot.line + 1, spot.file, spot.cell)
        found.append(spot)
    return tuple(found)


def spot_of(text: str, line: int) -> Spot:
    every = spots(text)
    return every[line - 1] if 1 <= line <= len(every) else Spot(line)


def numbered(text: str, line: int) -> str:
    """Completes "line ...": "3", "3 of shapes.py" or "3 of cell 2"."""
    return in_words(spot_of(text, line))


def in_words(spot: Spot) -> str:
    if spot.cell:
        return f"{spot.line} of cell {spot.cell}"
    return f"{spot.line} of {spot.file}" if spot.file else str(spot.line)
