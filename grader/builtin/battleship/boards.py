"""Build and read boards. Positions count from 1, as in the handout."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from battleship import BOMB, EMPTY, EXPLORED, FOG, SHIP, Board

Position = tuple[int, int]
SYMBOLS = (EMPTY, SHIP, BOMB, EXPLORED, FOG)
NOT_SHIPS = (EMPTY, BOMB, EXPLORED, FOG)
BOTH_FLAGS = tuple(itertools.product((True, False), repeat=2))


def sea(rows: int, cols: int, fill: str = EMPTY, at: Mapping[Position, str] | None = None) -> Board:
    """Return a board of one symbol, but for the cells in `at`."""
    board = Board(rows, cols)
    if fill != EMPTY:
        board.cells = [[fill] * cols for _ in range(rows)]
    for (row, col), symbol in (at or {}).items():
        board.cells[row - 1][col - 1] = symbol
    return board


def fleet(
    rows: int, cols: int, ships: Iterable[Position] = (), bombs: Iterable[Position] = ()
) -> Board:
    return sea(rows, cols, at=dict.fromkeys(ships, SHIP) | dict.fromkeys(bombs, BOMB))


def mixed(rows: int, cols: int, symbols: tuple[str, ...] = SYMBOLS, shift: int = 0) -> Board:
    """Return a board that cycles through the symbols, so that neighbours differ."""
    board = Board(rows, cols)
    board.cells = [
        [symbols[(shift + 2 * row + col) % len(symbols)] for col in range(cols)]
        for row in range(rows)
    ]
    return board


def changed(board: Board, at: Mapping[Position, str] | None = None, **fields: Any) -> Board:
    """Return the board with other cells or flags. The original stays as it is."""
    copy = Board.__new__(Board)
    copy.__dict__ = vars(board) | fields
    if at:
        copy.cells = list(map(list.copy, board.cells))
        for (row, col), symbol in at.items():
            copy.cells[row - 1][col - 1] = symbol
    return copy


def flagged(board: Board, air_strike: bool, move: bool) -> Board:
    return changed(board, air_strike_ability=air_strike, move_ability=move)


def holds(board: Board, row: int, col: int) -> str | None:
    """Return the symbol at a position, or None off the board."""
    if 0 < row <= board.num_rows and 0 < col <= board.num_cols:
        return board.cells[row - 1][col - 1]
    return None


def afloat(board: Board) -> bool:
    return any(SHIP in row for row in board.cells)


def positions(rows: int, cols: int, margin: int = 0) -> Iterator[Position]:
    """Yield each position on a board of this size. A margin adds or takes off rings around it."""
    return itertools.product(
        range(1 - margin, rows + 1 + margin), range(1 - margin, cols + 1 + margin)
    )


def wrapped(rows: int, cols: int, row: int, col: int) -> Position:
    """Return the cell that an unchecked, or a wrongly folded, position would reach."""
    return (row - 1) % rows + 1, (col - 1) % cols + 1
