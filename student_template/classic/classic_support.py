"""The names that Classic Battleship is built from. Do not change this file."""

# Rows and columns both run from 1 to SIZE. Row 1 is at the top, column 1 on the left.
SIZE = 10

# Each ship's name, and the number of cells that it covers.
SHIPS = {"Carrier": 5, "Battleship": 4, "Destroyer": 3, "Submarine": 3, "Patrol Boat": 2}

# The directions in which a ship can lie.
HORIZONTAL = "horizontal"
VERTICAL = "vertical"

# The results of a shot. A shot that sinks a ship has that ship's name as its result.
MISS = "miss"
HIT = "hit"

# The symbols that a board is drawn with.
HIT_SYMBOL = "*"
SHIP_SYMBOL = "O"
MISS_SYMBOL = "X"
WATER_SYMBOL = "~"

# Names for type annotations.
Cell = tuple[int, int]  # (row, col)
Shot = tuple[int, int, str]  # (row, col, result)
Fleet = dict[str, list[Cell]]  # a ship's name -> its cells
