"""Find the lines that two files share, for showing them side by side."""

from grader.similar.units import GRAM_SIZES, Unit, divide, given_grams, runs, tokens

_RUN = max(GRAM_SIZES)


def shared_lines(a: str, b: str, template: str = "") -> tuple[set[int], set[int]]:
    """Return the lines of `a` and of `b`, counted from 1, whose code the other file has too."""
    left, right = divide(a).work, divide(b).work
    shared = _runs(left) & _runs(right)
    own = shared - given_grams(template)
    return _marked(left, shared, own), _marked(right, shared, own)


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
