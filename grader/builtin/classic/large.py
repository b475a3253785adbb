"""Games in progress, drawn by Hypothesis."""

import random
from typing import Any

from classic_support import SHIPS, SIZE

from grader import Case

from .cases import Game, cells_of
from .sea import BOARD, hidden_fleet, played


def game(draw: Any, st: Any) -> Game:
    names = draw(st.permutations(list(SHIPS)))[: draw(st.integers(1, len(SHIPS)))]
    rng = random.Random(draw(st.integers(0, 2**16)))
    fleet = hidden_fleet(rng, names)
    ships = cells_of(fleet)
    water = [cell for cell in BOARD if cell not in ships]
    cells = rng.sample(ships, len(ships) - draw(st.integers(0, len(ships))))
    cells += rng.sample(water, draw(st.integers(0, len(water))))
    return fleet, played(fleet, rng.sample(cells, len(cells)))


def shot(draw: Any, st: Any) -> Case:
    fleet, shots = game(draw, st)
    cell = st.tuples(st.integers(1, SIZE), st.integers(1, SIZE))
    return fleet, shots, draw(st.sampled_from(cells_of(fleet)) | cell)


def symbol(draw: Any, st: Any) -> Case:
    return *shot(draw, st), draw(st.booleans())
