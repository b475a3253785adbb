# Reference Solution
# reference
# 000000000
# CSE 101
# Classic Battleship

import random

from classic_support import *


def on_board(cell: Cell) -> bool:
    """Return True if the cell's row and column are both from 1 to SIZE."""
    row, col = cell
    return 1 <= row <= SIZE and 1 <= col <= SIZE


def ship_cells(start: Cell, size: int, direction: str) -> list[Cell] | None:
    """Part I. Return the list of the (row, col) cells that a ship covers.

    The list has size cells, in order from start: going right if direction is
    HORIZONTAL, and down if it is VERTICAL. If any of them is off the board,
    return None.
    """
    row, col = start
    cells = []
    for step in range(size):
        cell = (row, col + step) if direction == HORIZONTAL else (row + step, col)
        if not on_board(cell):
            return None
        cells.append(cell)
    return cells


def random_ship(size: int, rng: random.Random) -> list[Cell]:
    """Return the cells of one ship, with every place on the board equally likely."""
    while True:
        start = (rng.randint(1, SIZE), rng.randint(1, SIZE))
        cells = ship_cells(start, size, rng.choice([HORIZONTAL, VERTICAL]))
        if cells is not None:
            return cells


def occupied_cells(fleet: Fleet) -> set[Cell]:
    """Return the cells that hold a ship."""
    occupied = set()
    for cells in fleet.values():
        occupied.update(cells)
    return occupied


def random_fleet(rng: random.Random) -> Fleet:
    """Part II. Return a dictionary from each name in SHIPS to that ship's cells.

    Each ship is a list such as ship_cells returns, of the size given in SHIPS.
    Ships may touch, but no two share a cell. Choose their starts and their
    directions at random, taking all chance from rng.
    """
    # Drawing the whole fleet again after an overlap keeps every legal fleet equally likely.
    while True:
        fleet = {name: random_ship(size, rng) for name, size in SHIPS.items()}
        if len(occupied_cells(fleet)) == sum(SHIPS.values()):
            return fleet


def fired_cells(shots: list[Shot]) -> set[Cell]:
    """Return the cells that have been fired at."""
    return {(row, col) for row, col, result in shots}


def fire(fleet: Fleet, shots: list[Shot], cell: Cell) -> str | None:
    """Part III. Fire at cell, append (row, col, result) to shots, and return the result.

    The result is MISS if no ship is there, the ship's name if every other cell
    of that ship has already been fired at, and HIT otherwise. If cell is off
    the board or has already been fired at, change nothing and return None.
    The fleet never changes.
    """
    fired = fired_cells(shots)
    if not on_board(cell) or cell in fired:
        return None
    fired.add(cell)
    result = MISS
    for name, cells in fleet.items():
        if cell in cells:
            result = name if fired.issuperset(cells) else HIT
    row, col = cell
    shots.append((row, col, result))
    return result


def fleet_status(fleet: Fleet, shots: list[Shot]) -> tuple[list[str], bool]:
    """Part IV. Return the tuple (sunk, game_over), and change nothing.

    sunk lists the names of the ships whose every cell has been fired at, in
    the order that they have in fleet. game_over is True if every ship in
    fleet is sunk, and False if not.
    """
    fired = fired_cells(shots)
    sunk = [name for name, cells in fleet.items() if fired.issuperset(cells)]
    return sunk, len(sunk) == len(fleet)


def cell_symbol(fleet: Fleet, shots: list[Shot], cell: Cell, reveal: bool) -> str:
    """Part V. Return the symbol to draw for cell, and change nothing.

    A cell that has been fired at is HIT_SYMBOL if it holds a ship, and
    MISS_SYMBOL if not. Any other cell is SHIP_SYMBOL if it holds a ship and
    reveal is True, and WATER_SYMBOL otherwise.
    """
    has_ship = cell in occupied_cells(fleet)
    was_fired_at = cell in fired_cells(shots)
    if has_ship and was_fired_at:
        return HIT_SYMBOL
    if has_ship and reveal:
        return SHIP_SYMBOL
    if was_fired_at:
        return MISS_SYMBOL
    return WATER_SYMBOL


ALL_CELLS = [(row, col) for row in range(1, SIZE + 1) for col in range(1, SIZE + 1)]


def new_cells(shots: list[Shot]) -> list[Cell]:
    """Return the cells that have not been fired at, row by row."""
    fired = fired_cells(shots)
    return [cell for cell in ALL_CELLS if cell not in fired]


def random_shot(shots: list[Shot], rng: random.Random) -> Cell:
    """Part VI. Return a (row, col) on the board that has not been fired at.

    Choose it at random, taking all chance from rng. Do not change shots.
    """
    return rng.choice(new_cells(shots))


def possible_wrecks(shots: list[Shot]) -> list[set[Cell]]:
    """Return every set of cells that the sunk ships, taken together, might cover.

    When ships touch, the shots do not always tell which hits belong to which.
    """
    wrecks: list[set[Cell]] = [set()]
    hits = set()
    for row, col, result in shots:
        if result != MISS:
            hits.add((row, col))
        if result in SHIPS:
            wrecks = add_wreck(wrecks, SHIPS[result], (row, col), hits)
    return wrecks


def add_wreck(wrecks: list[set[Cell]], size: int, last: Cell, hits: set[Cell]) -> list[set[Cell]]:
    """Return every way to add a sunk ship that lies on hits and covers the cell last."""
    row, col = last
    larger = []
    for step in range(size):
        for start, direction in [((row, col - step), HORIZONTAL), ((row - step, col), VERTICAL)]:
            cells = ship_cells(start, size, direction)
            if cells is not None and hits.issuperset(cells):
                for wreck in wrecks:
                    if wreck.isdisjoint(cells):
                        larger.append(wreck.union(cells))
    return larger


def cells_with(result: str, shots: list[Shot]) -> set[Cell]:
    """Return the cells where a shot had this result."""
    return {(row, col) for row, col, outcome in shots if outcome == result}


def highest(scores: dict[Cell, int], rng: random.Random) -> Cell:
    """Return a cell with the highest score: a dark cell of the checkerboard, if possible.

    Every ship covers a dark cell, so keeping to that colour saves shots.
    """
    top_score = max(scores.values())
    tied = [cell for cell, score in scores.items() if score == top_score]
    dark = [(row, col) for row, col in tied if (row + col) % 2 == 0]
    return rng.choice(dark or tied)


def longest_line(cell: Cell, wounds: set[Cell]) -> int:
    """Return the length of the longest straight line of wounds that ends next to cell."""
    row, col = cell
    longest = 0
    for down, right in [(-1, 0), (1, 0), (0, -1), (0, 1)]:
        length = 0
        while (row + down * (length + 1), col + right * (length + 1)) in wounds:
            length += 1
        longest = max(longest, length)
    return longest


def hunt_shot(shots: list[Shot], rng: random.Random) -> Cell:
    """Part VII. Return a (row, col) on the board that has not been fired at.

    While a ship is hit but not sunk, fire next to its hits, and follow them
    once they form a line. Otherwise fire at random on one colour of a
    checkerboard. Take all chance from rng. Do not change shots.
    """
    # A wound is a hit on a ship that is still afloat, however the sunk ships lie.
    wounds = cells_with(HIT, shots)
    for wreck in possible_wrecks(shots):
        wounds -= wreck
    scores = {cell: longest_line(cell, wounds) for cell in new_cells(shots)}
    return highest(scores, rng)


def all_placements(size: int) -> list[set[Cell]]:
    """Return every place that a ship of this size can have on an empty board."""
    placements = []
    for start in ALL_CELLS:
        for direction in [HORIZONTAL, VERTICAL]:
            cells = ship_cells(start, size, direction)
            if cells is not None:
                placements.append(set(cells))
    return placements


PLACEMENTS = {name: all_placements(size) for name, size in SHIPS.items()}

# Each wound that a placement covers makes it count this many times more.
WOUND_WEIGHT = 10


def density_shot(shots: list[Shot], rng: random.Random) -> Cell:
    """Part VIII. Return a (row, col) on the board that has not been fired at.

    Count the placements that each ship afloat could still have, and fire at
    the cell that the most of them cover. A placement counts far more if it
    covers hits that belong to no sunk ship. Take all chance from rng. Do not
    change shots.
    """
    results = [result for row, col, result in shots]
    afloat = [name for name in SHIPS if name not in results]
    scores = dict.fromkeys(new_cells(shots), 0)
    for wreck in possible_wrecks(shots):
        blocked = cells_with(MISS, shots) | wreck
        wounds = cells_with(HIT, shots) - wreck
        for name in afloat:
            for placement in PLACEMENTS[name]:
                if placement.isdisjoint(blocked):
                    weight = WOUND_WEIGHT ** len(placement & wounds)
                    for cell in placement - wounds:
                        scores[cell] += weight
    return highest(scores, rng)


# The code below prints three examples for each Part when you run this file.
if __name__ == "__main__":
    CARRIER = [(1, 1), (1, 2), (1, 3), (1, 4), (1, 5)]
    BATTLESHIP = [(3, 1), (4, 1), (5, 1), (6, 1)]
    DESTROYER = [(5, 5), (6, 5), (7, 5)]
    SUBMARINE = [(10, 8), (10, 9), (10, 10)]
    PATROL_BOAT = [(2, 3), (2, 4)]

    def small_fleet() -> Fleet:
        return {"Destroyer": list(DESTROYER), "Patrol Boat": list(PATROL_BOAT)}

    def all_but(last: Cell) -> list[Shot]:
        """Return the shots of a game in which only the cell last is left."""
        ships = [CARRIER, BATTLESHIP, DESTROYER, SUBMARINE, PATROL_BOAT]
        results = {(number // SIZE + 1, number % SIZE + 1): MISS for number in range(SIZE * SIZE)}
        for name, cells in zip(SHIPS, ships, strict=True):
            results.update(dict.fromkeys(cells, HIT))
            if last not in cells:
                results[cells[-1]] = name
        del results[last]
        return [(row, col, result) for (row, col), result in results.items()]

    print("PART 1: ")
    for start, size, direction in [
        ((2, 3), 2, HORIZONTAL),
        ((8, 10), 3, VERTICAL),
        ((4, 7), 5, HORIZONTAL),
    ]:
        print(f"Testing ship_cells() with start = {start}, size = {size}, direction = {direction}")
        print("Your Solution:", ship_cells(start, size, direction))

    print("\nPART 2: ")
    for seed in [1, 2, 3]:
        print(f"Testing random_fleet() with rng = random.Random({seed})")
        drawn = random_fleet(random.Random(seed)) or {}
        print("Sizes:", {name: len(drawn[name]) for name in sorted(drawn)})
        print("Cells covered:", len({cell for cells in drawn.values() for cell in cells}))

    print("\nPART 3: ")
    print("fleet =", small_fleet())
    shots: list[Shot]
    for shots, cell in [
        ([], (6, 5)),
        ([(2, 3, HIT)], (2, 4)),
        ([(9, 9, MISS)], (9, 9)),
    ]:
        print(f"Testing fire() with shots = {shots}, cell = {cell}")
        print("Your Solution:", fire(small_fleet(), shots, cell))
        print("shots afterwards:", shots)

    print("\nPART 4: ")
    print("fleet =", small_fleet())
    for shots in [
        [(2, 3, HIT), (9, 9, MISS)],
        [(2, 3, HIT), (2, 4, "Patrol Boat"), (5, 5, HIT)],
        [(2, 3, HIT), (2, 4, "Patrol Boat"), (5, 5, HIT), (6, 5, HIT), (7, 5, "Destroyer")],
    ]:
        print(f"Testing fleet_status() with shots = {shots}")
        print("Your Solution:", fleet_status(small_fleet(), shots))

    print("\nPART 5: ")
    print("fleet =", small_fleet())
    for shots, cell, reveal in [
        ([(2, 3, HIT)], (2, 3), True),
        ([(2, 3, HIT)], (2, 4), True),
        ([(2, 3, HIT)], (2, 4), False),
    ]:
        print(f"Testing cell_symbol() with shots = {shots}, cell = {cell}, reveal = {reveal}")
        print("Your Solution:", cell_symbol(small_fleet(), shots, cell, reveal))

    for part, shooter in [(6, random_shot), (7, hunt_shot), (8, density_shot)]:
        print(f"\nPART {part}: ")
        for cell in [(1, 1), (2, 4), (10, 10)]:
            print(f"Testing {shooter.__name__}() with every cell fired at but {cell}")
            print("Your Solution:", shooter(all_but(cell), random.Random(1)))
