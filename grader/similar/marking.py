"""Find the lines that two files share, for showing them side by side."""

import difflib
from itertools import pairwise, zip_longest

from grader.similar.units import GRAM_SIZES, Unit, divide, given_grams, runs, tokens

_RUN = max(GRAM_SIZES)
MAX_UNITS, MAX_LINES = 40, 300
_GAP = 4


def shared_lines(a: str, b: str, template: str = "") -> tuple[set[int], set[int]]:
    """Return the lines of `a` and of `b`, counted from 1, whose code the other file has too."""
    left, right = divide(a).work, divide(b).work
    shared = _runs(left) & _runs(right)
    own = shared - given_grams(template)
    return _marked(left, shared, own), _marked(right, shared, own)


def aligned(a: str, b: str) -> list[tuple[int, int]]:
    """Line numbers in pairs: each function of `a` beside its likest in `b`. 0 is a gap."""
    theirs = {
        at: (set(runs(tokens(it), _RUN)), _by_line(it)) for at, it in enumerate(divide(b).work)
    }
    rows: list[tuple[int, int]] = []
    for unit in divide(a).work[:MAX_UNITS]:
        own, left = set(runs(tokens(unit), _RUN)), _by_line(unit)
        likest = max(theirs, key=lambda at: len(own & theirs[at][0]), default=None)
        right = theirs.pop(likest)[1] if likest is not None and own & theirs[likest][0] else {}
        matcher = difflib.SequenceMatcher(None, [*left.values()], [*right.values()], autojunk=False)
        for _, start, end, from_, to in matcher.get_opcodes():
            rows += zip_longest([*left][start:end], [*right][from_:to], fillvalue=0)
    return rows + [(0, line) for _, lines in theirs.values() for line in lines]


def _by_line(unit: Unit) -> dict[int, tuple[int, ...]]:
    """The tokens on each line of a unit. Short stretches between them, such as comments, stay."""
    found = {line: piece.tokens for piece in unit for line in piece.lines}
    near = {
        at
        for one, other in pairwise(sorted(found))
        if other - one <= _GAP
        for at in range(one, other)
    }
    return {line: found.get(line, ()) for line in sorted({*found, *near})[:MAX_LINES]}


def _runs(units: list[Unit]) -> set[int]:
    return {run for unit in units for run in runs(tokens(unit), _RUN)}


def _marked(units: list[Unit], shared: set[int], own: set[int]) -> set[int]:
    """Mark a statement if shared runs cover all of it, and one of them was not handed out."""
    lines: set[int] = set()
    for unit in units:
        covered: set[int] = set()
        telling: set[int] = set()
        for start, run in enumerate(runs(tokens(unit), _RUN)):
            if run in shared:
                covered.update(range(start, start + _RUN))
            if run in own:
                telling.update(range(start, start + _RUN))
        start = 0
        for piece in unit:
            places = range(start, start + len(piece.tokens))
            start = places.stop
            if covered.issuperset(places) and not telling.isdisjoint(places):
                lines.update(piece.lines)
    return lines
