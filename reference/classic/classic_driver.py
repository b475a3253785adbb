"""Play Classic Battleship with the functions in classic_project.py.

Run `python classic_driver.py` to play, and add `--help` to see the options.
"""

import argparse
import os
import random
import sys

import classic_project as project
from classic_compare import compare, print_player_row
from classic_display import cell_name, panel, parse_cell, show
from classic_referee import (
    ProjectError,
    Shooter,
    all_shooters,
    computer_shot,
    is_over,
    new_fleet,
    ready_shooters,
    take_shot,
)
from classic_support import HIT, HORIZONTAL, MISS, SHIPS, VERTICAL, Fleet, Shot

DIRECTIONS = {"H": HORIZONTAL, "V": VERTICAL}
GAMES_TO_COMPARE = 200
GAMES_AFTER_PLAYING = 40


def ask(question: str) -> str:
    """Return the player's answer in small letters. Quitting counts as the end of input."""
    answer = input(question).strip().lower()
    if answer in ("q", "quit"):
        raise EOFError
    return answer


def choose(question: str, choices: list[str], default: str) -> str:
    """Ask until the player types one of the choices, the start of one, or nothing."""
    while True:
        answer = ask(f"{question} ({', '.join(choices)}) [{default}]: ") or default
        for choice in choices:
            if choice.startswith(answer):
                return choice
        print(f"Please type one of: {', '.join(choices)}.")


def ask_for_ship(fleet: Fleet, name: str) -> None:
    """Ask where a ship goes until it fits, and add it to the fleet."""
    while True:
        answer = ask(f"Place your {name} ({SHIPS[name]} cells), like B7 H or B7 V: ")
        start, direction = parse_cell(answer[:-1]), DIRECTIONS.get(answer[-1:].upper())
        if start is None or direction is None:
            print("Type its first cell, A1 to J10, then H to go right or V to go down.")
            continue
        cells = project.ship_cells(start, SHIPS[name], direction)
        if cells is None:
            print("That runs off the board.")
        elif any(set(cells) & set(other) for other in fleet.values()):
            print("That overlaps another ship.")
        else:
            fleet[name] = cells
            return


def player_fleet(rng: random.Random) -> Fleet:
    """Return the player's fleet, placed by hand or at random."""
    if choose("Place your own ships?", ["yes", "no"], "no") == "no":
        return new_fleet(rng)
    fleet: Fleet = {}
    for name in SHIPS:
        show(panel("Your fleet", fleet, [], True))
        ask_for_ship(fleet, name)
    return fleet


def player_shot(fleet: Fleet, shots: list[Shot]) -> None:
    """Ask for a cell until the player names a new one, and fire at it."""
    while True:
        cell = parse_cell(ask(f"Shot {len(shots) + 1}, like B7 (q to quit): "))
        if cell is None:
            print("Type a row from A to J, then a column from 1 to 10.")
        elif take_shot(fleet, shots, cell) is None:
            print(f"You have already fired at {cell_name(*cell)}.")
        else:
            return


def describe(who: str, shot: Shot) -> str:
    """Return a sentence about a shot."""
    row, col, result = shot
    outcome = {MISS: "missed", HIT: "hit"}.get(result, f"sank the {result}")
    return f"{who} fired at {cell_name(row, col)} and {outcome}."


def play(opponent: str, shooter: Shooter, seed: int, reveal: bool) -> tuple[int, bool]:
    """Play one game. Return the number of shots that the player fired, and whether they won."""
    enemy = new_fleet(random.Random(f"enemy {seed}"))
    own = player_fleet(random.Random(f"player {seed}"))
    rng = random.Random(f"shots {seed}")
    fired: list[Shot] = []
    received: list[Shot] = []
    news = ["You fire first."]
    while True:
        won, lost = is_over(enemy, fired), is_over(own, received)
        show(
            panel(f"Enemy fleet ({opponent})", enemy, fired, reveal or lost),
            panel("Your fleet", own, received, True),
        )
        print("\n".join(news))
        if won or lost:
            winner = "You win" if won else "The enemy wins"
            print(f"{winner} in {len(fired)} shots. To play these fleets again: --seed {seed}")
            return len(fired), won
        player_shot(enemy, fired)
        news = [describe("You", fired[-1])]
        if not is_over(enemy, fired):
            computer_shot(shooter, own, received, rng)
            news.append(describe("The enemy", received[-1]))


def read_options() -> argparse.Namespace:
    """Return the options on the command line."""
    parser = argparse.ArgumentParser(description="Play Classic Battleship against the computer.")
    parser.add_argument("--opponent", choices=list(all_shooters()), help="the enemy's shooter")
    parser.add_argument("--seed", type=int, metavar="N", help="the same N gives the same game")
    parser.add_argument("--reveal", action="store_true", help="show the enemy's ships")
    parser.add_argument("--compare", action="store_true", help="compare the shooters; do not play")
    parser.add_argument(
        "--games",
        type=int,
        metavar="N",
        help=f"games for each shooter: {GAMES_TO_COMPARE} with --compare, "
        f"and {GAMES_AFTER_PLAYING} after a game of yours",
    )
    options = parser.parse_args()
    if options.games is not None and options.games < 2:
        parser.error("--games must be at least 2")
    return options


def run(options: argparse.Namespace) -> None:
    """Compare the shooters, or play a game and then set it beside theirs."""
    shooters = ready_shooters()
    seed = random.randrange(1_000_000) if options.seed is None else options.seed
    if options.compare:
        compare(shooters, options.games or GAMES_TO_COMPARE, seed)
        for name in all_shooters():
            if name not in shooters:
                print(f"{name}_shot is not written yet.")
        return

    names = list(shooters)
    opponent = options.opponent or choose("Choose your opponent", names, names[-1])
    if opponent not in shooters:
        raise ProjectError(f"{opponent}_shot is not written yet.")
    shots, won = play(opponent, shooters[opponent], seed, options.reveal)
    print()
    compare(shooters, options.games or GAMES_AFTER_PLAYING, seed)
    print_player_row(shots, won)


def main() -> None:
    """Run the program, and leave without a traceback when it is asked to stop."""
    try:
        run(read_options())
    except (KeyboardInterrupt, EOFError):
        print("\nGoodbye.")
    except BrokenPipeError:
        # Nothing reads the output any more, so throw away what is left of it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except ProjectError as error:
        sys.exit(f"{error}\nEdit classic_project.py, then run the game again.")


if __name__ == "__main__":
    main()
