# Cory Copycat
# iinvented
# 100000000
# CSE 101
# Course Project

from battleship import *

def get_cell(board, y, x):
    if is_valid_location(board, y, x):
        return board.cells[y - 1][x - 1]
    return None

def set_cell(board, y, x, value):
    board.cells[y - 1][x - 1] = value

def count_ships(board):
    total = 0
    for y in board.cells:
        total += y.count(SHIP)
    return total

def is_valid_location(board, y, x):
    return y >= 1 and y <= board.num_rows and x >= 1 and x <= board.num_cols

def place_ship(board, y, x):
    if get_cell(board, y, x) == EMPTY:
        set_cell(board, y, x, SHIP)
        return True
    return False

def attack(defender_board, y, x):
    cell = get_cell(defender_board, y, x)
    if cell == SHIP:
        set_cell(defender_board, y, x, BOMB)
    elif cell == EMPTY or cell == FOG or cell == EXPLORED:
        set_cell(defender_board, y, x, EXPLORED)
    else:
        return False
    return True

def game_status(player_board, ai_board):
    if count_ships(player_board) < 1:
        return PLAYER_LOST
    if count_ships(ai_board) < 1:
        return COMPUTER_LOST
    return 0

def move_ship(board, current_location, new_location):
    start = get_cell(board, current_location[0], current_location[1])
    end = get_cell(board, new_location[0], new_location[1])
    if start == SHIP and (end == EMPTY or end == EXPLORED):
        set_cell(board, current_location[0], current_location[1], EMPTY)
        set_cell(board, new_location[0], new_location[1], SHIP)
        board.move_ability = False
        return True
    return False

def air_strike(attacker_board, defender_board, x):
    if get_cell(defender_board, 1, x) is None:
        return False
    for y in range(1, defender_board.num_rows + 1):
        if get_cell(defender_board, y, x) != FOG:
            attack(defender_board, y, x)
    attacker_board.air_strike_ability = False
    return True
