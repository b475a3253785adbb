# Reference Solution
# reference
# 000000000
# CSE 101
# Course Project

from battleship import *


def is_valid_location(board: Board, row: int, col: int) -> bool:
    """Part I. Return True if (row, col) is on the board, and False if it is not.

    Rows run from 1 to board.num_rows, and columns from 1 to board.num_cols.
    """
    return 1 <= row <= board.num_rows and 1 <= col <= board.num_cols


# The handout's name for Part I.
is_valid_position = is_valid_location


def place_ship(board: Board, row: int, col: int) -> bool:
    """Part II. Put a SHIP on the EMPTY cell at (row, col) and return True.

    If the position is off the board or already holds a SHIP, change nothing
    and return False.
    """
    if not is_valid_location(board, row, col):
        return False
    if board.cells[row - 1][col - 1] != EMPTY:
        return False
    board.cells[row - 1][col - 1] = SHIP
    return True


def attack(defender_board: Board, row: int, col: int) -> bool:
    """Part III. Fire at (row, col) and return True.

    A SHIP becomes BOMB. EMPTY, FOG and EXPLORED become EXPLORED. If the cell
    holds anything else, or is off the board, change nothing and return False.
    """
    if not is_valid_location(defender_board, row, col):
        return False
    target = defender_board.cells[row - 1][col - 1]
    if target == SHIP:
        defender_board.cells[row - 1][col - 1] = BOMB
        return True
    if target in (EMPTY, FOG, EXPLORED):
        defender_board.cells[row - 1][col - 1] = EXPLORED
        return True
    return False


def has_ships(board: Board) -> bool:
    """Return True if at least one cell of the board holds a SHIP."""
    return any(SHIP in row for row in board.cells)


def game_status(player_board: Board, ai_board: Board) -> int:
    """Part IV. Say who has lost, without changing either board.

    Return PLAYER_LOST if player_board has no SHIP left, COMPUTER_LOST if
    ai_board has none, and 0 while both have at least one.
    """
    if not has_ships(player_board):
        return PLAYER_LOST
    if not has_ships(ai_board):
        return COMPUTER_LOST
    return 0


def move_ship(
    board: Board, current_location: tuple[int, int], new_location: tuple[int, int]
) -> bool:
    """Part V. Move a SHIP to an EMPTY or EXPLORED cell and return True.

    Each location is a (row, col) tuple. The old cell becomes EMPTY, and
    board.move_ability becomes False. If a location is off the board, or its
    cell is of the wrong kind, change nothing and return False.
    """
    old_row, old_col = current_location
    new_row, new_col = new_location
    if not board.move_ability:
        return False
    if not is_valid_location(board, old_row, old_col):
        return False
    if not is_valid_location(board, new_row, new_col):
        return False
    if board.cells[old_row - 1][old_col - 1] != SHIP:
        return False
    if board.cells[new_row - 1][new_col - 1] not in (EMPTY, EXPLORED):
        return False
    board.cells[old_row - 1][old_col - 1] = EMPTY
    board.cells[new_row - 1][new_col - 1] = SHIP
    board.move_ability = False
    return True


def air_strike(attacker_board: Board, defender_board: Board, col: int) -> bool:
    """Part VI. Strike a whole column of defender_board and return True.

    In that column each SHIP becomes BOMB and each EMPTY becomes EXPLORED;
    other cells stay as they are. attacker_board.air_strike_ability becomes
    False. If defender_board has no such column, change nothing and return False.
    """
    if not attacker_board.air_strike_ability:
        return False
    if not 1 <= col <= defender_board.num_cols:
        return False
    for row in defender_board.cells:
        if row[col - 1] == SHIP:
            row[col - 1] = BOMB
        elif row[col - 1] == EMPTY:
            row[col - 1] = EXPLORED
    attacker_board.air_strike_ability = False
    return True


# The code below prints the handout's 18 test cases when you run this file.
if __name__ == "__main__":
    import io
    import sys

    # The board symbols need UTF-8, which is not every computer's default.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")

    Positions = list[tuple[int, int]]

    def example_board(rows: int, cols: int, ships: Positions, bombs: Positions) -> Board:
        example = Board(rows, cols)
        for ship_row, ship_col in ships:
            example.cells[ship_row - 1][ship_col - 1] = SHIP
        for bomb_row, bomb_col in bombs:
            example.cells[bomb_row - 1][bomb_col - 1] = BOMB
        return example

    def describe(example: Board, row: int, col: int) -> str:
        return f"with board = {example.num_rows}X{example.num_cols}, row = {row}, col = {col}"

    print("PART 1: ")
    for board, row, col in [(Board(4, 6), 2, 3), (Board(6, 7), -3, 3), (Board(5, 5), 6, 6)]:
        answer = is_valid_location(board, row, col)
        print("Testing is_valid_location()", describe(board, row, col), answer)

    print("\nPART 2: ")
    for board, row, col in [
        (example_board(4, 6, [(3, 3), (4, 4)], []), 3, 2),
        (example_board(6, 7, [(4, 4), (5, 5)], []), 7, 6),
        (example_board(5, 5, [(3, 3), (4, 4), (5, 5)], []), 3, 3),
    ]:
        print("Testing place_ship()", describe(board, row, col), place_ship(board, row, col))
        print(board)

    print("\nPART 3: ")
    for board, row, col in [
        (example_board(4, 6, [(1, 1), (3, 3), (4, 4)], []), 3, 2),
        (example_board(6, 7, [(3, 3), (4, 4), (5, 5)], []), 7, 6),
        (example_board(5, 5, [(3, 3), (4, 4), (5, 5)], []), 3, 3),
    ]:
        print("Testing attack()", describe(board, row, col), attack(board, row, col))
        print(f"Board:\n{board}")

    print("\nPART 4: ")
    for player, computer in [
        (
            example_board(4, 6, [], [(1, 1), (3, 3), (4, 4)]),
            example_board(4, 6, [(1, 1), (3, 3)], [(4, 4)]),
        ),
        (
            example_board(6, 7, [(4, 4)], [(1, 1), (3, 3)]),
            example_board(4, 6, [], [(1, 1), (3, 3), (4, 4)]),
        ),
        (
            example_board(5, 5, [(4, 4)], [(1, 1), (3, 3)]),
            example_board(4, 6, [(3, 3)], [(1, 1), (4, 4)]),
        ),
    ]:
        print("Testing game_status() with")
        print(f"Player Board:\n{player}\n AI Board:\n{computer}")
        print(f"Your Solution: {game_status(player, computer)}\n")

    print("PART 5: ")
    for board, current, new, gap in [
        (example_board(4, 6, [(1, 1), (3, 3)], [(4, 4)]), (3, 3), (4, 6), "\n"),
        (example_board(6, 7, [(1, 1), (3, 3), (4, 4)], []), (3, 3), (7, 6), ""),
        (example_board(5, 5, [(1, 1), (3, 3), (4, 4)], []), (2, 2), (5, 5), ""),
    ]:
        print("Testing move_ship() with")
        print(f"Player Board:\n{board}", end=gap)
        print(f"Current Location = {current}\nNew Location = {new}")
        print("Your Solution:", move_ship(board, current, new))
        print(f"Board:\n{board}")
        print(f"move_ability: {board.move_ability}\n")

    print("PART 6: ", end="")
    for board, col in [
        (example_board(4, 6, [(1, 1), (3, 3)], [(4, 4)]), 3),
        (example_board(6, 7, [(1, 1), (3, 3)], [(4, 4)]), 6),
        (example_board(6, 7, [(1, 1), (3, 3)], [(4, 4)]), 8),
    ]:
        attacker = Board(4, 6)
        print("\nTesting air_strike() with")
        print(f"Defender Board:\n{board}")
        print(f"Col = {col} ")
        print("Your Solution:", air_strike(attacker, board, col))
        print(f"Defender Board:\n{board}")
        print("Attacker air_strike_ability:", attacker.air_strike_ability)
