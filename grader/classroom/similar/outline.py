"""Cut any text into statements nested by indentation, whether or not it is valid Python."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

MAX_STATEMENTS = 4000
MAX_NESTING = 30
MAX_CONTINUED_LINES = 60

# Stands for a line break inside a statement, so that later lines keep their numbers.
_JOIN = "\0"
_AHEAD = r"""(?=[#\\"'rRbBuUfF])"""  # only a speed-up
_PREFIX = r"(?:\b[rRbBuUfF]{1,2})?"
_SHORT = r"""(?P<q>["'])(?P<text>(?:\\.|(?!(?P=q))[^\\\n])*+)(?P=q)?"""
_LONG = r"""(?P<qqq>"{3}|'{3})(?:\\.|(?!(?P=qqq))[^\\])*+(?P<closed>(?P=qqq))?"""
_NOISE = re.compile(rf"{_AHEAD}(?:#[^\n]*|\\.|{_PREFIX}(?:{_LONG}|{_SHORT}))", re.DOTALL)
_NOISE_ON_ONE_LINE = re.compile(rf"{_AHEAD}(?:#[^\n]*|\\.|{_PREFIX}{_SHORT})", re.DOTALL)
_HEADER = re.compile(r"(?:if|elif|else|for|while|def|class|try|except|finally|with|async)\b")
_PUNCTUATION = re.compile(r"[][(){};]|:(?!=)")


@dataclass(slots=True)
class Block:
    """Holds one statement. If it is a header, `text` has no colon and `body` is what it governs."""

    text: str
    lines: range
    is_header: bool
    body: list["Block"] = field(default_factory=list)


def outline(source: str) -> list[Block]:
    """Return the top-level statements, without comments and with every string shortened."""
    top: list[Block] = []
    enclosing = [(-1, top)]
    for indent, block in islice(_statements(source), MAX_STATEMENTS):
        while enclosing[-1][0] >= indent:
            enclosing.pop()
        enclosing[-1][1].append(block)
        if block.is_header and len(enclosing) < MAX_NESTING:
            enclosing.append((indent, block.body))
    return top


def _statements(source: str) -> Iterator[tuple[int, Block]]:
    rows = _without_noise(source).split("\n")
    depths = [_opened(row) for row in rows]
    start, number = 0, 1
    while start < len(rows):
        stop = _end_of_statement(depths, start)
        joined = _JOIN.join(rows[start:stop])
        lines = range(number, number + joined.count(_JOIN) + 1)
        start, number = stop, lines.stop
        line = joined.replace(_JOIN, " ").replace("\t", "    ").rstrip()
        text = line.lstrip()
        indent = len(line) - len(text)
        for part, is_header in _split(text):
            if part:
                yield indent, Block(part, lines, is_header)
                indent += is_header


def _without_noise(source: str) -> str:
    source = re.sub(r"\r\n?", "\n", source).replace(_JOIN, "").replace("\ufeff", "")
    source = source.replace("\f", "")
    # One unclosed docstring would turn code into text and text into code from there on.
    unclosed = any(found["qqq"] and not found["closed"] for found in _NOISE.finditer(source))
    return (_NOISE_ON_ONE_LINE if unclosed else _NOISE).sub(_shorten, source)


def _shorten(found: re.Match[str]) -> str:
    """A one-word string keeps its identity. Messages, which are easy to reword, do not."""
    breaks = _JOIN * found[0].count("\n")
    if found[0][0] in "#\\":
        return breaks
    text = found["text"] or ""
    word = text if len(text) <= 12 and " " not in text else ""
    return f'"{zlib.crc32(word.encode(errors="replace"))}"{breaks}'


def _opened(row: str) -> int:
    count = row.count
    return count("(") + count("[") + count("{") - count(")") - count("]") - count("}")


def _end_of_statement(depths: list[int], start: int) -> int:
    """A bracket that is never closed spoils its own line only."""
    depth = 0
    for index in range(start, min(start + MAX_CONTINUED_LINES, len(depths))):
        depth += depths[index]
        if depth <= 0:
            return index + 1
    return start + 1


def _split(text: str) -> Iterator[tuple[str, bool]]:
    """Separate `if a: b; c` into its three statements, and say which are headers."""
    is_header = bool(_HEADER.match(text)) or text.endswith(":")
    start = depth = 0
    if is_header or ";" in text:
        for mark in _PUNCTUATION.finditer(text):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            if depth <= 0 and mark[0] == (":" if is_header else ";"):
                yield text[start : mark.start()].strip(), is_header
                start, is_header = mark.end(), False
    yield text[start:].strip(), is_header
