"""Play Battleship against the computer, using the six functions in course_project.py.

Run this file to play. Add --seed and a number to get the same computer moves every time.
"""

import argparse
import io
import random
import sys

import course_project
from battleship import BOMB, COMPUTER_LOST, PLAYER_LOST, SHIP, Board, Game

NUM_ROWS = 4
NUM_COLS = 6
NUM_SHIPS = 3

Position = tuple[int, int]


def is_written(name: str, *arguments: object) -> bool:
    """Return True if course_project.py has this function and it gives an answer."""
    function = getattr(course_project, name, None)
    return function is not None and function(*arguments) is not None


def trial_board() -> Board:
    """Return a board with one ship, for trying a function out."""
    board = Board(NUM_ROWS, NUM_COLS)
    board.cells[1][1] = SHIP
    return board


def part_one_name() -> str:
    """Return the name that course_project.py uses for Part I. The course accepts two."""
    if is_written("is_valid_position", trial_board(), 2, 2):
        return "is_valid_position"
    return "is_valid_location"


def unwritten_functions() -> list[str]:
    """Return the names of the functions that are missing or still return None."""
    trials: dict[str, list[object]] = {
        part_one_name(): [trial_board(), 2, 2],
        "place_ship": [trial_board(), 3, 3],
        "attack": [trial_board(), 2, 2],
        "game_status": [trial_board(), trial_board()],
        "move_ship": [trial_board(), (2, 2), (3, 3)],
        "air_strike": [trial_board(), trial_board(), 2],
    }
    return [name for name, arguments in trials.items() if not is_written(name, *arguments)]


def ask_numbers(question: str, count: int, advice: str) -> list[int]:
    """Ask until the player types that many whole numbers."""
    while True:
        words = input(question).strip("() ").replace(",", " ").split()
        try:
            numbers = [int(word) for word in words]
        except ValueError:
            numbers = []
        if len(numbers) == count:
            return numbers
        print(advice)


def ask_position(question: str, board: Board) -> Position:
    """Ask until the player types a position on the board."""
    is_on_board = getattr(course_project, part_one_name())
    while True:
        row, col = ask_numbers(
            f"{question} (row column): ", 2, "Please type two numbers, such as 2 5."
        )
        if is_on_board(board, row, col):
            return row, col
        print(f"Rows run from 1 to {board.num_rows}, and columns from 1 to {board.num_cols}.")


def ask_action(actions: dict[str, str]) -> str:
    """Ask until the player types the letter of one of the actions, and return that letter."""
    menu = ", ".join(f"{letter} = {action}" for letter, action in actions.items())
    while True:
        answer = input(f"Your turn ({menu}): ").strip().lower()
        for letter, action in actions.items():
            if answer in (letter, action):
                return letter
        print(f"Please type one of these letters: {', '.join(actions)}.")


def all_positions() -> list[Position]:
    """Return every position on a board."""
    positions = []
    for row in range(1, NUM_ROWS + 1):
        for col in range(1, NUM_COLS + 1):
            positions.append((row, col))
    return positions


def count_sunk(board: Board) -> int:
    """Return how many sunk ships the board shows."""
    return str(board).count(BOMB)


def set_up_game() -> Game:
    """Hide the computer's ships, and let the player place theirs."""
    game = Game(ai_board=Board(NUM_ROWS, NUM_COLS), player_board=Board(NUM_ROWS, NUM_COLS))
    for row, col in random.sample(all_positions(), NUM_SHIPS):
        course_project.place_ship(game.ai_board, row, col)

    print(f"Welcome to Battleship! Each board has {NUM_ROWS} rows and {NUM_COLS} columns.")
    print("The top-left cell is 1 1. Press Ctrl-C to leave at any time.\n")
    placed = 0
    while placed < NUM_SHIPS:
        row, col = ask_position(f"Place ship {placed + 1} of {NUM_SHIPS}", game.player_board)
        if course_project.place_ship(game.player_board, row, col):
            placed += 1
        else:
            print("That cell is taken.")
    return game


def player_attack(game: Game) -> bool:
    """Let the player fire at one cell. Return True if that used up the turn."""
    row, col = ask_position("Fire at", game.ai_board)
    sunk_before = count_sunk(game.ai_board)
    if not course_project.attack(game.ai_board, row, col):
        print("You cannot fire at a ship that is already sunk.")
        return False
    if count_sunk(game.ai_board) > sunk_before:
        print("You sank a ship!")
    else:
        print("You missed.")
    return True


def player_air_strike(game: Game) -> bool:
    """Let the player strike a column. Return True if that used up the turn."""
    [col] = ask_numbers("Strike which column? ", 1, "Please type one number, such as 3.")
    sunk_before = count_sunk(game.ai_board)
    if not course_project.air_strike(game.player_board, game.ai_board, col):
        print(f"Columns run from 1 to {NUM_COLS}.")
        return False
    print(f"Ships sunk by your air strike: {count_sunk(game.ai_board) - sunk_before}.")
    return True


def player_move(game: Game, targets: list[Position]) -> bool:
    """Let the player move a ship. Return True if that used up the turn."""
    old_position = ask_position("Move the ship at", game.player_board)
    new_position = ask_position("Move it to", game.player_board)
    if not course_project.move_ship(game.player_board, old_position, new_position):
        print("You can only move a ship that is afloat, and only onto water.")
        return False
    # Otherwise a ship could hide for ever in a cell that the computer has already tried.
    if new_position not in targets:
        targets.append(new_position)
    print("Your ship has moved.")
    return True


def player_turn(game: Game, actions: dict[str, str], targets: list[Position]) -> None:
    """Let the player do one thing. A special ability leaves the actions once it is used."""
    while True:
        letter = ask_action(actions)
        if letter == "a" and player_attack(game):
            return
        if letter == "s" and player_air_strike(game):
            del actions["s"]
            return
        if letter == "m" and player_move(game, targets):
            del actions["m"]
            return


def computer_turn(game: Game, targets: list[Position]) -> None:
    """Fire at one of the targets, chosen at random, and cross it off."""
    row, col = random.choice(targets)
    targets.remove((row, col))
    sunk_before = count_sunk(game.player_board)
    course_project.attack(game.player_board, row, col)
    if count_sunk(game.player_board) > sunk_before:
        print(f"The computer fires at {row} {col} and sinks your ship!")
    else:
        print(f"The computer fires at {row} {col} and misses.")


def play() -> None:
    """Play one whole game."""
    game = set_up_game()
    actions = {"a": "attack", "s": "air strike", "m": "move"}
    targets = all_positions()
    status = 0
    while status == 0 and len(targets) > 0:
        print(f"\n{game}")
        player_turn(game, actions, targets)
        status = course_project.game_status(game.player_board, game.ai_board)
        if status == 0:
            computer_turn(game, targets)
            status = course_project.game_status(game.player_board, game.ai_board)

    print(f"\n{game}")
    if status == COMPUTER_LOST:
        print("You win!")
    elif status == PLAYER_LOST:
        print("The computer wins.")
    elif status == 0:
        print("The computer has fired at every cell, yet nobody has lost.")
        print("Check attack() and game_status() in course_project.py.")
    else:
        print(f"game_status() returned {status!r}, not 0, PLAYER_LOST or COMPUTER_LOST.")


def main() -> None:
    """Check that the six functions are written, then play."""
    parser = argparse.ArgumentParser(description="Play Battleship against the computer.")
    parser.add_argument("--seed", type=int, metavar="N", help="the same N gives the same game")
    options = parser.parse_args()

    unwritten = unwritten_functions()
    if unwritten:
        print("The game needs all six functions in course_project.py.")
        for name in unwritten:
            print(f"{name}() is not written yet: it is missing or returns None.")
        sys.exit(1)

    random.seed(options.seed)
    try:
        play()
    except (KeyboardInterrupt, EOFError):
        print("\nGoodbye!")


if __name__ == "__main__":
    # The board symbols need UTF-8, which is not every computer's default.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    main()
