"""Score the pairs of files that may be alike, and keep the most alike."""

import functools
import heapq
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from grader.classroom.similar.neighbours import neighbours
from grader.classroom.similar.partial import evidence, may_give_evidence
from grader.classroom.similar.weights import File, Weighed, weigh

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
