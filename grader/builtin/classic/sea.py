"""The judge's own knowledge of fleets and shots."""

import itertools
import random
from collections.abc import Iterable

from classic_support import HIT, HORIZONTAL, MISS, SHIPS, SIZE, VERTICAL, Cell, Fleet, Shot

BOARD = [(row, col) for row in range(1, SIZE + 1) for col in range(1, SIZE + 1)]
ON_BOARD = frozenset(BOARD)
STEP = {HORIZONTAL: (0, 1), VERTICAL: (1, 0)}


def line(start: Cell, size: int, direction: str) -> list[Cell]:
    """Return cells in a straight line, whether or not they are on the board."""
    down, right = STEP[direction]
    return [(start[0] + down * step, start[1] + right * step) for step in range(size)]


def is_cell(value: object) -> bool:
    """Tell whether it is a tuple of two ints: not a list, and neither floats nor bools."""
    return type(value) is tuple and list(map(type, value)) == [int, int]


def hidden_fleet(rng: random.Random, names: Iterable[str] = SHIPS) -> Fleet:
    """Draw uniformly from the legal fleets of these ships."""
    sizes = {name: SHIPS[name] for name in names}
    while True:
        fleet = {
            name: line(rng.choice(BOARD), size, rng.choice(list(STEP)))
            for name, size in sizes.items()
        }
        if len(ON_BOARD.intersection(itertools.chain(*fleet.values()))) == sum(sizes.values()):
            return fleet


def owner(fleet: Fleet, cell: Cell) -> str | None:
    return next((name for name, cells in fleet.items() if cell in cells), None)


def fired_at(shots: Iterable[Shot]) -> set[Cell]:
    return {shot[:2] for shot in shots}


def outcome(fleet: Fleet, fired: set[Cell], cell: Cell) -> str:
    """Return the result of a legal shot."""
    if (name := owner(fleet, cell)) is None:
        return MISS
    return name if set(fleet[name]) - fired == {cell} else HIT


def played(fleet: Fleet, cells: Iterable[Cell]) -> list[Shot]:
    """Return the true record of firing at these cells in turn."""
    shots: list[Shot] = []
    fired: set[Cell] = set()
    for cell in cells:
        shots.append((*cell, outcome(fleet, fired, cell)))
        fired.add(cell)
    return shots
