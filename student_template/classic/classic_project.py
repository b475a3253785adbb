# Your first and last name
# Your NetID
# Your ID number
# CSE 101
# Classic Battleship

import random

from classic_support import *


def ship_cells(start, size, direction):
    """Part I. Return the list of the (row, col) cells that a ship covers.

    The list has size cells, in order from start: going right if direction is
    HORIZONTAL, and down if it is VERTICAL. If any of them is off the board,
    return None.
    """
    # Write your code here, in place of the next line.
    return None


def random_fleet(rng):
    """Part II. Return a dictionary from each name in SHIPS to that ship's cells.

    Each ship is a list such as ship_cells returns, of the size given in SHIPS.
    Ships may touch, but no two share a cell. Choose their starts and their
    directions at random, taking all chance from rng.
    """
    # Write your code here, in place of the next line.
    return None


def fire(fleet, shots, cell):
    """Part III. Fire at cell, append (row, col, result) to shots, and return the result.

    The result is MISS if no ship is there, the ship's name if every other cell
    of that ship has already been fired at, and HIT otherwise. If cell is off
    the board or has already been fired at, change nothing and return None.
    The fleet never changes.
    """
    # Write your code here, in place of the next line.
    return None


def fleet_status(fleet, shots):
    """Part IV. Return the tuple (sunk, game_over), and change nothing.

    sunk lists the names of the ships whose every cell has been fired at, in
    the order that they have in fleet. game_over is True if every ship in
    fleet is sunk, and False if not.
    """
    # Write your code here, in place of the next line.
    return None


def cell_symbol(fleet, shots, cell, reveal):
    """Part V. Return the symbol to draw for cell, and change nothing.

    A cell that has been fired at is HIT_SYMBOL if it holds a ship, and
    MISS_SYMBOL if not. Any other cell is SHIP_SYMBOL if it holds a ship and
    reveal is True, and WATER_SYMBOL otherwise.
    """
    # Write your code here, in place of the next line.
    return None


def random_shot(shots, rng):
    """Part VI. Return a (row, col) on the board that has not been fired at.

    Choose it at random, taking all chance from rng. Do not change shots.
    """
    # Write your code here, in place of the next line.
    return None


def hunt_shot(shots, rng):
    """Part VII. Return a (row, col) on the board that has not been fired at.

    While a ship is hit but not sunk, fire next to its hits, and follow them
    once they form a line. Otherwise fire at random on one colour of a
    checkerboard. Take all chance from rng. Do not change shots.
    """
    # Write your code here, in place of the next line.
    return None


def density_shot(shots, rng):
    """Part VIII. Return a (row, col) on the board that has not been fired at.

    Count the placements that each ship afloat could still have, and fire at
    the cell that the most of them cover. A placement counts far more if it
    covers hits that belong to no sunk ship. Take all chance from rng. Do not
    change shots.
    """
    # Write your code here, in place of the next line.
    return None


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
