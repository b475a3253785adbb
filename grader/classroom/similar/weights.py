"""Reduce a class to numbered grams, each weighted by how few files have it."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median

from grader.classroom.similar.units import divide, given_grams, grams

# Weights are whole numbers, so that no sum depends on its order.
SCALE = 1000
# Code in most files counts as handed out, once that is more files than a small ring.
MIN_MAJORITY = 6
# Up to this many files with the same grams, if they have enough of them, count as two.
MAX_RING = 50
MIN_RING_GRAMS = 150
# The least that a file is taken to weigh: a share of the median, and a number of rare grams.
MEDIAN_SHARE = 0.75
MIN_GRAMS = 20
# Only a file's heaviest units are matched one against another.
MAX_UNITS = 16


@dataclass(frozen=True, slots=True)
class File:
    name: str
    weight: int
    grams: Sequence[int]  # those that some other file has too
    units: list[tuple[int, Sequence[int]]]  # the same two facts for its heaviest units


@dataclass(frozen=True, slots=True)
class Weighed:
    files: list[File]  # lightest first, without those that have no work of their own
    weights: Mapping[int, int]
    floor: float
    rarest: int  # the weight of a gram that only two files have
    statements: float  # in the functions of the median file


def weigh(sources: Mapping[str, str], template: str) -> Weighed:
    prints, lengths = _fingerprints(sources, template)
    size, counts = _census(prints.values())
    by_count = [_weight(count, size) for count in range(size + 1)]
    weights = {gram: by_count[n] for gram, n in counts.items() if n > 1 and by_count[n]}

    def measure(some: Iterable[int]) -> tuple[int, Sequence[int]]:
        weight = sum(map(by_count.__getitem__, map(counts.__getitem__, some)))
        return weight, array("q", filter(weights.__contains__, some))

    files = []
    for name, units in prints.items():
        heaviest = sorted(map(measure, units), key=lambda unit: -unit[0])[:MAX_UNITS]
        files.append(File(name, *measure(set(chain(*units))), heaviest))
    files = sorted((file for file in files if file.weight), key=lambda f: (f.weight, f.name))
    rarest = _weight(2, max(size, 2))
    typical = median(file.weight for file in files) if files else 0
    floor = max(MEDIAN_SHARE * typical, MIN_GRAMS * rarest)
    return Weighed(files, weights, floor, rarest, median(lengths or [0]))


def _weight(count: int, size: int) -> int:
    """The extra file keeps the weight above zero in a class of two."""
    if count == 0 or (count >= MIN_MAJORITY and count > size / 2):
        return 0
    return round(SCALE * math.log((size + 1) / count))


def _fingerprints(
    sources: Mapping[str, str], template: str
) -> tuple[dict[str, list[Sequence[int]]], list[int]]:
    """Return the grams of each file's units, less those handed out; and each file's length."""
    lengths = []
    given = given_grams(template)
    in_main: Counter[int] = Counter()
    prints: dict[str, list[Sequence[int]]] = {}
    for name, source in sources.items():
        units = divide(source)
        lengths.append(sum(bool(piece.lines) for unit in units.work for piece in unit))
        in_main.update(grams(units.main) - given)
        prints[name] = [array("q", grams(unit) - given) for unit in units.work]
    # The class's usual main block is not the work of the few who took it out of its `if`.
    usual = {gram for gram, count in in_main.items() if count > len(sources) / 2}
    if usual:
        for name, arrays in prints.items():
            prints[name] = [array("q", set(unit) - usual) for unit in arrays]
    return prints, lengths


def _census(prints: Iterable[list[Sequence[int]]]) -> tuple[int, Counter[int]]:
    """Count the files, and those with each gram, so that a ring cannot make its code common."""
    alike = defaultdict(list)
    for units in prints:
        if distinct := frozenset(chain(*units)):
            alike[len(distinct), hash(distinct)].append(units)
    size = 0
    counts: Counter[int] = Counter()
    for (length, _), group in alike.items():
        is_ring = length >= MIN_RING_GRAMS and len(group) <= MAX_RING
        for units in group[:2] if is_ring else group:
            size += 1
            counts.update(set(chain(*units)))
    return size, counts
