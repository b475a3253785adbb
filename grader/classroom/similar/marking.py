"""Find the lines that two files share, for showing them side by side."""

import difflib
import re
from itertools import pairwise, product, zip_longest
from typing import NamedTuple

from grader.classroom.similar.units import (
    GRAM_SIZES,
    Unit,
    divide,
    given_grams,
    grams,
    outline,
    runs,
    tokens,
)

_RUN = max(GRAM_SIZES)
MAX_UNITS, MAX_LINES = 40, 300


def shared_lines(a: str, b: str, template: str = "") -> tuple[set[int], set[int]]:
    """Return the lines of `a` and of `b`, counted from 1, whose code the other file has too."""
    left, right = divide(a).work, divide(b).work
    shared = _runs(left) & _runs(right)
    own = shared - given_grams(template)
    return _marked(left, shared, own), _marked(right, shared, own)


def aligned(a: str, b: str) -> list[tuple[int, int]]:
    """Return line numbers in pairs: each function of `a` beside its match in `b`. 0 is a gap."""
    ours, theirs = (_functions(text) for text in (a, b))
    # The likest two are paired first, so that a weak match takes nobody's partner.
    ranked = sorted(product(ours, theirs), key=lambda pair: -_likeness(*pair))
    partners: dict[int, _Function] = {}
    for one, other in ranked:
        if _likeness(one, other) and one.start not in partners and other not in partners.values():
            partners[one.start] = other
    rows: list[tuple[int, int]] = []
    for one in ours:
        left, right = one.lines, partners[one.start].lines if one.start in partners else {}
        matcher = difflib.SequenceMatcher(None, [*left.values()], [*right.values()], autojunk=False)
        for _, start, end, from_, to in matcher.get_opcodes():
            rows += zip_longest([*left][start:end], [*right][from_:to], fillvalue=0)
    alone = (function for function in theirs if function not in partners.values())
    return rows + [(0, line) for function in alone for line in function.lines]


class _Function(NamedTuple):
    """`lines` has the tokens on each line, and none for a comment."""

    start: int
    name: str
    grams: set[int]
    lines: dict[int, tuple[int, ...]]


def _functions(text: str) -> list[_Function]:
    """Return each function with every line as it was written, and the comments right above it."""
    source, blocks, found = text.split("\n"), _spans(text), []
    for unit in divide(text).work[:MAX_UNITS]:
        coded = {line: piece.tokens for piece in unit for line in piece.lines}
        numbers = {at for span in blocks if not coded.keys().isdisjoint(span) for at in span}
        if numbers:
            lines = {at: coded.get(at, ()) for at in sorted(numbers)[:MAX_LINES]}
            name = re.search(
                r"^(?:def|class) +(\w+)", "\n".join(source[at - 1] for at in lines), re.M
            )
            found.append(_Function(min(numbers), name[1] if name else "", grams(unit), lines))
    return found


def _spans(text: str) -> list[range]:
    """Return the lines of each top-level statement, without the empty ones around it."""
    source = text.split("\n")
    starts = [block.lines.start for block in outline(text)]
    for index, start in enumerate(starts):
        while start > 1 and source[start - 2].startswith("#"):
            start -= 1
        starts[index] = start
    spans = []
    for start, end in pairwise([*starts, len(source) + 1]):
        while end > start and not source[end - 2].strip():
            end -= 1
        spans.append(range(start, end))
    return spans


def _likeness(one: _Function, other: _Function) -> float:
    """Return the share of their code that is common. Having the same name outweighs that."""
    share = len(one.grams & other.grams) / (len(one.grams | other.grams) or 1)
    return share + 1 if one.name and one.name == other.name else share


def _runs(units: list[Unit]) -> set[int]:
    return {run for unit in units for run in runs(tokens(unit), _RUN)}


def _marked(units: list[Unit], shared: set[int], own: set[int]) -> set[int]:
    """Mark a statement if shared runs cover all of it, and one of them was not handed out."""
    lines: set[int] = set()
    for unit in units:
        covered: set[int] = set()
        not_handed_out: set[int] = set()
        for start, run in enumerate(runs(tokens(unit), _RUN)):
            if run in shared:
                covered.update(range(start, start + _RUN))
            if run in own:
                not_handed_out.update(range(start, start + _RUN))
        start = 0
        for piece in unit:
            places = range(start, start + len(piece.tokens))
            start = places.stop
            if covered.issuperset(places) and not not_handed_out.isdisjoint(places):
                lines.update(piece.lines)
    return lines
