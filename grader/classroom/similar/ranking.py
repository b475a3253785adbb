"""Score the pairs of files that may be alike, and keep the most alike."""

import functools
import heapq
import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple

from grader.classroom.similar.weights import SCALE, File, Weighed, weigh

_BINS = 64
_BANDS = 160
_BINS_IN_A_BAND = ((100, 1), (400, 2), (1500, 3), (4000, 4), (math.inf, 5))


def neighbours(
    files: Sequence[Sequence[int]], weights: Mapping[int, int]
) -> Iterator[tuple[int, list[int]]]:
    """Yield each file's index, with those of its neighbours that come after it.

    This finds the files that may be alike without looking at every pair. Each file is sketched by
    one gram from each of a number of bins, a heavy gram more likely than a light one. Files that
    agree on all the bins of some band are neighbours. The larger the class, the more bins a band
    has, so that a file keeps about as many neighbours.
    """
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


FUNCTIONS = 3
MIN_SHARE = 0.6
MIN_SHARED_GRAMS = 10
# Evidence fades to nothing for a function that is this much lighter than the rarest: one that
# about six files have.
FADE = SCALE * math.log(6 / 2)
# A class of fewer than about 30 cannot show that a function is rare.
MIN_RAREST = SCALE * math.log(15)


def evidence(a: File, b: File, weighed: Weighed) -> float:
    """Weigh the evidence of a partial copy: several whole functions that almost nobody else has.

    It is 0 unless three functions match, and up to 1 as the commonest of them gets rarer.
    """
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


FLAG_FROM = 0.6
# More pairs agree by chance in a larger class, so the bar rises: by this much in one of 5,000.
_SMALL_CLASS, _RISE = 100, 0.2
# It is this much lower for a pair that shares at least this much of each function.
_ALLOWANCE, _EACH_FUNCTION = 0.08, 0.2
LISTED = 1000
# Full evidence of a partial copy closes this much of the gap between a score and 1.
LIFT = 0.4


class Pair(NamedTuple):
    """Holds two file names in sorted order, and a score from 0 to 1."""

    a: str
    b: str
    score: float
    flagged: bool


def rank(files: Mapping[str, str], template: str = "") -> list[Pair]:
    """Return the best 1,000 pairs and every flagged one, best first.

    `files` maps names to source text, and `template` is all the code that was handed out.
    Pairs that share nothing are left out.
    """
    return best_first(score_pairs(weigh(files, template)))


def best_first(pairs: Iterable[Pair]) -> list[Pair]:
    return sorted(sorted(pairs), key=attrgetter("score"), reverse=True)


def score_pairs(weighed: Weighed) -> Iterator[Pair]:
    """Yield the pairs of `rank` one by one, in an order that depends on the files alone."""
    growth = math.log(max(1, len(weighed.files) / _SMALL_CLASS)) / math.log(50)
    bar = FLAG_FROM + _RISE * min(growth, 1.25)
    unusual = [may_give_evidence(file, weighed) for file in weighed.files]
    # Files with the same functions are scored once for all: a ring has very many pairs.
    first: dict[int, int] = {}
    model = [
        first.setdefault(hash((file.weight, *(frozenset(grams) for _, grams in file.units))), at)
        for at, file in enumerate(weighed.files)
    ]

    @functools.lru_cache(maxsize=2**14)
    def scored(share: float, lighter: int, heavier: int) -> tuple[float, bool]:
        a, b = weighed.files[lighter], weighed.files[heavier]
        lift = LIFT * evidence(a, b, weighed) if unusual[lighter] and unusual[heavier] else 0
        score = round(share + (1 - share) * lift, 4)
        near = score >= max(FLAG_FROM, bar - _ALLOWANCE)
        return score, score >= bar or (near and _throughout(a, b, weighed))

    for share, lighter, heavier in _search(weighed):
        a, b = weighed.files[lighter].name, weighed.files[heavier].name
        yield Pair(min(a, b), max(a, b), *scored(share, model[lighter], model[heavier]))


def _throughout(a: File, b: File, weighed: Weighed) -> bool:
    """Tell whether they agree in each function, as a copy does. Honest files agree only in some."""
    theirs = set(b.grams)
    return all(
        sum(weighed.weights[gram] for gram in grams if gram in theirs) >= _EACH_FUNCTION * weight
        for weight, grams in a.units
        if weight > a.weight / 40
    )


def _search(weighed: Weighed) -> Iterator[tuple[float, int, int]]:
    """Yield (share, lighter, heavier) for the best pairs, and any other that may be flagged."""
    best: list[tuple[float, int, int]] = []
    for found in _shares(weighed):
        if found[0] and (len(best) < LISTED or found[0] >= min(best[0][0], FLAG_FROM)):
            heapq.heappush(best, found)
            if len(best) > LISTED and (dropped := heapq.heappop(best))[0] >= FLAG_FROM:
                yield dropped
    yield from best


def _shares(weighed: Weighed) -> Iterator[tuple[float, int, int]]:
    """Yield (share, lighter, heavier) for neighbours. Files with equal grams are compared once."""
    files, weights = weighed.files, weighed.weights
    alike: dict[tuple[int, int], list[int]] = {}
    for index, file in enumerate(files):
        alike.setdefault((file.weight, hash(frozenset(file.grams))), []).append(index)
    groups = list(alike.values())
    for at, others in neighbours([files[group[0]].grams for group in groups], weights):
        file = files[groups[at][0]]
        own, whole = {gram: weights[gram] for gram in file.grams}, max(file.weight, weighed.floor)
        share = sum(own.values()) / whole
        yield from ((share, *pair) for pair in itertools.combinations(groups[at], 2))
        for other in others:
            share = sum(filter(None, map(own.get, files[groups[other][0]].grams))) / whole
            yield from ((share, *pair) for pair in itertools.product(groups[at], groups[other]))


CLOSEST = 50
# In an exercise of fewer statements, honest students often write the very same code.
FEWEST_STATEMENTS = 25
TOO_SHORT = (
    "This exercise is too short for likeness to mean anything: honest students often write the"
    " same few lines."
)

_Best = list[tuple[float, Pair]]


class Shortlist(NamedTuple):
    """Holds the best 1,000 pairs and each file's 50 closest flagged ones, best first."""

    pairs: list[Pair]
    partners: Counter[str]  # for each file, the number of flagged pairs that it is in
    too_short: bool

    @property
    def flagged(self) -> int:
        return self.partners.total() // 2

    @property
    def listed(self) -> list[Pair]:
        """Return those of the flagged pairs that are in `pairs`."""
        return [pair for pair in self.pairs if pair.flagged]

    def groups(self) -> list[list[str]]:
        """Return the files that flagged pairs join, the group of the closest pair first."""
        group_of: dict[str, list[str]] = {}
        for pair in self.listed:
            one, other = (group_of.setdefault(name, [name]) for name in (pair.a, pair.b))
            if one is not other:
                one, other = sorted((one, other), key=len, reverse=True)
                one += other
                group_of.update(dict.fromkeys(other, one))
        return list({id(group): group for group in group_of.values()}.values())


def shortlist(files: Mapping[str, str], template: str = "") -> Shortlist:
    """Keep as much of the ranking as a person can use: 2,000 equal files are two million pairs."""
    best: _Best = []
    closest: dict[str, _Best] = defaultdict(list)
    partners: Counter[str] = Counter()
    weighed = weigh(files, template)
    for pair in score_pairs(weighed):
        _offer(best, pair, LISTED)
        if pair.flagged:
            for name in (pair.a, pair.b):
                partners[name] += 1
                _offer(closest[name], pair, CLOSEST)
    kept = {pair for heap in (best, *closest.values()) for _, pair in heap}
    return Shortlist(best_first(kept), partners, weighed.statements < FEWEST_STATEMENTS)


def _offer(heap: _Best, pair: Pair, room: int) -> None:
    if len(heap) < room:
        heapq.heappush(heap, (pair.score, pair))
    elif pair.score > heap[0][0]:
        heapq.heapreplace(heap, (pair.score, pair))
