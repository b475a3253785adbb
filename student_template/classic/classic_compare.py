"""Plays many games with each shooter, and charts the shots that it needs to win."""

import math
import random
import statistics

from classic_referee import Shooter, computer_shot, is_over, new_fleet
from classic_support import SIZE, Shot

CHART_WIDTH = 40


def shots_to_win(shooter: Shooter, seed: str) -> int:
    """Return the number of shots that the shooter needs for the fleet that seed picks."""
    fleet = new_fleet(random.Random(f"fleet {seed}"))
    rng = random.Random(f"shots {seed}")
    shots: list[Shot] = []
    while not is_over(fleet, shots):
        computer_shot(shooter, fleet, shots, rng)
    return len(shots)


def bar(shots: float) -> str:
    """Return a bar of the chart, on which the full width is a shot at every cell."""
    return "#" * round(CHART_WIDTH * shots / (SIZE * SIZE))


def compare(shooters: dict[str, Shooter], games: int, seed: int) -> None:
    """Print a row for each shooter. They all face the same fleets."""
    print(f"Shots to sink a fleet, over {games} games each (fewer is better)\n")
    print(f"Shooter    Mean  Median  Std. error  0{SIZE * SIZE:>{CHART_WIDTH - 1}}", flush=True)
    for name, shooter in shooters.items():
        counts = [shots_to_win(shooter, f"{seed} {game}") for game in range(games)]
        mean, median = statistics.mean(counts), statistics.median(counts)
        error = statistics.stdev(counts) / math.sqrt(games)
        print(f"{name:<8}{mean:>7.2f}{median:>8.1f}{error:>12.2f}  {bar(mean)}", flush=True)


def print_player_row(shots: int, finished: bool) -> None:
    """Print the player's own game as one more row of the comparison."""
    note = "" if finished else "(unfinished)"
    print(f"{'you':<8}{shots:>7}{note:>20}  {bar(shots)}")
