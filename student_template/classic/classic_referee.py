"""Calls the functions in classic_project.py for the driver, and says when one goes wrong."""

import importlib
import importlib.util
import random
from collections.abc import Callable

import classic_project as project
from classic_support import HORIZONTAL, SHIPS, SIZE, Cell, Fleet, Shot

Shooter = Callable[[list[Shot], random.Random], Cell]


class ProjectError(Exception):
    """The game cannot go on until something in classic_project.py is written or put right."""


def all_shooters() -> dict[str, Shooter]:
    """Return the shooters by name, weakest first. "best" needs best_shot.py to be there."""
    shooters: dict[str, Shooter] = {}
    for name in ["random", "hunt", "density"]:
        shooters[name] = getattr(project, f"{name}_shot", unwritten)
    if importlib.util.find_spec("best_shot"):
        shooters["best"] = importlib.import_module("best_shot").best_shot
    return shooters


def unwritten(*arguments: object) -> Cell:
    """Stand in for a function that is missing from classic_project.py."""
    raise NotImplementedError


def is_written(function: Callable[..., object], *arguments: object) -> bool:
    """Return True if the function gives an answer to arguments that must have one."""
    try:
        return function(*arguments) is not None
    except NotImplementedError:
        return False


def ready_shooters() -> dict[str, Shooter]:
    """Return the shooters that are written. Raise ProjectError if no game can be played."""
    fleet = {"Patrol Boat": [(2, 2), (2, 3)]}
    trials: dict[str, tuple[object, ...]] = {
        "ship_cells": ((2, 2), 2, HORIZONTAL),
        "random_fleet": (random.Random(0),),
        "fire": (fleet, [], (2, 2)),
        "fleet_status": (fleet, []),
        "cell_symbol": (fleet, [], (2, 2), True),
    }
    missing = []
    for part, (name, arguments) in zip(["I", "II", "III", "IV", "V"], trials.items(), strict=True):
        if not is_written(getattr(project, name, unwritten), *arguments):
            missing.append(f"  Part {part}: {name}")

    shooters = {}
    for name, shooter in all_shooters().items():
        if is_written(shooter, [], random.Random(0)):
            shooters[name] = shooter
    if not shooters:
        missing.append("  Part VI: random_shot (or either of the other shooters)")
    if missing:
        raise ProjectError(
            "\n".join(["The game needs these, which are not written yet:", *missing])
        )
    return shooters


def new_fleet(rng: random.Random) -> Fleet:
    """Return a fleet from random_fleet."""
    fleet = project.random_fleet(rng)
    if not isinstance(fleet, dict) or fleet.keys() != SHIPS.keys():
        raise ProjectError("random_fleet must return a dictionary with the five names in SHIPS.")
    return fleet


def take_shot(fleet: Fleet, shots: list[Shot], cell: Cell) -> str | None:
    """Fire at cell, and return the result, or None if the shot is refused."""
    before = len(shots)
    result = project.fire(fleet, shots, cell)
    if result is not None and len(shots) != before + 1:
        raise ProjectError(f"fire returned {result!r}, but did not append one shot to shots.")
    return result


def computer_shot(shooter: Shooter, fleet: Fleet, shots: list[Shot], rng: random.Random) -> None:
    """Let the shooter, which is not shown the fleet, fire one shot at it."""
    cell = shooter(list(shots), rng)
    if not (isinstance(cell, tuple) and len(cell) == 2):
        raise ProjectError(f"{shooter.__name__} returned {cell!r}, not a (row, col) tuple.")
    if take_shot(fleet, shots, cell) is None:
        raise ProjectError(
            f"{shooter.__name__} chose {cell}, and fire refused that shot.\n"
            "A shot must be on the board, at a cell that has not been fired at."
        )


def is_over(fleet: Fleet, shots: list[Shot]) -> bool:
    """Return True if the whole fleet is sunk."""
    _, game_over = project.fleet_status(fleet, shots)
    if not game_over and len(shots) >= SIZE * SIZE:
        raise ProjectError(f"After {len(shots)} shots, fleet_status says that the game goes on.")
    return game_over
