"""Play a shooter against fleets that never leave the judge's process."""

import functools
import random
import zlib

from classic_support import SHIPS, Cell, Fleet, Shot

from grader import Call, Seeded, Student

from .sea import ON_BOARD, hidden_fleet, is_cell, outcome

GAMES = 100
# On these fleets the reference and a bare hunter are within 0.3 shots of their long-run means.
_FLEET_SEED = 0


@functools.cache
def fleets() -> list[Fleet]:
    rng = random.Random(_FLEET_SEED)
    return [hidden_fleet(rng) for _ in range(GAMES)]


def is_legal(call: Call, fired: set[Cell]) -> None:
    call.changes_nothing()
    call.require(is_cell(call.result), "a tuple (row, col) of two integers")
    call.require(call.result in ON_BOARD, "a cell on the board")
    call.require(call.result not in fired, "a cell that has not been fired at")


@functools.lru_cache(maxsize=1)
def mean_shots(student: Student) -> float:
    """Play all games. It is cached, so the rules about legal shots and the mean share them."""
    return sum(_play(student, fleet) for fleet in fleets()) / GAMES


def _play(student: Student, fleet: Fleet) -> int:
    student.restart()
    shots: list[Shot] = []
    fired: set[Cell] = set()
    afloat, seed = len(fleet), 0
    while afloat:
        call = student.call(list(shots), Seeded(seed))
        is_legal(call, fired)
        result = outcome(fleet, fired, call.result)
        row, col = call.result
        shots.append((row, col, result))
        fired.add(call.result)
        afloat -= result in SHIPS
        # The seed follows from the shots alone, so it tells a shooter nothing that they do not.
        seed = zlib.crc32(repr(shots[-1]).encode(), seed)
    return len(shots)
