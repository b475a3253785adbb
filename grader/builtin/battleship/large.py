"""Large cases, drawn by Hypothesis: boards up to 30 by 30 with any symbols anywhere."""

import random
from typing import Any

from battleship import BOMB, EMPTY, EXPLORED, FOG, SHIP, Board

from grader import Case

from .boards import NOT_SHIPS, SYMBOLS, Position, changed, flagged, holds, sea, wrapped

LARGEST = 30


def board(draw: Any, st: Any, symbols: tuple[str, ...] = SYMBOLS) -> Board:
    rows, cols = draw(st.integers(1, LARGEST)), draw(st.integers(1, LARGEST))
    # One draw for all cells keeps a 900-cell board within Hypothesis's size limit.
    palette = draw(st.lists(st.sampled_from(symbols), min_size=1, max_size=8))
    scatter = random.Random(draw(st.integers(0, 2**16)))
    made = sea(rows, cols)
    made.cells = [scatter.choices(palette, k=cols) for _ in range(rows)]
    return flagged(made, not draw(st.booleans()), not draw(st.booleans()))


def inside(draw: Any, st: Any, made: Board) -> Position:
    return draw(st.integers(1, made.num_rows)), draw(st.integers(1, made.num_cols))


def anywhere(draw: Any, st: Any, made: Board) -> Position:
    """Draw a position, mostly inside, since the enumerated cases cover the edges."""
    if draw(st.integers(0, 4)) < 4:
        return inside(draw, st, made)
    return draw(st.integers(-40, 40)), draw(st.integers(-40, 40))


def _planted(made: Board, position: Position, symbol: str) -> Board:
    return changed(made, {wrapped(made.num_rows, made.num_cols, *position): symbol})


def board_and_position(draw: Any, st: Any) -> Case:
    made = board(draw, st)
    position = anywhere(draw, st, made)
    return _planted(made, position, draw(st.sampled_from(SYMBOLS))), *position


def placement(draw: Any, st: Any) -> Case:
    made = board(draw, st, (EMPTY, FOG, EXPLORED))
    for symbol in draw(st.lists(st.sampled_from((SHIP, BOMB)), max_size=2)):
        made = _planted(made, inside(draw, st, made), symbol)
    position = anywhere(draw, st, made)
    symbol = draw(st.sampled_from((EMPTY, EMPTY, SHIP))) if holds(made, *position) else EMPTY
    return _planted(made, position, symbol), *position


def two_boards(draw: Any, st: Any) -> Case:
    def one() -> Board:
        made = board(draw, st, NOT_SHIPS)
        for _ in range(draw(st.sampled_from((0, 1, 1, 2, 12)))):
            made = _planted(made, inside(draw, st, made), SHIP)
        return made

    return one(), one()


def move(draw: Any, st: Any) -> Case:
    made = changed(board(draw, st), move_ability=True)
    start, end = anywhere(draw, st, made), anywhere(draw, st, made)
    made = _planted(made, end, draw(st.sampled_from((EMPTY, EXPLORED) * 2 + SYMBOLS)))
    return _planted(made, start, draw(st.sampled_from((SHIP,) * 9 + SYMBOLS))), start, end


def strike(draw: Any, st: Any) -> Case:
    attacker, defender = changed(board(draw, st), air_strike_ability=True), board(draw, st)
    return attacker, defender, anywhere(draw, st, defender)[1]
