"""Classic ten-by-ten Battleship."""
