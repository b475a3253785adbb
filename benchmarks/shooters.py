"""Measure the classic game's shooters against their targets.

    python benchmarks/shooters.py --games 20000 --seed 1

The fleets and the referee are written here, apart from the game's own, so that a slip in
the game cannot flatter a shooter. Exits with 1 if a target is missed.
"""

import argparse
import importlib
import math
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

GAME = Path(__file__).resolve().parent.parent / "reference" / "classic"
SHIPS = {"Carrier": 5, "Battleship": 4, "Destroyer": 3, "Submarine": 3, "Patrol Boat": 2}
BOARD = frozenset((row, col) for row in range(1, 11) for col in range(1, 11))

Cell = tuple[int, int]
Shooter = Callable[[list[tuple[int, int, str]], random.Random], Cell]


class Target(NamedTuple):
    module: str
    mean: float
    exact: bool = False  # The mean is known, so a sample must fall within 3 standard errors.
    milliseconds: float = math.inf


TARGETS = {
    # The last of 17 ship cells among 100 comes, on average, at shot 17 * 101 / 18.
    "random": Target("classic_project", 17 * 101 / 18, exact=True),
    "hunt": Target("classic_project", 52),
    "density": Target("classic_project", 44.7, milliseconds=25),
    "best": Target("best_shot", 44.15, milliseconds=100),
}


def draw_fleet(rng: random.Random) -> dict[Cell, str]:
    """Return a uniformly drawn fleet, as the name of the ship on each covered cell."""
    while True:
        fleet = {}
        for name, size in SHIPS.items():
            line, first, across = rng.randint(1, 10), rng.randint(1, 11 - size), rng.random() < 0.5
            for along in range(first, first + size):
                fleet[(line, along) if across else (along, line)] = name
        if len(fleet) == sum(SHIPS.values()):
            return fleet


def play(shooter: Shooter, fleet: dict[Cell, str], seeds: random.Random) -> tuple[int, float]:
    """Return the shots that sink the fleet, and the CPU seconds spent inside the shooter."""
    unhit, unfired = dict(fleet), set(BOARD)
    shots: list[tuple[int, int, str]] = []
    seconds = 0.0
    while unhit:
        rng = random.Random(seeds.getrandbits(64))
        started = time.process_time()
        cell = shooter(list(shots), rng)
        seconds += time.process_time() - started
        if cell not in unfired:
            raise ValueError(f"illegal shot {cell!r} after {shots}")
        unfired.remove(cell)
        name = unhit.pop(cell, None)
        shots.append((*cell, "miss" if name is None else "hit" if name in unhit.values() else name))
    return len(shots), seconds


def measure(name: str, games: int, seed: int) -> bool:
    """Print one shooter's row of the table, and return whether it meets its target."""
    target = TARGETS[name]
    shooter = getattr(importlib.import_module(target.module), f"{name}_shot")
    fleets, seeds = random.Random(f"fleets {seed}"), random.Random(f"shots {seed}")
    played = [play(shooter, draw_fleet(fleets), seeds) for _ in range(games)]
    counts = [count for count, _ in played]
    mean, error = statistics.fmean(counts), statistics.stdev(counts) / math.sqrt(games)
    milliseconds = 1000 * statistics.fmean(seconds for _, seconds in played)

    met = abs(mean - target.mean) <= 3 * error if target.exact else mean <= target.mean
    met = met and milliseconds <= target.milliseconds
    goal = f"{'=' if target.exact else '<='} {target.mean:.2f}"
    if math.isfinite(target.milliseconds):
        goal += f" in {target.milliseconds:g} ms"
    print(
        f"{name:<8}{mean:>7.2f}{error:>12.3f}{statistics.median(counts):>8g}{milliseconds:>13.1f}"
        f"  {goal:<20}{'met' if met else 'MISSED'}",
        flush=True,
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure the shooters against their targets.")
    parser.add_argument("--games", type=int, default=20_000, help="fleets to sink (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="picks the fleets (%(default)s)")
    parser.add_argument("--shooters", nargs="+", choices=TARGETS, default=list(TARGETS))
    options = parser.parse_args()
    if options.games < 2:
        parser.error("--games must be at least 2")

    sys.path.insert(0, str(GAME))
    print(f"{options.games} fleets, seed {options.seed}")
    print("Shooter    Mean  Std. error  Median  CPU ms/game  Target", flush=True)
    met = [measure(name, options.games, options.seed) for name in options.shooters]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
