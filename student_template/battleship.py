"""The symbols, boards and game that the course project works with. Do not change this file."""

EMPTY = "\u25a1"  # open water
FOG = "\u25a0"  # a cell that the player cannot see yet
EXPLORED = "\u2612"  # water that has been fired at
BOMB = "\u25ce"  # a sunk ship
SHIP = "\u26f5"  # a ship afloat

PLAYER_LOST = 100
COMPUTER_LOST = 200


class Board:
    """One player's sea. Position (row, col) counts from 1 and is cells[row - 1][col - 1]."""

    def __init__(self, num_rows: int, num_cols: int) -> None:
        self.num_rows = num_rows
        self.num_cols = num_cols
        self.cells = [[EMPTY] * num_cols for _ in range(num_rows)]
        self.air_strike_ability = True
        self.move_ability = True

    @property
    def air_strike(self) -> bool:
        """Another name for air_strike_ability. Setting either one sets both."""
        return self.air_strike_ability

    @air_strike.setter
    def air_strike(self, available: bool) -> None:
        self.air_strike_ability = available

    def __repr__(self) -> str:
        text = ""
        for row in self.cells:
            for cell in row:
                text += cell + " "
            text += "\n"
        return text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Board) and self.cells == other.cells


class Game:
    """Both boards. Printing a game hides what the player has not found yet."""

    def __init__(self, ai_board: Board, player_board: Board) -> None:
        self.ai_board = ai_board
        self.player_board = player_board

    def __repr__(self) -> str:
        hidden = str(self.ai_board).replace(SHIP, FOG).replace(EMPTY, FOG)
        return f"Computer's board:\n{hidden}\nYour board:\n{self.player_board}"
