# Ira Invented
# iinvented
# 100000000
# CSE 101
# Course Project

from battleship import *

def get_cell(board, row, col):
    if is_valid_location(board, row, col):
        return board.cells[row - 1][col - 1]
    return None

def set_cell(board, row, col, value):
    board.cells[row - 1][col - 1] = value

def count_ships(board):
    total = 0
    for row in board.cells:
        total += row.count(SHIP)
    return total

def is_valid_location(board, row, col):
    return row >= 1 and row <= board.num_rows and col >= 1 and col <= board.num_cols

def place_ship(board, row, col):
    if get_cell(board, row, col) == EMPTY:
        set_cell(board, row, col, SHIP)
        return True
    return False

def attack(defender_board, row, col):
    cell = get_cell(defender_board, row, col)
    if cell == SHIP:
        set_cell(defender_board, row, col, BOMB)
    elif cell == EMPTY or cell == FOG or cell == EXPLORED:
        set_cell(defender_board, row, col, EXPLORED)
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

def air_strike(attacker_board, defender_board, col):
    if get_cell(defender_board, 1, col) is None:
        return False
    for row in range(1, defender_board.num_rows + 1):
        if get_cell(defender_board, row, col) != FOG:
            attack(defender_board, row, col)
    attacker_board.air_strike_ability = False
    return True
