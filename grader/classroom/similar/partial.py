"""Finds evidence of a partly copied file: several whole functions that almost nobody else has."""

import math
from collections.abc import Collection, Iterable

from grader.classroom.similar.weights import SCALE, File, Weighed

FUNCTIONS = 3
MIN_SHARE = 0.6
MIN_SHARED_GRAMS = 10
# Evidence fades to nothing for a function that is this much lighter than the rarest: one that
# about six files have.
FADE = SCALE * math.log(6 / 2)
# A class of fewer than about 30 cannot show that a function is rare.
MIN_RAREST = SCALE * math.log(15)


def evidence(a: File, b: File, weighed: Weighed) -> float:
    """Return 0 unless three functions match, and up to 1 as the commonest of them gets rarer."""
    rarities: dict[int, float] = {}
    for weight, grams in a.units:
        mine = set(grams)
        for place, (other_weight, other_grams) in enumerate(b.units):
            needed = MIN_SHARE * max(weight, other_weight)
            if place in rarities or min(weight, other_weight) < needed:
                continue
            shared = [weighed.weights[gram] for gram in mine.intersection(other_grams)]
            if len(shared) >= MIN_SHARED_GRAMS and sum(shared) >= needed:
                rarities[place] = _rarity(shared)
                break
    return _strength(rarities.values(), weighed)


def may_give_evidence(file: File, weighed: Weighed) -> bool:
    """Tell whether it has enough rare functions for a pair with it to be worth a look."""
    rarities = [_rarity(weighed.weights[gram] for gram in grams) for _, grams in file.units]
    return _strength(rarities, weighed) > 0


def _rarity(weights: Iterable[int]) -> float:
    """A function is as rare as its rarest few grams."""
    return sum(sorted(weights)[-3:]) / 3


def _strength(rarities: Collection[float], weighed: Weighed) -> float:
    if len(rarities) < FUNCTIONS:
        return 0
    shortfall = max(weighed.rarest, MIN_RAREST) - sorted(rarities)[-FUNCTIONS]
    return max(0, 1 - shortfall / FADE)
