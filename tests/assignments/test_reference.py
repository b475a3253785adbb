"""Properties of the reference solution, checked without the grader."""

import copy
import importlib
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

EMPTY, FOG, EXPLORED, BOMB, SHIP = SYMBOLS = "\u25a1\u25a0\u2612\u25ce\u26f5"
FIXED = settings(
    database=None,
    deadline=None,
    derandomize=True,
    max_examples=80,
    suppress_health_check=[HealthCheck.too_slow],
)


@pytest.fixture(scope="module")
def ref():
    names = ["battleship", "course_project"]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "reference")
        for name in names:
            patch.delitem(sys.modules, name, raising=False)
        yield importlib.import_module("course_project")
        for name in names:
            del sys.modules[name]


grids = st.integers(1, 5).flatmap(
    lambda cols: st.lists(st.text(SYMBOLS, min_size=cols, max_size=cols), min_size=1, max_size=5)
)
flags = st.booleans()


def make(ref, grid, can_move=True, can_strike=True):
    board = ref.Board(len(grid), len(grid[0]))
    board.cells = [list(row) for row in grid]
    board.move_ability, board.air_strike_ability = can_move, can_strike
    return board


def state(board):
    """Everything about a board, with its cells keyed by position so that no index can wrap."""
    fields = dict(vars(board))
    for row, cells in enumerate(fields.pop("cells"), 1):
        fields |= {(row, col): cell for col, cell in enumerate(cells, 1)}
    return fields


def around(grid):
    return [(row, col) for row in range(-1, len(grid) + 2) for col in range(-1, len(grid[0]) + 2)]


@FIXED
@given(grids, st.tuples(st.integers(), st.integers()))
def test_a_location_is_valid_when_it_names_a_cell(ref, grid, anywhere):
    board = make(ref, grid)
    before = state(board)
    for position in [*around(grid), anywhere]:
        assert ref.is_valid_location(board, *position) is (position in before)
        assert ref.is_valid_position(board, *position) is (position in before)
    assert state(board) == before


@pytest.mark.parametrize(
    ("name", "becomes"),
    [
        ("place_ship", {EMPTY: SHIP}),
        ("attack", {SHIP: BOMB, EMPTY: EXPLORED, FOG: EXPLORED, EXPLORED: EXPLORED}),
    ],
)
@FIXED
@given(grids, flags, flags)
def test_one_cell_changes_or_nothing_does(ref, name, becomes, grid, can_move, can_strike):
    for position in around(grid):
        board = make(ref, grid, can_move, can_strike)
        before = state(board)
        new = becomes.get(before.get(position))
        assert getattr(ref, name)(board, *position) is (new is not None)
        assert state(board) == before | ({position: new} if new else {})


@FIXED
@given(st.sampled_from(["", " ", "X", "SHIP", SHIP + EMPTY]))
def test_an_unknown_symbol_cannot_be_attacked(ref, symbol):
    board = make(ref, [[symbol]])
    assert ref.attack(board, 1, 1) is False
    assert board.cells == [[symbol]]


@FIXED
@given(grids, grids)
def test_whoever_has_no_ship_has_lost(ref, mine, theirs):
    boards = make(ref, mine), make(ref, theirs)
    before = [state(board) for board in boards]
    lost = [code for code, grid in ((100, mine), (200, theirs)) if SHIP not in "".join(grid)]
    status = ref.game_status(*boards)
    assert type(status) is int
    assert status in (lost or [0])
    assert [state(board) for board in boards] == before


@settings(FIXED, max_examples=25)
@given(grids, flags, flags)
def test_a_move_is_whole_or_changes_nothing(ref, grid, can_move, can_strike):
    before = state(make(ref, grid, can_move, can_strike))
    for old in around(grid):
        for new in around(grid):
            board = make(ref, grid, can_move, can_strike)
            legal = can_move and before.get(old) == SHIP and before.get(new) in (EMPTY, EXPLORED)
            assert ref.move_ship(board, old, new) is legal
            moved = {old: EMPTY, new: SHIP, "move_ability": False}
            assert state(board) == before | (moved if legal else {})


@FIXED
@given(grids, grids, flags, flags)
def test_an_air_strike_attacks_a_column_but_not_its_fog(ref, mine, theirs, can_move, can_strike):
    for col in range(-2, 8):
        attacker, defender = make(ref, mine, can_move, can_strike), make(ref, theirs)
        before, expected = state(attacker), copy.deepcopy(defender)
        legal = can_strike and (1, col) in state(defender)
        for row in range(1, len(theirs) + 1):
            if legal and theirs[row - 1][col - 1] != FOG:
                ref.attack(expected, row, col)
        assert ref.air_strike(attacker, defender, col) is legal
        assert state(defender) == state(expected)
        assert state(attacker) == before | ({"air_strike_ability": False} if legal else {})


def test_whole_games_follow_a_model_made_of_sets(ref):
    sea = [(row, col) for row in (1, 2) for col in (1, 2, 3)]
    positions = st.sampled_from([*sea, (0, 1), (1, 0), (3, 1), (1, 4), (-1, -1)])
    fleets = st.sets(st.sampled_from(sea), min_size=1, max_size=3)
    sides = st.sampled_from([0, 1])
    endings = set()

    class Games(RuleBasedStateMachine):
        @initialize(mine=fleets, theirs=fleets)
        def place(self, mine, theirs):
            self.boards = [ref.Board(2, 3), ref.Board(2, 3)]
            self.afloat = [set(mine), set(theirs)]
            self.sunk, self.explored = [set(), set()], [set(), set()]
            self.spent = set()
            for board, fleet in zip(self.boards, self.afloat, strict=True):
                for position in fleet:
                    assert ref.place_ship(board, *position) is True
                    assert ref.place_ship(board, *position) is False

        def hit(self, side, position):
            if position in self.afloat[side] | self.sunk[side]:
                self.afloat[side].discard(position)
                self.sunk[side].add(position)
            else:
                self.explored[side].add(position)

        @rule(side=sides, position=positions)
        def attack(self, side, position):
            legal = position in sea and position not in self.sunk[side]
            assert ref.attack(self.boards[side], *position) is legal
            if legal:
                self.hit(side, position)

        @rule(side=sides, col=st.integers(0, 4))
        def strike(self, side, col):
            legal = (1, col) in sea and ("strike", side) not in self.spent
            assert ref.air_strike(self.boards[side], self.boards[1 - side], col) is legal
            if legal:
                self.spent.add(("strike", side))
                self.hit(1 - side, (1, col))
                self.hit(1 - side, (2, col))

        @precondition(lambda self: all(self.afloat))
        @rule(side=sides, old=positions, new=positions)
        def move(self, side, old, new):
            water = set(sea) - self.afloat[side] - self.sunk[side]
            legal = old in self.afloat[side] and new in water and ("move", side) not in self.spent
            assert ref.move_ship(self.boards[side], old, new) is legal
            if legal:
                self.spent.add(("move", side))
                self.afloat[side] ^= {old, new}
                self.explored[side].discard(new)

        @invariant()
        def boards_match(self):
            for side, board in enumerate(self.boards):
                assert state(board) == {
                    "num_rows": 2,
                    "num_cols": 3,
                    "move_ability": ("move", side) not in self.spent,
                    "air_strike_ability": ("strike", side) not in self.spent,
                    **dict.fromkeys(sea, EMPTY),
                    **dict.fromkeys(self.explored[side], EXPLORED),
                    **dict.fromkeys(self.sunk[side], BOMB),
                    **dict.fromkeys(self.afloat[side], SHIP),
                }

        @invariant()
        def status_matches(self):
            lost = [code for code, fleet in zip((100, 200), self.afloat, strict=True) if not fleet]
            status = ref.game_status(*self.boards)
            assert status in (lost or [0])
            endings.add(status)

    run_state_machine_as_test(
        Games, settings=settings(FIXED, max_examples=40, stateful_step_count=30)
    )
    assert endings == {0, 100, 200}
