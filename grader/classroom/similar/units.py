"""Divide a file into units, one a function, with dead code gone and branches turned one way."""

import functools
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from grader.classroom.similar.statements import Statement, encode, read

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
    """Return the top-level statements, without comments and with every string shortened.

    Any text is cut into statements nested by indentation, whether or not it is valid Python.
    """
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


GRAM_SIZES = (3, 6)
MAX_UNIT_TOKENS = 20_000

_DEFINITIONS = ("def", "class", "async")


class Piece(NamedTuple):
    """Holds the tokens of one statement, and the lines that it stands on."""

    tokens: tuple[int, ...]
    lines: range


Unit = list[Piece]

_END = Piece(encode(["end"]), range(0))
_ELSE = encode(["else"])


@dataclass(frozen=True, slots=True)
class Units:
    work: list[Unit]  # each function or class, then the loose top-level code
    main: Unit  # the main block of a file that has functions: their try-out, not the work


class _Node(NamedTuple):
    statement: Statement
    lines: range
    body: list["_Node"]


def divide(source: str) -> Units:
    """Return the file's units. Any text has some, valid Python or not."""
    blocks = outline(source)
    nodes = _read(blocks, frozenset())
    if own := frozenset(n for each in _reachable(nodes) for n in each.binds if n.isupper()):
        nodes = _read(blocks, own)
    functions, loose, main = [], [], []
    for block, node in zip(blocks, nodes, strict=True):
        if node.statement.keyword in _DEFINITIONS:
            functions.append(_flatten([node], _live([node])))
        elif node.statement.keyword == "if" and "__name__" in block.text:
            main += node.body
        else:
            loose.append(node)
    if not functions:
        loose, main = loose + main, []
    live = _live(nodes) if loose or main else set()
    return Units([*functions, _flatten(loose, live)], _flatten(main, live))


def tokens(unit: Unit) -> list[int]:
    return [token for piece in unit for token in piece.tokens][:MAX_UNIT_TOKENS]


def runs(sequence: list[int], size: int) -> Iterator[int]:
    """Hash each run of `size` tokens. The hash of a tuple of integers does not use the seed."""
    return map(hash, zip(*(sequence[start:] for start in range(size)), strict=False))


def grams(unit: Unit) -> set[int]:
    sequence = tokens(unit)
    return set().union(*(runs(sequence, size) for size in GRAM_SIZES))


@functools.lru_cache(maxsize=1)
def given_grams(template: str) -> set[int]:
    """Return the grams of all the code that was handed out."""
    units = divide(template)
    return set().union(*map(grams, [*units.work, units.main]))


def _read(blocks: list[Block], own: frozenset[str]) -> list[_Node]:
    return [
        _Node(read(b.text, b.is_header, own), b.lines, _read(b.body, own) if b.body else [])
        for b in blocks
    ]


def _reachable(nodes: list[_Node]) -> Iterator[Statement]:
    for node in nodes:
        yield node.statement
        if node.body and node.statement.always is not False:
            yield from _reachable(node.body)


def _live(nodes: list[_Node]) -> set[str]:
    """Return the names whose values reach something other than a dead assignment."""
    needs: dict[str, list[tuple[str, ...]]] = {}
    waiting: list[str] = []
    for statement in _reachable(nodes):
        if statement.only_binds:
            for name in statement.binds:
                needs.setdefault(name, []).append(statement.reads)
        else:
            waiting += statement.reads
    live = set(waiting)
    waiting = list(live)
    while waiting:
        found = set().union(*needs.pop(waiting.pop(), [])) - live
        live |= found
        waiting += found
    return live


def _flatten(nodes: list[_Node], live: set[str]) -> Unit:
    """List the pieces in order. Works backwards, so that an `if` meets its `else` finished."""
    parts: list[Unit] = []
    otherwise: Unit = []
    else_lines = range(0)
    for statement, lines, children in reversed(nodes):
        body = _flatten(children, live) if children else []
        if statement.keyword == "else":
            parts.append(otherwise)
            otherwise, else_lines = body, lines
            continue
        head = Piece(statement.tokens, lines)
        if statement.keyword in ("if", "elif"):
            otherwise = _branch(statement, head, body, Piece(_ELSE, else_lines), otherwise)
            else_lines = range(0)
            if statement.keyword == "elif":
                continue
        if otherwise:
            parts.append(otherwise)
            otherwise, else_lines = [], range(0)
        if statement.keyword == "if" or statement.always is False:
            continue
        if body:
            parts.append([head, *body, _END])
        elif not children and not (statement.only_binds and live.isdisjoint(statement.binds)):
            parts.append([head] if head.tokens else [])
    parts.append(otherwise)
    return [piece for part in reversed(parts) for piece in part]


def _branch(test: Statement, head: Piece, yes: Unit, divider: Piece, no: Unit) -> Unit:
    if test.always is not None:
        return yes if test.always else no
    if not yes and not no:
        return []
    if test.negated:
        yes, no = no, yes
    return [head, *yes, divider, *no, _END] if no else [head, *yes, _END]
