"""Keeps as much of the ranking as a person can use: 2,000 equal files are two million pairs."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from grader.classroom.similar import ranking
from grader.classroom.similar.ranking import Pair
from grader.classroom.similar.weights import weigh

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
    best: _Best = []
    closest: dict[str, _Best] = defaultdict(list)
    partners: Counter[str] = Counter()
    weighed = weigh(files, template)
    for pair in ranking.score_pairs(weighed):
        _offer(best, pair, ranking.LISTED)
        if pair.flagged:
            for name in (pair.a, pair.b):
                partners[name] += 1
                _offer(closest[name], pair, CLOSEST)
    kept = {pair for heap in (best, *closest.values()) for _, pair in heap}
    return Shortlist(ranking.best_first(kept), partners, weighed.statements < FEWEST_STATEMENTS)


def _offer(heap: _Best, pair: Pair, room: int) -> None:
    if len(heap) < room:
        heapq.heappush(heap, (pair.score, pair))
    elif pair.score > heap[0][0]:
        heapq.heapreplace(heap, (pair.score, pair))
