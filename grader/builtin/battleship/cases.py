"""The small situations that each rule covers, smallest first.

One slip should cost one or two rules. So cases about kinds of cell stay off the edges, cases
about an edge keep the other coordinate inside, and only each Part's last rule mixes them.
"""

import itertools
from collections.abc import Iterator

from battleship import BOMB, EMPTY, EXPLORED, FOG, SHIP, Board

from grader import Again, Case

from .boards import (
    BOTH_FLAGS,
    NOT_SHIPS,
    SYMBOLS,
    Position,
    changed,
    flagged,
    mixed,
    positions,
    sea,
    wrapped,
)

Cases = Iterator[Case]
Spot = tuple[int, int, int, int]  # the board's rows and columns, then a row and a column

ROOMY = ((3, 3), (3, 4), (4, 3), (4, 6), (6, 4))
TINY = ((1, 1), (1, 2), (2, 1), (2, 2), (1, 4), (4, 1), (2, 3), (3, 2))
LARGE = ((2, 11), (11, 2), (10, 12), (1, 30), (30, 1), (30, 30))
WATER = (EMPTY, FOG, EXPLORED)
# Different cells whose row and column run together into the same digits or the same number.
TWINS = (((1, 11), (11, 1)), ((1, 12), (11, 2)), ((1, 11), (2, 1)), ((1, 12), (2, 1)))
UNKNOWN = ("?", "X", " ", "", "SHIP", EMPTY + SHIP, "\u25cb")


def inner_spots() -> Iterator[Spot]:
    for rows, cols in ROOMY:
        for row, col in positions(rows, cols, -1):
            yield rows, cols, row, col


def near_start(size: int) -> list[int]:
    return [1, 0, -1, -2, 1 - size, -size, -size - 1, -100]


def near_end(size: int) -> list[int]:
    return [size, size + 1, size + 2, 2 * size, 100]


def edge_spots(axis: str, start: bool = True, end: bool = True) -> Iterator[Spot]:
    """Yield rows, or columns, on and past an edge, with the other coordinate well inside."""
    for rows, cols in (*ROOMY, (3, 11), (11, 3)):
        size, across = (rows, cols) if axis == "row" else (cols, rows)
        places = near_start(size) if start else []
        if end:
            places += near_end(size)
        for along in dict.fromkeys(places):
            for other in sorted({2, across - 1}):
                yield (rows, cols, along, other) if axis == "row" else (rows, cols, other, along)


def tiny_spots() -> Iterator[Spot]:
    """Yield every position on and around the tiny boards."""
    for rows, cols in TINY:
        for row, col in positions(rows, cols, 1):
            yield rows, cols, row, col


def far_spots() -> Iterator[Spot]:
    """Yield positions well off a small board, and the corners of the large ones."""
    yield from ((2, 3, row, col) for row, col in ((-1, -1), (-1, -2), (4, 5), (10**20, 1)))
    yield from ((2, 3, row, col) for row, col in ((1, 10**20), (-(10**20), 1), (1, -(10**20))))
    for rows, cols in LARGE:
        corners = [(1, 1), (1, cols), (rows, 1), (rows, cols), (rows + 1, cols), (rows, cols + 1)]
        yield from ((rows, cols, row, col) for row, col in dict.fromkeys(corners))


def any_spots() -> Iterator[Spot]:
    return itertools.chain(tiny_spots(), far_spots())


def aimed(spot: Spot, symbol: str, fill: str = EMPTY) -> tuple[Board, int, int]:
    """Put the symbol where the position lands, so that an index that wraps finds it too."""
    rows, cols, row, col = spot
    return sea(rows, cols, fill, {wrapped(*spot): symbol}), row, col


def fleets() -> Iterator[Board]:
    """Yield boards with up to four ships afloat and four sunk, and water in the middle row."""
    for ships, bombs in itertools.product(range(5), repeat=2):
        afloat = {(1, col): SHIP for col in range(1, ships + 1)}
        yield sea(3, 4, at=afloat | {(3, col): BOMB for col in range(1, bombs + 1)})


def twins() -> Iterator[tuple[Position, Position]]:
    for one, other in TWINS:
        yield from ((one, other), (other, one))


def twin_targets(others: tuple[str, ...], targets: tuple[str, ...]) -> Cases:
    """Aim at a cell while its twin holds something else."""
    for (target, twin), other, symbol in itertools.product(twins(), others, targets):
        yield sea(12, 12, at={twin: other, target: symbol}), *target


def with_each_flag(board: Board, *rest: object) -> Cases:
    return ((flagged(board, *flags), *rest) for flags in BOTH_FLAGS)


# Part I


def location_edge(axis: str, start: bool) -> Cases:
    return (aimed(spot, EMPTY) for spot in edge_spots(axis, start, not start))


def location_contents() -> Cases:
    for spot, symbol in itertools.product(inner_spots(), SYMBOLS):
        yield aimed(spot, symbol)
    for symbol, (row, col) in itertools.product(SYMBOLS, ((2, 3), (-5, -5), (9, 9))):
        yield from with_each_flag(sea(3, 4, symbol), row, col)


def location_anywhere() -> Cases:
    for spot in any_spots():
        yield aimed(spot, EMPTY)
    for rows, cols in itertools.product(range(1, 5), repeat=2):
        board = mixed(rows, cols)
        yield from ((board, row, col) for row, col in positions(rows, cols, 1))
    yield sea(2, 2), 1, 1
    yield from (Again((sea(2, 2), row, col)) for row, col in ((1, 1), (3, 1), (2, 2)))
    for inside, twin in twins():
        yield sea(*inside), *inside
        yield Again((sea(*inside), *twin))
        yield sea(*inside), *twin
        yield Again((sea(*inside), *inside))


# Part II. A board on which a ship may be placed has at most two ships, sunk ones included.


def place_kinds() -> Cases:
    for spot in inner_spots():
        yield aimed(spot, EMPTY)
        yield aimed(spot, SHIP)


def place_edge(axis: str) -> Cases:
    return (aimed(spot, EMPTY) for spot in edge_spots(axis))


def place_among_others() -> Cases:
    for symbol, target in itertools.product(SYMBOLS[1:], (EMPTY, SHIP)):
        for other in positions(3, 4):
            if other != (2, 3):
                yield sea(3, 4, at={other: symbol, (2, 3): target}), 2, 3
    for first, second in itertools.product((SHIP, BOMB), repeat=2):
        for fill, target in itertools.product(WATER, (EMPTY, SHIP)):
            board = sea(4, 3, fill, {(1, 1): first, (2, 2): second, (3, 2): target})
            yield from with_each_flag(board, 3, 2)
    yield sea(3, 4, SHIP), 2, 2


def place_anywhere() -> Cases:
    for spot in any_spots():
        yield aimed(spot, EMPTY)
        yield aimed(spot, SHIP)
    for spot in ((2, 2, row, col) for row, col in positions(2, 2, 1)):
        board, row, col = aimed(spot, EMPTY, FOG)
        yield flagged(board, False, False), row, col
    # One board through a game: two ships, a repeat, and a cell that a ship has moved out of.
    yield sea(2, 2), 1, 1
    yield Again((sea(2, 2, at={(1, 1): SHIP}), 1, 1))
    yield Again((sea(2, 2, at={(1, 1): SHIP}), 1, 2))
    yield Again((sea(2, 2, at={(2, 1): SHIP, (1, 2): SHIP}), 2, 1))
    yield Again((sea(2, 2, at={(2, 1): SHIP, (1, 2): SHIP}), 1, 1))
    yield from twin_targets((EMPTY, SHIP), (EMPTY, SHIP))
    for first, twin in twins():
        yield sea(12, 12), *first
        yield Again((sea(12, 12, at={first: SHIP}), *twin))


# Part III


def attack_kinds(*symbols: str) -> Cases:
    for spot, symbol in itertools.product(inner_spots(), symbols):
        yield aimed(spot, symbol)
    for fill, symbol in itertools.product(SYMBOLS[1:], symbols):
        yield aimed((3, 4, 2, 3), symbol, fill)


def attack_edge(axis: str) -> Cases:
    return (aimed(spot, SHIP) for spot in edge_spots(axis))


def attack_anywhere() -> Cases:
    for spot in any_spots():
        for symbol in SYMBOLS if max(spot[:2]) < 4 else (EMPTY, SHIP):
            yield aimed(spot, symbol)
    for symbol, (row, col) in itertools.product(SYMBOLS, ((1, 2), (0, 2), (2, 4))):
        yield from with_each_flag(changed(mixed(2, 3), {(1, 2): symbol}), row, col)
    for board in fleets():
        yield from ((board, row, 1) for row in (1, 2, 3))
    # One cell through a game: missed twice, a ship moves in, it is sunk, and fired at again.
    yield sea(1, 2), 1, 1
    for symbol in (EXPLORED, SHIP, BOMB):
        yield Again((sea(1, 2, at={(1, 1): symbol}), 1, 1))
    yield from twin_targets((SHIP, BOMB, EXPLORED), (EMPTY, SHIP, BOMB))
    for first, twin in twins():
        for before, after in ((SHIP, BOMB), (EMPTY, EXPLORED)):
            yield sea(12, 12, at={first: before, twin: SHIP}), *first
            yield Again((sea(12, 12, at={first: after, twin: SHIP}), *twin))


# Part IV


def _afloat() -> Iterator[Board]:
    """Yield boards with two ships or more, away from the edges. Lone ships have their own rule."""
    for fill in NOT_SHIPS:
        yield sea(4, 4, fill, {(2, 3): SHIP, (3, 2): SHIP})
    yield sea(4, 4, at={(2, 2): BOMB, (2, 3): SHIP, (3, 3): SHIP})
    yield sea(4, 4, at={(2, 2): SHIP, (2, 3): SHIP, (3, 2): SHIP})
    yield sea(4, 4, at=dict.fromkeys(positions(4, 4, -1), SHIP))


def _sunk() -> Iterator[Board]:
    for fill in NOT_SHIPS:
        yield sea(4, 4, fill)
    for count in (1, 2, 3, 4):
        yield sea(4, 4, at=dict.fromkeys(itertools.islice(positions(4, 4, -1), count), BOMB))


def player_sunk_or_not() -> Cases:
    yield from itertools.product([*_sunk(), *_afloat()], _afloat())


def computer_sunk_or_not() -> Cases:
    return ((second, first) for first, second in player_sunk_or_not())


def both_sunk_or_neither() -> Cases:
    yield sea(3, 3), sea(3, 3)
    yield from itertools.product(_sunk(), repeat=2)
    yield from zip(_afloat(), _afloat(), strict=True)


def lone_ships() -> Cases:
    for rows, cols in (*TINY, (3, 3), (4, 6)):
        for position in positions(rows, cols):
            lone = sea(rows, cols, at={position: SHIP})
            for other in (sea(rows, cols), sea(rows, cols, SHIP)):
                yield lone, other
                yield other, lone
    for fill in NOT_SHIPS:
        yield sea(3, 3, fill, {(2, 2): SHIP}), sea(3, 3, fill, {(2, 2): SHIP})


def any_two_boards() -> Cases:
    def last_ship(size: Position) -> Board:
        return sea(*size, at={size: SHIP})

    sizes = ((1, 1), (1, 3), (3, 1), (2, 3), (3, 2), (5, 7))
    pairs = [*itertools.permutations(sizes, 2), *(((2, 2), size) for size in LARGE)]
    for first, second in pairs + [(size, (2, 2)) for size in LARGE]:
        yield last_ship(first), last_ship(second)
        yield sea(*first), last_ship(second)
        yield last_ship(first), sea(*second)
    either = (mixed(2, 3), mixed(2, 3, NOT_SHIPS))
    for player, computer in itertools.product(either, repeat=2):
        for mine, theirs in itertools.product(BOTH_FLAGS, repeat=2):
            yield flagged(player, *mine), flagged(computer, *theirs)
    for board in fleets():
        yield board, sea(1, 1, SHIP)
        yield sea(1, 1, SHIP), board
    # The same two boards before the ships are placed, during the game, and at each ending.
    yield sea(1, 2), sea(1, 2)
    for one, other in ((SHIP, SHIP), (SHIP, BOMB), (SHIP, SHIP), (BOMB, SHIP)):
        yield Again((sea(1, 2, at={(1, 1): one}), sea(1, 2, at={(1, 2): other})))
    for (ship, twin), symbol in itertools.product(twins(), (BOMB, EXPLORED)):
        board = sea(12, 12, at={ship: SHIP, twin: symbol})
        yield from ((board, sea(1, 1, SHIP)), (sea(1, 1, SHIP), board))


# Part V. The move ability is always still there.


def move(size: Position, start: Position, end: Position, old: str = SHIP, new: str = EMPTY) -> Case:
    cells = {wrapped(*size, *end): new, wrapped(*size, *start): old}
    return sea(*size, at=cells), start, end


def move_kinds(olds: tuple[str, ...], news: tuple[str, ...]) -> Cases:
    for size in ((3, 4), (4, 3), (4, 4)):
        for start, end in itertools.permutations(positions(*size, -1), 2):
            for old, new in itertools.product(olds, news):
                yield move(size, start, end, old, new)


def move_to_open_water() -> Cases:
    yield from move_kinds((SHIP,), (EMPTY, EXPLORED))
    for fill, new in itertools.product(SYMBOLS, (EMPTY, EXPLORED)):
        yield sea(5, 6, fill, {(2, 2): SHIP, (4, 5): new}), (2, 2), (4, 5)
        yield sea(3, 6, fill, {(2, 5): SHIP, (2, 2): new}), (2, 5), (2, 2)


def move_blocked() -> Cases:
    yield from move_kinds((SHIP,), (EMPTY, SHIP, BOMB, FOG))
    for rows, cols, row, col in inner_spots():
        yield move((rows, cols), (row, col), (row, col))


def move_flags() -> Cases:
    for air_strike in (True, False):
        for old, new in itertools.product(SYMBOLS, repeat=2):
            board, start, end = move((3, 4), (2, 2), (2, 3), old, new)
            yield flagged(board, air_strike, True), start, end
        for start, end in (((2, 2), (2, 2)), ((2, 2), (9, 9)), ((9, 9), (2, 3))):
            yield flagged(sea(3, 4, at={(2, 2): SHIP}), air_strike, True), start, end


def move_edge(axis: str) -> Cases:
    for rows, cols, row, col in edge_spots(axis):
        # The other end is inside, and is not the cell that this one would wrap to.
        free = (at for at in positions(rows, cols, -1) if at != wrapped(rows, cols, row, col))
        if inner := next(free, None):
            yield move((rows, cols), inner, (row, col))
            yield move((rows, cols), (row, col), inner)


def move_anywhere() -> Cases:
    for size in ((1, 1), (1, 2), (2, 1)):
        for start, end in itertools.product(positions(*size, 1), repeat=2):
            if len({start, end} & set(positions(*size))) > 0:
                yield move(size, start, end)
    for start, end in itertools.product(positions(2, 3), repeat=2):
        for new in SYMBOLS:
            yield move((2, 3), start, end, SHIP, new)
        yield move((2, 3), start, end, BOMB)
    for rows, cols, row, col in far_spots():
        other = (1, 1) if wrapped(rows, cols, row, col) != (1, 1) else (rows, cols)
        yield move((rows, cols), other, (row, col), SHIP, EXPLORED)
        yield move((rows, cols), (row, col), other)
    for start, end in (((0, 0), (-1, -1)), ((0, 1), (1, 0)), ((3, 1), (1, 4)), ((0, 1), (0, 1))):
        yield move((2, 3), start, end)
    yield from ((board, (1, 1), (2, 1)) for board in fleets())
    for one, twin in twins():
        yield move((12, 12), one, twin)
        for symbol in (SHIP, BOMB):
            yield sea(12, 12, at={(5, 5): SHIP, twin: symbol}), (5, 5), one
            yield sea(12, 12, at={one: SHIP, twin: symbol}), one, (5, 5)
        yield sea(12, 12, at={twin: SHIP}), one, (5, 5)
    # A refused move leaves the same board free to move later.
    yield move((1, 2), (1, 1), (1, 3))
    yield Again(move((1, 2), (1, 1), (1, 2), SHIP, SHIP))
    yield Again(move((1, 2), (1, 1), (1, 2)))


# Part VI. The attacker's air strike is always still there.


def _column(cols: int, col: int, symbols: tuple[str, ...], fill: str = EMPTY) -> Board:
    return sea(
        len(symbols), cols, fill, {(row, col): symbol for row, symbol in enumerate(symbols, 1)}
    )


def strike_kinds(symbols: tuple[str, ...]) -> Cases:
    """The first and last rows hold EXPLORED, so a loop that skips one of them costs no more."""
    for count in (1, 2, 3):
        for middle in itertools.product(symbols, repeat=count):
            defender = _column(3, 2, (EXPLORED, *middle, EXPLORED))
            yield sea(defender.num_rows, 3), defender, 2
    for fill, col in itertools.product(SYMBOLS, (2, 3)):
        defender = _column(4, col, (EXPLORED, *symbols, EXPLORED), fill)
        yield mixed(defender.num_rows, 4), defender, col


def strike_whole_column() -> Cases:
    for rows in (1, 2, 3, 4):
        for symbols in itertools.product((EMPTY, SHIP), repeat=rows):
            yield sea(rows, 3), _column(3, 2, symbols), 2
    for rows, symbol in itertools.product((5, 7, 11, 30), (EMPTY, SHIP)):
        yield sea(rows, 3), sea(rows, 3, symbol), 2


def strike_edge() -> Cases:
    for cols in (1, 2, 3, 4, 6, 11):
        defender = sea(3, cols, EXPLORED, {(2, col): SHIP for col in range(1, cols + 1)})
        for col in dict.fromkeys(near_start(cols) + near_end(cols)):
            yield sea(3, cols), defender, col


def strike_flags() -> Cases:
    for col, symbol in itertools.product((2, 9, -9), SYMBOLS):
        for move_ability, theirs in itertools.product((True, False), BOTH_FLAGS):
            defender = _column(3, 2, (EXPLORED, symbol, EXPLORED))
            yield flagged(sea(3, 3), True, move_ability), flagged(defender, *theirs), col


def strike_anywhere() -> Cases:
    for (rows, cols), attacker in itertools.product(TINY, (sea(1, 1), mixed(3, 5))):
        for shift in range(len(SYMBOLS) if rows * cols < 4 else 2):
            defender = mixed(rows, cols, shift=shift)
            yield from ((attacker, defender, col) for col in range(cols + 2))
    for rows, cols in LARGE:
        defender = mixed(rows, cols)
        yield from ((mixed(2, 3), defender, col) for col in (1, cols, cols + 1, 10**20))
    for board in fleets():
        yield from ((board, sea(1, 1), 1), (sea(1, 1), board, 1))
    # A refused strike leaves the same boards free for a later one.
    yield sea(1, 2), sea(1, 2), 3
    yield Again((sea(1, 2), sea(1, 2), 2))
    for (target, twin), symbols in itertools.product(
        twins(), itertools.permutations(SYMBOLS[:3], 2)
    ):
        yield sea(1, 1), sea(12, 12, at=dict(zip((target, twin), symbols, strict=True))), target[1]
