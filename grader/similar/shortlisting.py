"""As much of the ranking as a person can use. A solution that 2,000 share is two million pairs."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from grader.similar import ranking
from grader.similar.ranking import Pair

CLOSEST = 50

_Best = list[tuple[float, Pair]]


class Shortlist(NamedTuple):
    """The best 1,000 pairs and each file's 50 closest flagged ones, best first."""

    pairs: list[Pair]
    partners: Counter[str]  # for each file, the number of flagged pairs that it is in

    @property
    def flagged(self) -> int:
        return self.partners.total() // 2

    @property
    def listed(self) -> list[Pair]:
        """Those of the flagged pairs that are in `pairs`."""
        return [pair for pair in self.pairs if pair.flagged]


def shortlist(files: Mapping[str, str], template: str = "") -> Shortlist:
    best: _Best = []
    closest: dict[str, _Best] = defaultdict(list)
    partners: Counter[str] = Counter()
    for pair in ranking.score_pairs(files, template):
        _offer(best, pair, ranking.LISTED)
        if pair.flagged:
            for name in (pair.a, pair.b):
                partners[name] += 1
                _offer(closest[name], pair, CLOSEST)
    kept = {pair for heap in (best, *closest.values()) for _, pair in heap}
    return Shortlist(ranking.best_first(kept), partners)


def _offer(heap: _Best, pair: Pair, room: int) -> None:
    if len(heap) < room:
        heapq.heappush(heap, (pair.score, pair))
    elif pair.score > heap[0][0]:
        heapq.heapreplace(heap, (pair.score, pair))
