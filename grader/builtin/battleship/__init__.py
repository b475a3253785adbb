"""The CSE 101 Battleship course project."""
