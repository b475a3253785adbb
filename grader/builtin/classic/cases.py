"""The small situations that each rule covers, smallest first."""

import itertools
from collections.abc import Iterable, Iterator

from classic_support import HORIZONTAL, SHIPS, SIZE, VERTICAL, Cell, Fleet, Shot

from grader import Case, Seeded

from .sea import BOARD, ON_BOARD, STEP, line, played

Cases = Iterator[Case]
Game = tuple[Fleet, list[Shot]]

SIZES = sorted(set(SHIPS.values()))
BOAT: Fleet = {"Patrol Boat": line((2, 3), 2, HORIZONTAL)}
# Two ships of one size that touch end to end, and a third alongside, not in the order of SHIPS.
CROWD: Fleet = {
    "Submarine": line((5, 5), 3, HORIZONTAL),
    "Patrol Boat": line((6, 4), 2, VERTICAL),
    "Destroyer": line((5, 2), 3, HORIZONTAL),
}
# All five, reaching into every corner.
WHOLE: Fleet = {
    "Carrier": line((1, 1), 5, HORIZONTAL),
    "Battleship": line((7, 1), 4, VERTICAL),
    "Destroyer": line((1, 10), 3, VERTICAL),
    "Submarine": line((10, 8), 3, HORIZONTAL),
    "Patrol Boat": line((2, 3), 2, HORIZONTAL),
}
WATER = [(3, 2), (9, 9), (4, 2)]


def cells_of(fleet: Fleet) -> list[Cell]:
    return list(itertools.chain(*fleet.values()))


# Part I


def inner_ships(direction: str) -> Cases:
    starts = itertools.product(range(2, 6), repeat=2)
    return ((start, size, direction) for start, size in itertools.product(starts, SIZES))


def ships_near(edge: str) -> Cases:
    """Yield ships that just fit and just do not, at the top and left or the bottom and right."""
    for size, direction in itertools.product(SIZES, STEP):
        down, right = STEP[direction]
        last_row, last_col = SIZE - down * (size - 1), SIZE - right * (size - 1)
        for offset in (0, 1, 2, 30):
            row, col = (
                (1 - offset,) * 2 if edge == "start" else (last_row + offset, last_col + offset)
            )
            yield (row, 3), size, direction
            yield (3, col), size, direction


def all_ships() -> Cases:
    return itertools.product(itertools.product(range(SIZE + 2), repeat=2), SIZES, STEP)


# Part II


def seeds() -> Cases:
    return ((Seeded(seed),) for seed in range(400))


# Parts III to V


def damaged(fleet: Fleet) -> Iterator[Game]:
    """Yield the fleet with each subset of its cells hit, fewest first. Some games have misses."""
    cells = cells_of(fleet)
    for count in range(len(cells) + 1):
        for index, hits in enumerate(itertools.combinations(cells, count)):
            order = [WATER[0], *reversed(hits), WATER[1]] if index % 2 else hits
            yield fleet, played(fleet, order)


def single_ships() -> Iterator[Game]:
    for name in reversed(SHIPS):
        for direction in STEP:
            yield from damaged({name: line((4, 5), SHIPS[name], direction)})


def whole_games() -> Iterator[Game]:
    for order in (cells_of(WHOLE), [*WATER, *sorted(cells_of(WHOLE), reverse=True)]):
        shots = played(WHOLE, order)
        yield from ((WHOLE, shots[:count]) for count in range(len(shots) + 1))


def new_shots(games: Iterable[Game], water: bool = False) -> Cases:
    for fleet, shots in games:
        fired = {shot[:2] for shot in shots}
        targets = cells_of(fleet) + (WATER if water else [])
        yield from ((fleet, shots, cell) for cell in targets if cell not in fired)


def hits_and_misses() -> Cases:
    """Yield shots that hit or miss, and never sink a ship."""
    for fleet in (BOAT, CROWD):
        yield from ((fleet, [], cell) for cell in BOARD if not {1, SIZE} & set(cell))
    yield from new_shots([(CROWD, played(CROWD, [WATER[0], (5, 2)]))], water=True)


def sinkings() -> Cases:
    yield from new_shots(single_ships())
    yield from new_shots(itertools.islice(damaged(CROWD), 0, None, 3))


def repeats() -> Cases:
    for fleet, shots in (*damaged(BOAT), *itertools.islice(damaged(CROWD), 0, None, 15)):
        yield from ((fleet, shots, cell) for cell in (*cells_of(fleet), *WATER))


def shots_near_edges() -> Cases:
    for value in (1, 0, -1, SIZE, SIZE + 1, SIZE + 2, -SIZE, 100):
        yield from ((BOAT, [], cell) for cell in ((value, 5), (5, value), (value, value)))


def any_shots() -> Cases:
    around = itertools.product(range(SIZE + 2), repeat=2)
    yield from (
        (WHOLE, [], cell) for cell in around if cell in cells_of(WHOLE) or cell not in ON_BOARD
    )
    yield from new_shots(whole_games(), water=True)
    # Rows and columns whose digits run together, or mirror each other.
    for first, second in itertools.permutations(
        [(1, 10), (10, 1), (1, 1), (10, 10), (2, 3), (3, 2)], 2
    ):
        yield WHOLE, played(WHOLE, [first]), second


def sinking_orders() -> Cases:
    for names in itertools.permutations(CROWD):
        fleet = {name: CROWD[name] for name in names}
        for sunk in itertools.permutations(CROWD, 2):
            yield fleet, played(fleet, CROWD[sunk[0]] + CROWD[sunk[1]])


def symbols(fired: tuple[bool, ...], ship: tuple[bool, ...], reveal: tuple[bool, ...]) -> Cases:
    """Yield cells that have or have not been fired at, and do or do not hold a ship."""
    for fleet, shots in (*damaged(BOAT), *itertools.islice(damaged(CROWD), 0, None, 25)):
        for cell, shown in itertools.product((*cells_of(fleet), *WATER), reveal):
            if (
                any(shot[:2] == cell for shot in shots) in fired
                and (cell in cells_of(fleet)) in ship
            ):
                yield fleet, shots, cell, shown


def whole_boards() -> Cases:
    shots = played(WHOLE, [(1, 1), (1, 6), (6, 1), (2, 4), (2, 3), (10, 10), (10, 2), (4, 10)])
    return ((WHOLE, shots, cell, shown) for cell in BOARD for shown in (True, False))


# Parts VI to VIII

EXAMPLE_FLEET: Fleet = WHOLE | {
    "Battleship": line((3, 1), 4, VERTICAL),
    "Destroyer": line((5, 5), 3, VERTICAL),
}


def all_but(last: Cell) -> list[Shot]:
    return played(EXAMPLE_FLEET, (cell for cell in BOARD if cell != last))
