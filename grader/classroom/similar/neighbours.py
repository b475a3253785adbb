"""Find the files that may be alike, without looking at every pair.

Each file is sketched by one gram from each of a number of bins, a heavy gram more likely than a
light one. Files that agree on all the bins of some band are neighbours. The larger the class, the
more bins a band has, so that a file keeps about as many neighbours.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

_BINS = 64
_BANDS = 160
_BINS_IN_A_BAND = ((100, 1), (400, 2), (1500, 3), (4000, 4), (math.inf, 5))


def neighbours(
    files: Sequence[Sequence[int]], weights: Mapping[int, int]
) -> Iterator[tuple[int, list[int]]]:
    """Yield each file's index, with those of its neighbours that come after it."""
    width = next(width for most, width in _BINS_IN_A_BAND if len(files) <= most)
    # An exponential race, in which the lowest wins.
    race = {
        gram: -math.log((gram // _BINS % 2**32 + 1) / (2**32 + 1)) / weights[gram]
        for gram in weights
    }
    sketches = []
    for grams in files:
        winners = {gram % _BINS: gram for gram in sorted(grams, key=race.__getitem__, reverse=True)}
        sketches.append([winners.get(slot) for slot in range(_BINS)])

    rng, empty = random.Random(0), [None] * _BINS
    bands = [[slot] for slot in range(_BINS)]
    if width > 1:
        bands = [rng.sample(range(_BINS), width) for _ in range(_BANDS)]
    met: list[list[list[int]]] = [[] for _ in files]
    for band in (itemgetter(*slots) for slots in bands):
        buckets = defaultdict(list)
        for index, sketch in enumerate(sketches):
            buckets[band(sketch)].append(index)
        buckets.pop(band(empty), None)
        for bucket in buckets.values():
            for index in bucket[:-1]:
                met[index].append(bucket)
    for index, own in enumerate(met):
        yield index, sorted(other for other in set().union(*own) if other > index)
