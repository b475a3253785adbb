# Your first and last name
# Your NetID
# Your ID number
# CSE 101
# Course Project

from battleship import *


def is_valid_location(board, row, col):
    """Part I. Return True if (row, col) is on the board, and False if it is not.

    Rows run from 1 to board.num_rows, and columns from 1 to board.num_cols.
    """
    # Write your code here, in place of the next line.
    return None


def place_ship(board, row, col):
    """Part II. Put a SHIP on the EMPTY cell at (row, col) and return True.

    If the position is off the board or already holds a SHIP, change nothing
    and return False.
    """
    # Write your code here, in place of the next line.
    return None


def attack(defender_board, row, col):
    """Part III. Fire at (row, col) and return True.

    A SHIP becomes BOMB. EMPTY, FOG and EXPLORED become EXPLORED. If the cell
    holds anything else, or is off the board, change nothing and return False.
    """
    # Write your code here, in place of the next line.
    return None


def game_status(player_board, ai_board):
    """Part IV. Say who has lost, without changing either board.

    Return PLAYER_LOST if player_board has no SHIP left, COMPUTER_LOST if
    ai_board has none, and 0 while both have at least one.
    """
    # Write your code here, in place of the next line.
    return None


def move_ship(board, current_location, new_location):
    """Part V. Move a SHIP to an EMPTY or EXPLORED cell and return True.

    Each location is a (row, col) tuple. The old cell becomes EMPTY, and
    board.move_ability becomes False. If a location is off the board, or its
    cell is of the wrong kind, change nothing and return False.
    """
    # Write your code here, in place of the next line.
    return None


def air_strike(attacker_board, defender_board, col):
    """Part VI. Strike a whole column of defender_board and return True.

    In that column each SHIP becomes BOMB and each EMPTY becomes EXPLORED;
    other cells stay as they are. attacker_board.air_strike_ability becomes
    False. If defender_board has no such column, change nothing and return False.
    """
    # Write your code here, in place of the next line.
    return None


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
