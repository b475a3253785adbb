"""The game's hardest opponent. It is no part of the assignment.

Firing at the likeliest cell, as density_shot does, leaves small gaps that must be searched one
by one at the end. This shooter gives up a little chance on each shot to leave fewer of them.

A cell is a number from 0 to 99, row by row, and a set of cells is a mask with those bits set.
"""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator

from classic_support import MISS, SHIPS, SIZE, Cell, Shot

# Tuned by simulation. The mean changes little for values near these.
LATTICE_BONUS = 1.3  # How much more a cell on the cheapest lattice is worth.
PEAK_POWER = 0.3  # How much it matters that a cell is denser than those around it.
MISS_REBATE = 0.5  # The share of a shot that a miss wins back, at the best cell to search.

CELLS = range(SIZE * SIZE)
Placement = tuple[int, ...]


def all_placements(size: int) -> dict[int, Placement]:
    """Return the cells of every place for a ship of this size, by mask."""
    across = [range(cell, cell + size) for cell in CELLS if cell % SIZE + size <= SIZE]
    down = [range(cell, cell + size * SIZE, SIZE) for cell in CELLS if cell // SIZE + size <= SIZE]
    return {sum(1 << cell for cell in cells): tuple(cells) for cells in across + down}


def all_lattices(size: int) -> list[list[int]]:
    """Return each set of diagonals, size apart. A ship of this size crosses each just once."""
    return [
        [cell for cell in CELLS if (cell // SIZE + slope * (cell % SIZE)) % size == offset]
        for slope in ([1] if size == 2 else [1, -1])
        for offset in range(size)
    ]


PLACEMENTS = {size: all_placements(size) for size in SHIPS.values()}
LATTICES = {size: all_lattices(size) for size in PLACEMENTS}
THROUGH = {
    size: [[mask for mask in masks if mask >> cell & 1] for cell in CELLS]
    for size, masks in PLACEMENTS.items()
}


def cells_of(mask: int) -> Iterator[int]:
    """Yield the cells in a mask."""
    while mask:
        cell = mask.bit_length() - 1
        yield cell
        mask ^= 1 << cell


def read_shots(shots: list[Shot]) -> tuple[int, int, list[int], list[int]]:
    """Return the hits, the misses, each way the sunk ships might lie, and the sizes afloat."""
    hits, misses, wrecks, afloat = 0, 0, [0], dict(SHIPS)
    for row, col, result in shots:
        cell = (row - 1) * SIZE + col - 1
        if result == MISS:
            misses |= 1 << cell
        else:
            hits |= 1 << cell
        if result in afloat:
            ships = [mask for mask in THROUGH[afloat.pop(result)][cell] if not mask & ~hits]
            wrecks = [wreck | ship for wreck in wrecks for ship in ships if not wreck & ship]
    return hits, misses, wrecks, list(afloat.values())


def explanations(
    hits: int, misses: int, covered: int, sizes: list[int]
) -> Iterator[tuple[int, list[int]]]:
    """Yield each way for ships afloat to cover the other hits: all cells covered, sizes left."""
    wounds = hits & ~covered
    if not wounds:
        yield covered, sizes
        return
    for index, size in enumerate(sizes):
        others = sizes[:index] + sizes[index + 1 :]
        for ship in THROUGH[size][wounds.bit_length() - 1]:
            if not ship & (covered | misses) and ship & ~hits:
                yield from explanations(hits, misses, covered | ship, others)


def weigh(
    stories: Iterable[tuple[int, list[int]]], hits: int, room: dict[int, list[Placement]]
) -> tuple[dict[int, float], dict[int, float]]:
    """Return each cell's chance of a wounded ship, and the expected unhit ships of each size."""
    wounded: Counter[int] = Counter()
    unhit: Counter[int] = Counter()
    total = 0
    for covered, sizes in stories:
        weight = math.prod(len(room[size]) for size in sizes)
        total += weight
        for cell in cells_of(covered & ~hits):
            wounded[cell] += weight
        for size in sizes:
            unhit[size] += weight
    return (
        {cell: weight / total for cell, weight in wounded.items() if weight},
        {size: weight / total for size, weight in unhit.items() if weight},
    )


def density(placements: list[Placement]) -> list[int]:
    """Return the number of placements that cover each cell."""
    counts = [0] * len(CELLS)
    for placement in placements:
        for cell in placement:
            counts[cell] += 1
    return counts


def search_cost(lattice: list[int], counts: list[int]) -> int:
    """Return the shots to find a ship on this lattice, densest first, summed over placements."""
    densest_first = sorted([counts[cell] for cell in lattice], reverse=True)
    return sum(shot * count for shot, count in enumerate(densest_first, start=1))


def search_values(chances: list[float], size: int, placements: list[Placement]) -> list[float]:
    """Return the chances, raised where a shot also shortens the search for a ship of this size."""
    counts = density(placements)
    # A cell peaks when the placements through it have no denser cell to be found at.
    peaks = [0.0] * len(CELLS)
    for placement in placements:
        *rest, densest = sorted(placement, key=counts.__getitem__)
        peaks[densest] += 1 / counts[rest[-1]]
        for cell in rest:
            peaks[cell] += 1 / counts[densest]
    values = [
        chance * (peak or 1) ** PEAK_POWER for chance, peak in zip(chances, peaks, strict=True)
    ]
    for cell in min(LATTICES[size], key=lambda lattice: search_cost(lattice, counts)):
        values[cell] *= LATTICE_BONUS
    return values


def best_shot(shots: list[Shot], rng: random.Random) -> Cell:
    """Return the (row, col) to fire at next."""
    hits, misses, wrecks, afloat = read_shots(shots)
    fired = hits | misses
    room = {
        size: [cells for mask, cells in PLACEMENTS[size].items() if not mask & fired]
        for size in set(afloat)
    }
    stories = (story for wreck in wrecks for story in explanations(hits, misses, wreck, afloat))
    wounded, unhit = weigh(stories, hits, room)

    chances = [0.0] * len(CELLS)
    for size, ships in unhit.items():
        each = ships / len(room[size])
        chances = [old + each * new for old, new in zip(chances, density(room[size]), strict=True)]
    shortest = min((size for size, ships in unhit.items() if ships > 0.5), default=None)
    values = chances if shortest is None else search_values(chances, shortest, room[shortest])
    top_value = max(values) or 1

    def score(cell: int) -> float:
        if not wounded:
            return values[cell]
        chance = wounded.get(cell, 0)
        if chance == 1:
            return math.inf
        chance += (1 - chance) * chances[cell]
        return chance / (1 - MISS_REBATE * values[cell] / top_value)

    scores = {cell: score(cell) for cell in CELLS if not fired >> cell & 1}
    good_enough = max(scores.values()) * (1 - 1e-9)
    row, col = divmod(rng.choice([cell for cell in scores if scores[cell] >= good_enough]), SIZE)
    return row + 1, col + 1
