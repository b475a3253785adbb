"""Score every pair of files and keep the most alike."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from grader.similar.overlap import overlaps
from grader.similar.partial import evidence
from grader.similar.weights import Weighed, weigh

FLAG_FROM = 0.6
LISTED = 1000
# Full evidence of a partial copy closes this much of the gap between a score and 1.
LIFT = 0.4


@dataclass(frozen=True, slots=True)
class Pair:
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
    weighed = weigh(files, template)
    pairs = [_pair(share, a, b, weighed) for share, a, b in _search(weighed)]
    return sorted(pairs, key=lambda pair: (-pair.score, pair.a, pair.b))


def _pair(share: float, lighter: int, heavier: int, weighed: Weighed) -> Pair:
    a, b = weighed.files[lighter], weighed.files[heavier]
    score = round(share + (1 - share) * LIFT * evidence(a, b, weighed), 4)
    return Pair(min(a.name, b.name), max(a.name, b.name), score, score >= FLAG_FROM)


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
