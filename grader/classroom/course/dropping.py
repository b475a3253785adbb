"""Choose the scores to drop. As in Canvas, they are those whose loss helps the student most."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple


class Score(NamedTuple):
    name: str
    points: Fraction
    most: Fraction


def best_to_drop(groups: Sequence[tuple[int, Sequence[Score]]]) -> list[str]:
    """Return the names of the scores to drop.

    The `groups` share one percentage, and each may drop so many of its scores, but never its only
    one. A score drags the percentage down by the points that it lacks to reach it, so each round
    drops those that lack most, until the percentage stops rising.
    """
    everything = [score for _, scores in groups for score in scores]
    share = _share(everything)
    while True:
        dropped = [name for count, scores in groups for name in _worst(scores, count, share)]
        better = _share([score for score in everything if score.name not in dropped])
        if better <= share:
            return dropped
        share = better


def _share(scores: Sequence[Score]) -> Fraction:
    return Fraction(sum(score.points for score in scores), sum(score.most for score in scores))


def _worst(scores: Sequence[Score], count: int, share: Fraction) -> list[str]:
    lacking = {score.name: share * score.most - score.points for score in scores}
    names = sorted(lacking, key=lambda name: -lacking[name])[: min(count, len(scores) - 1)]
    return [name for name in names if lacking[name] >= 0]
