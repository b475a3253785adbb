# Pat Placeholder
# pplaceholder
# 100000000
# CSE 101
# Course Project

from battleship import *

def is_valid_location(board, row, col):
    if row >= 1 and row <= board.num_rows and col >= 1 and col <= board.num_cols:
        return True
    return False

def place_ship(board, row, col):
    if row < 1 or row > board.num_rows:
        return False
    if col < 1 or col > board.num_cols:
        return False
    if board.cells[row - 1][col - 1] == SHIP:
        return False
    board.cells[row - 1][col - 1] = SHIP
    return True

def attack(defender_board, row, col):
    if row < 1 or row > defender_board.num_rows:
        return False
    if col < 1 or col > defender_board.num_cols:
        return False
    cell = defender_board.cells[row - 1][col - 1]
    if cell == SHIP:
        defender_board.cells[row - 1][col - 1] = BOMB
        return True
    if cell == EMPTY or cell == FOG or cell == EXPLORED:
        defender_board.cells[row - 1][col - 1] = EXPLORED
        return True
    return False

def game_status(player_board, ai_board):
    player_ships = 0
    for r in range(player_board.num_rows):
        for c in range(player_board.num_cols):
            if player_board.cells[r][c] == SHIP:
                player_ships += 1
    ai_ships = 0
    for r in range(ai_board.num_rows):
        for c in range(ai_board.num_cols):
            if ai_board.cells[r][c] == SHIP:
                ai_ships += 1
    if player_ships == 0:
        return PLAYER_LOST
    if ai_ships == 0:
        return COMPUTER_LOST
    return 0

def move_ship(board, current_location, new_location):
    r1, c1 = current_location
    r2, c2 = new_location
    if r1 < 1 or r1 > board.num_rows or c1 < 1 or c1 > board.num_cols:
        return False
    if r2 < 1 or r2 > board.num_rows or c2 < 1 or c2 > board.num_cols:
        return False
    start = board.cells[r1 - 1][c1 - 1]
    end = board.cells[r2 - 1][c2 - 1]
    if start == SHIP and (end == EMPTY or end == EXPLORED):
        board.cells[r1 - 1][c1 - 1] = EMPTY
        board.cells[r2 - 1][c2 - 1] = SHIP
        board.move_abilty = False
        return True
    return False

def air_strike(attacker_board, defender_board, col):
    if col < 1 or col > defender_board.num_cols:
        return False
    for i in range(defender_board.num_rows):
        if defender_board.cells[i][col - 1] == SHIP:
            defender_board.cells[i][col - 1] = BOMB
        elif defender_board.cells[i][col - 1] == EMPTY:
            defender_board.cells[i][col - 1] = EXPLORED
    attacker_board.air_strike_ability = False
    return True
