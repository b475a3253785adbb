"""Score every pair of files and keep the most alike."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from grader.similar.overlap import overlaps
from grader.similar.partial import evidence, may_give_evidence
from grader.similar.weights import Weighed, weigh

FLAG_FROM = 0.6
LISTED = 1000
# Full evidence of a partial copy closes this much of the gap between a score and 1.
LIFT = 0.4


class Pair(NamedTuple):
    """Two file names in sorted order, and a score from 0 to 1."""

    a: str
    b: str
    score: float
    flagged: bool


def rank(files: Mapping[str, str], template: str = "") -> list[Pair]:
    """Return the best 1,000 pairs and every flagged one, best first.

    `files` maps names to source text, and `template` is all the code that was handed out.
    Pairs that share nothing are left out.
    """
    return best_first(score_pairs(files, template))


def best_first(pairs: Iterable[Pair]) -> list[Pair]:
    return sorted(sorted(pairs), key=attrgetter("score"), reverse=True)


def score_pairs(files: Mapping[str, str], template: str) -> Iterator[Pair]:
    """Yield the pairs of `rank` one by one, in an order that depends on the files alone."""
    weighed = weigh(files, template)
    unusual = [may_give_evidence(file, weighed) for file in weighed.files]
    for share, lighter, heavier in _search(weighed):
        a, b = weighed.files[lighter], weighed.files[heavier]
        lift = LIFT * evidence(a, b, weighed) if unusual[lighter] and unusual[heavier] else 0
        score = round(share + (1 - share) * lift, 4)
        names = (a.name, b.name) if a.name < b.name else (b.name, a.name)
        yield Pair(*names, score, score >= FLAG_FROM)


def _search(weighed: Weighed) -> Iterator[tuple[float, int, int]]:
    """Yield (share, lighter, heavier) for the best pairs, and any other whose share flags it."""
    files = weighed.files
    best: list[tuple[float, int, int]] = []
    for lighter, start, row in overlaps([file.grams for file in files], weighed.weights):
        whole = max(files[lighter].weight, weighed.floor)
        needed = whole * min(best[0][0], FLAG_FROM) if len(best) == LISTED else 1
        if max(row) < needed:
            continue
        for heavier, shared in enumerate(row, start):
            if shared >= needed:
                heapq.heappush(best, (shared / whole, lighter, heavier))
                if len(best) > LISTED and (dropped := heapq.heappop(best))[0] >= FLAG_FROM:
                    yield dropped
    yield from best
