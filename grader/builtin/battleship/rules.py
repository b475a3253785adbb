"""The six Parts. In each, the handout's three examples carry 30% and the rules 70%."""

from functools import partial
from typing import Any

from battleship import BOMB, COMPUTER_LOST, EMPTY, EXPLORED, FOG, PLAYER_LOST, SHIP, Board

from grader import ANY, Call, Part

from . import cases, large
from .boards import SYMBOLS, Position, afloat, changed, fleet, holds
from .hints import HINTS, unseen_edge, unstruck_edge

# Rules about cells leave the flags to the rule about flags, so that one slip costs little.
ANY_FLAGS = {"air_strike_ability": ANY, "move_ability": ANY}


def refuses(call: Call) -> None:
    call.returns(False)
    call.changes_nothing()


# Part I

location = Part(
    "Validate a Cell Position",
    "is_valid_location(board, row, col)",
    also_named=["is_valid_position"],
    hints=HINTS,
)
location.example(fleet(4, 6), 2, 3, returns=True, points=1)
location.example(fleet(6, 7), -3, 3, returns=False, points=1)
location.example(fleet(5, 5), 6, 6, returns=False, points=1)


def says_if_on_board(call: Call, board: Board, row: int, col: int) -> None:
    call.returns(holds(board, row, col) is not None)
    call.changes_nothing()


@location.rule(points=1, cases=partial(cases.location_edge, "row", start=True))
def first_row(call: Call, *args: Any) -> None:
    """Row 1 is on the board; row 0 and negative rows are not."""
    says_if_on_board(call, *args)


@location.rule(points=1, cases=partial(cases.location_edge, "row", start=False))
def last_row(call: Call, *args: Any) -> None:
    """Row num_rows is on the board; the rows after it are not."""
    says_if_on_board(call, *args)


@location.rule(points=1, cases=partial(cases.location_edge, "col", start=True))
def first_column(call: Call, *args: Any) -> None:
    """Column 1 is on the board; column 0 and negative columns are not."""
    says_if_on_board(call, *args)


@location.rule(points=1, cases=partial(cases.location_edge, "col", start=False))
def last_column(call: Call, *args: Any) -> None:
    """Column num_cols is on the board; the columns after it are not."""
    says_if_on_board(call, *args)


@location.rule(points=1, cases=cases.location_contents)
def contents(call: Call, *args: Any) -> None:
    """Only the position matters, not what the cells hold or which abilities are left."""
    says_if_on_board(call, *args)


@location.rule(points=2, cases=cases.location_anywhere, drawn=large.board_and_position)
def any_position(call: Call, *args: Any) -> None:
    """The answer is right for every position on or off a board of any size."""
    says_if_on_board(call, *args)


# Part II

placing = Part("Place Ship", "place_ship(board, row, col)", hints=HINTS)
placing.example(
    fleet(4, 6, [(3, 3), (4, 4)]), 3, 2,
    returns=True, leaves={"board": fleet(4, 6, [(3, 2), (3, 3), (4, 4)])}, points=2,
)  # fmt: skip
placing.example(fleet(6, 7, [(4, 4), (5, 5)]), 7, 6, returns=False, points=2)
placing.example(fleet(5, 5, [(3, 3), (4, 4), (5, 5)]), 3, 3, returns=False, points=2)


def places(call: Call, board: Board, row: int, col: int, **flags: Any) -> None:
    if holds(board, row, col) == EMPTY:
        call.returns(True)
        call.leaves(board=changed(board, {(row, col): SHIP}, **flags))
    else:
        refuses(call)


@placing.rule(points=4, cases=cases.place_kinds)
def empty_or_taken(call: Call, *args: Any) -> None:
    """An EMPTY cell gets a SHIP; a cell that already has one is refused."""
    places(call, *args, **ANY_FLAGS)


@placing.rule(points=3, cases=partial(cases.place_edge, "row"))
def placing_rows(call: Call, *args: Any) -> None:
    """Rows 1 to num_rows take a ship; any other row is refused."""
    places(call, *args, **ANY_FLAGS)


@placing.rule(points=3, cases=partial(cases.place_edge, "col"))
def placing_columns(call: Call, *args: Any) -> None:
    """Columns 1 to num_cols take a ship; any other column is refused."""
    places(call, *args, **ANY_FLAGS)


@placing.rule(points=2, cases=cases.place_among_others)
def nothing_else(call: Call, *args: Any) -> None:
    """The other cells and the two abilities neither matter nor change."""
    places(call, *args)


@placing.rule(points=2, cases=cases.place_anywhere, drawn=large.placement)
def any_placement(call: Call, *args: Any) -> None:
    """Placing works in every cell of a board of any size, and nowhere around it."""
    places(call, *args)


# Part III

firing = Part("Fire in the Hole!", "attack(defender_board, row, col)", hints=HINTS)
_three = fleet(4, 6, [(1, 1), (3, 3), (4, 4)])
firing.example(
    _three, 3, 2,
    returns=True, leaves={"defender_board": changed(_three, {(3, 2): EXPLORED})}, points=2,
)  # fmt: skip
firing.example(fleet(6, 7, [(3, 3), (4, 4), (5, 5)]), 7, 6, returns=False, points=2)
firing.example(
    fleet(5, 5, [(3, 3), (4, 4), (5, 5)]), 3, 3,
    returns=True, leaves={"defender_board": fleet(5, 5, [(4, 4), (5, 5)], [(3, 3)])}, points=2,
)  # fmt: skip

AFTER_A_SHOT: dict[str | None, str] = {
    SHIP: BOMB,
    EMPTY: EXPLORED,
    FOG: EXPLORED,
    EXPLORED: EXPLORED,
}


def fires(call: Call, board: Board, row: int, col: int, **flags: Any) -> None:
    if becomes := AFTER_A_SHOT.get(holds(board, row, col)):
        call.returns(True)
        call.leaves(defender_board=changed(board, {(row, col): becomes}, **flags))
    else:
        refuses(call)


@firing.rule(points=3, cases=partial(cases.attack_kinds, SHIP))
def ship(call: Call, *args: Any) -> None:
    """A SHIP that is attacked becomes BOMB."""
    fires(call, *args, **ANY_FLAGS)


@firing.rule(points=3, cases=partial(cases.attack_kinds, *cases.WATER))
def water(call: Call, *args: Any) -> None:
    """EMPTY, FOG and EXPLORED can all be attacked, and end up EXPLORED."""
    fires(call, *args, **ANY_FLAGS)


@firing.rule(points=2, cases=partial(cases.attack_kinds, BOMB, EMPTY, *cases.UNKNOWN))
def anything_else(call: Call, *args: Any) -> None:
    """Unlike water, a BOMB or an unknown symbol is refused and stays as it is."""
    fires(call, *args, **ANY_FLAGS)


@firing.rule(points=2, cases=partial(cases.attack_edge, "row"))
def firing_rows(call: Call, *args: Any) -> None:
    """Rows 1 to num_rows can be attacked; any other row is refused."""
    fires(call, *args, **ANY_FLAGS)


@firing.rule(points=2, cases=partial(cases.attack_edge, "col"))
def firing_columns(call: Call, *args: Any) -> None:
    """Columns 1 to num_cols can be attacked; any other column is refused."""
    fires(call, *args, **ANY_FLAGS)


@firing.rule(points=2, cases=cases.attack_anywhere, drawn=large.board_and_position)
def any_attack(call: Call, *args: Any) -> None:
    """An attack works on any cell of a board of any size, and changes nothing else."""
    fires(call, *args)


# Part IV

status = Part("Game Status", "game_status(player_board, ai_board)", hints=[unseen_edge])
_sunk = fleet(4, 6, [], [(1, 1), (3, 3), (4, 4)])
status.example(_sunk, fleet(4, 6, [(1, 1), (3, 3)], [(4, 4)]), returns=PLAYER_LOST, points=1)
status.example(fleet(6, 7, [(4, 4)], [(1, 1), (3, 3)]), _sunk, returns=COMPUTER_LOST, points=1)
status.example(
    fleet(5, 5, [(4, 4)], [(1, 1), (3, 3)]), fleet(4, 6, [(3, 3)], [(1, 1), (4, 4)]),
    returns=0, points=1,
)  # fmt: skip


def names_a_loser(call: Call, player_board: Board, ai_board: Board) -> None:
    player_afloat, ai_afloat = afloat(player_board), afloat(ai_board)
    if player_afloat and ai_afloat:
        call.returns(0)
    elif ai_afloat:
        call.returns(PLAYER_LOST)
    elif player_afloat:
        call.returns(COMPUTER_LOST)
    else:
        call.returns(PLAYER_LOST, COMPUTER_LOST)
    call.changes_nothing()


@status.rule(points=2, cases=cases.player_sunk_or_not)
def player_lost(call: Call, *args: Any) -> None:
    """With no SHIP on player_board the answer is PLAYER_LOST (100); with ships on both, 0."""
    names_a_loser(call, *args)


@status.rule(points=2, cases=cases.computer_sunk_or_not)
def computer_lost(call: Call, *args: Any) -> None:
    """With no SHIP on ai_board the answer is COMPUTER_LOST (200); with ships on both, 0."""
    names_a_loser(call, *args)


@status.rule(points=1, cases=cases.both_sunk_or_neither)
def both_lost(call: Call, *args: Any) -> None:
    """With no SHIP on either board, either constant will do, but not 0."""
    names_a_loser(call, *args)


@status.rule(points=1, cases=cases.lone_ships)
def lone_ship(call: Call, *args: Any) -> None:
    """A single SHIP keeps its side in the game, whichever cell it is in."""
    names_a_loser(call, *args)


@status.rule(points=1, cases=cases.any_two_boards, drawn=large.two_boards)
def any_boards(call: Call, *args: Any) -> None:
    """The answer is right for two boards of any sizes, and neither board changes."""
    names_a_loser(call, *args)


# Part V

moving = Part("Move Ship", "move_ship(board, current_location, new_location)", hints=HINTS)
moving.example(
    fleet(4, 6, [(1, 1), (3, 3)], [(4, 4)]), (3, 3), (4, 6),
    returns=True, points=2,
    leaves={"board": changed(fleet(4, 6, [(1, 1), (4, 6)], [(4, 4)]), move_ability=False)},
)  # fmt: skip
moving.example(fleet(6, 7, [(1, 1), (3, 3), (4, 4)]), (3, 3), (7, 6), returns=False, points=2)
moving.example(fleet(5, 5, [(1, 1), (3, 3), (4, 4)]), (2, 2), (5, 5), returns=False, points=2)


def moves(call: Call, board: Board, start: Position, end: Position, **flags: Any) -> None:
    if holds(board, *start) == SHIP and holds(board, *end) in (EMPTY, EXPLORED):
        call.returns(True)
        board = changed(board, {start: EMPTY, end: SHIP}, move_ability=False)
    else:
        call.returns(False)
    call.leaves(board=changed(board, **flags))


@moving.rule(points=2, cases=cases.move_to_open_water)
def open_water(call: Call, *args: Any) -> None:
    """A SHIP moves to an EMPTY or EXPLORED cell and leaves EMPTY behind."""
    moves(call, *args, **ANY_FLAGS)


@moving.rule(points=2, cases=partial(cases.move_kinds, SYMBOLS, (EMPTY,)))
def only_ships(call: Call, *args: Any) -> None:
    """Only a SHIP can move; anything else at current_location is refused."""
    moves(call, *args, **ANY_FLAGS)


@moving.rule(points=2, cases=cases.move_blocked)
def blocked(call: Call, *args: Any) -> None:
    """Unlike a move onto EMPTY, a move onto SHIP, BOMB, FOG or the ship's own cell is refused."""
    moves(call, *args, **ANY_FLAGS)


@moving.rule(points=2, cases=cases.move_flags)
def move_ability(call: Call, *args: Any) -> None:
    """A move sets move_ability to False; a refusal does not, and neither touches the air strike."""
    moves(call, *args)


@moving.rule(points=2, cases=partial(cases.move_edge, "row"))
def moving_rows(call: Call, *args: Any) -> None:
    """Both locations must be in rows 1 to num_rows."""
    moves(call, *args, **ANY_FLAGS)


@moving.rule(points=2, cases=partial(cases.move_edge, "col"))
def moving_columns(call: Call, *args: Any) -> None:
    """Both locations must be in columns 1 to num_cols."""
    moves(call, *args, **ANY_FLAGS)


@moving.rule(points=2, cases=cases.move_anywhere, drawn=large.move)
def any_move(call: Call, *args: Any) -> None:
    """Moving works between any cells of a board of any size, and a refusal changes nothing."""
    moves(call, *args)


# Part VI

striking = Part(
    "Air Strike", "air_strike(attacker_board, defender_board, col)", hints=[*HINTS, unstruck_edge]
)
_spent = changed(fleet(4, 6), air_strike_ability=False)
_small, _big = (fleet(*size, [(1, 1), (3, 3)], [(4, 4)]) for size in ((4, 6), (6, 7)))
_small_hit = changed(_small, {(1, 3): EXPLORED, (2, 3): EXPLORED, (3, 3): BOMB, (4, 3): EXPLORED})
_big_hit = changed(_big, {(row, 6): EXPLORED for row in range(1, 7)})
striking.example(
    fleet(4, 6), _small, 3,
    returns=True, leaves={"attacker_board": _spent, "defender_board": _small_hit}, points=2,
)  # fmt: skip
striking.example(
    fleet(4, 6), _big, 6,
    returns=True, leaves={"attacker_board": _spent, "defender_board": _big_hit}, points=2,
)  # fmt: skip
striking.example(fleet(4, 6), _big, 8, returns=False, points=2)

AFTER_A_STRIKE = {SHIP: BOMB, EMPTY: EXPLORED}


def strikes(call: Call, attacker: Board, defender: Board, col: int, **flags: Any) -> None:
    if holds(defender, 1, col):
        column = {(row, col): holds(defender, row, col) for row in range(1, defender.num_rows + 1)}
        struck = {
            at: AFTER_A_STRIKE[symbol] for at, symbol in column.items() if symbol in AFTER_A_STRIKE
        }
        call.returns(True)
        attacker, defender = changed(attacker, air_strike_ability=False), changed(defender, struck)
    else:
        call.returns(False)
    call.leaves(
        attacker_board=changed(attacker, **flags), defender_board=changed(defender, **flags)
    )


@striking.rule(points=3, cases=partial(cases.strike_kinds, (EMPTY, SHIP)))
def ships_and_water(call: Call, *args: Any) -> None:
    """In the column, every SHIP becomes BOMB and every EMPTY becomes EXPLORED."""
    strikes(call, *args, **ANY_FLAGS)


@striking.rule(points=2, cases=partial(cases.strike_kinds, SYMBOLS))
def left_alone(call: Call, *args: Any) -> None:
    """The strike passes over FOG, EXPLORED and BOMB without changing them."""
    strikes(call, *args, **ANY_FLAGS)


@striking.rule(points=2, cases=cases.strike_whole_column)
def whole_column(call: Call, *args: Any) -> None:
    """The strike reaches from the first row to the last."""
    strikes(call, *args, **ANY_FLAGS)


@striking.rule(points=3, cases=cases.strike_edge)
def striking_columns(call: Call, *args: Any) -> None:
    """Columns 1 to num_cols can be struck; any other column is refused."""
    strikes(call, *args, **ANY_FLAGS)


@striking.rule(points=2, cases=cases.strike_flags)
def air_strike_ability(call: Call, *args: Any) -> None:
    """A strike, but not a refusal, spends the attacker's air_strike_ability, and no other."""
    strikes(call, *args)


@striking.rule(points=2, cases=cases.strike_anywhere, drawn=large.strike)
def any_strike(call: Call, *args: Any) -> None:
    """Striking works for boards of any sizes: the defender's size is the one that counts."""
    strikes(call, *args)
