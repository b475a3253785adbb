"""Evidence of a partly copied file: several whole functions that almost nobody else has."""

import math

from grader.similar.weights import SCALE, File, Weighed

FUNCTIONS = 3
MIN_SHARE = 0.6
MIN_SHARED_GRAMS = 10
MIN_RARITY = 0.6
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
            shared = sorted(weighed.weights[gram] for gram in mine.intersection(other_grams))
            if len(shared) >= MIN_SHARED_GRAMS and sum(shared) >= needed:
                # A function is as rare as its rarest few grams.
                rarities[place] = sum(shared[-3:]) / 3 / max(weighed.rarest, MIN_RAREST)
                break
    if len(rarities) < FUNCTIONS:
        return 0
    return max(0, sorted(rarities.values())[-FUNCTIONS] - MIN_RARITY) / (1 - MIN_RARITY)
