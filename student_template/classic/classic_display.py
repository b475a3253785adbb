"""Draws the two boards of Classic Battleship, and names their cells."""

import os
import re
import string
import sys

import classic_project as project
from classic_support import (
    HIT_SYMBOL,
    MISS_SYMBOL,
    SHIP_SYMBOL,
    SHIPS,
    SIZE,
    WATER_SYMBOL,
    Cell,
    Fleet,
    Shot,
)

ROW_LETTERS = string.ascii_uppercase[:SIZE]
PANEL_WIDTH = 2 + 3 * SIZE
GAP = " " * 8

RED, GREEN, GREY, BLUE = "1;31", "32", "90", "34"
COLOURS = {HIT_SYMBOL: RED, SHIP_SYMBOL: GREEN, MISS_SYMBOL: GREY, WATER_SYMBOL: BLUE}
MEANINGS = {HIT_SYMBOL: "hit", SHIP_SYMBOL: "ship", MISS_SYMBOL: "miss", WATER_SYMBOL: "water"}

if sys.platform == "win32":
    os.system("")  # Running any command makes a Windows console accept colour codes.


def cell_name(row: int, col: int) -> str:
    """Return a name such as B7, which is row 2, column 7."""
    return f"{ROW_LETTERS[row - 1]}{col}"


def parse_cell(text: str) -> Cell | None:
    """Return the cell that text names, or None if it names no cell."""
    match = re.fullmatch(rf"([{ROW_LETTERS}])\s*(10|[1-9])", text.strip().upper())
    if match is None:
        return None
    return ROW_LETTERS.index(match[1]) + 1, int(match[2])


def is_terminal() -> bool:
    """Return True if what is printed goes to a screen that understands control codes."""
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def paint(text: str, colour: str | None) -> str:
    """Return text in colour, unless colour is unwanted or cannot be shown."""
    if colour is None or os.environ.get("NO_COLOR") or not is_terminal():
        return text
    return f"\033[{colour}m{text}\033[0m"


def panel(title: str, fleet: Fleet, shots: list[Shot], reveal: bool) -> list[str]:
    """Return the lines of one side's board and list of ships, each PANEL_WIDTH wide."""
    columns = range(1, SIZE + 1)
    lines = [title.ljust(PANEL_WIDTH), "  " + "".join(f"{col:>3}" for col in columns)]
    for row, letter in enumerate(ROW_LETTERS, start=1):
        symbols = [project.cell_symbol(fleet, shots, (row, col), reveal) for col in columns]
        painted = [paint(f"{symbol!s:>3}", COLOURS.get(symbol)) for symbol in symbols]
        lines.append(f"{letter:>2}" + "".join(painted))
    lines.append(" " * PANEL_WIDTH)

    sunk = project.fleet_status(fleet, shots)[0] if fleet else []
    for name, size in SHIPS.items():
        if name in sunk:
            state, colour = "sunk", RED
        elif name in fleet:
            state, colour = "afloat", GREEN
        else:
            state, colour = "to place", GREY
        lines.append(f"    {name:<12}{size:>2}  " + paint(state.ljust(PANEL_WIDTH - 20), colour))
    return lines


def show(*panels: list[str]) -> None:
    """Print the panels side by side, on a clean screen if there is one."""
    print("\033[H\033[2J" if is_terminal() else "\n", end="")
    for lines in zip(*panels, strict=True):
        print(GAP.join(lines).rstrip())
    key = [f"{paint(symbol, COLOURS[symbol])} {meaning}" for symbol, meaning in MEANINGS.items()]
    print("\n    " + "   ".join(key))
