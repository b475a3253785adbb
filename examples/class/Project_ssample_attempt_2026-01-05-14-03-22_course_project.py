# Sam Sample
# ssample
# 100000000
# CSE 101
# Course Project

from battleship import *


def is_valid_location(board, row, col):
    return 0 <= row <= board.num_rows and 0 <= col <= board.num_cols


def on_board(board, row, col):
    return 1 <= row <= board.num_rows and 1 <= col <= board.num_cols


def place_ship(board, row, col):
    if not on_board(board, row, col):
        return False
    here = board.cells[row - 1][col - 1]
    if here == SHIP:
        return False
    if here == EMPTY:
        board.cells[row - 1][col - 1] = SHIP
        return True


def attack(defender_board, row, col):
    if not on_board(defender_board, row, col):
        return False
    line = defender_board.cells[row - 1]
    if line[col - 1] == SHIP:
        line[col - 1] = BOMB
    elif line[col - 1] == EXPLORED or EMPTY or FOG:
        line[col - 1] = EXPLORED
    else:
        return False
    return True


def game_status(player_board, ai_board):
    if not any(SHIP in line for line in player_board.cells):
        return PLAYER_LOST
    if not any(SHIP in line for line in ai_board.cells):
        return COMPUTER_LOST
    return 0


def move_ship(board, current_location, new_location):
    old_row, old_col = current_location
    new_row, new_col = new_location
    if not on_board(board, old_row, old_col) or not on_board(board, new_row, new_col):
        return False
    if board.cells[old_row - 1][old_col - 1] != SHIP:
        return False
    if board.cells[new_row - 1][new_col - 1] not in (EMPTY, EXPLORED):
        return False
    board.cells[old_row - 1][old_col - 1] = EMPTY
    board.cells[new_row - 1][new_col - 1] = SHIP
    board.move_ability = False
    return True


def air_strike(attacker_board, defender_board, col):
    if not on_board(defender_board, 1, col):
        return False
    for line in defender_board.cells:
        if line[col - 1] == SHIP:
            line[col - 1] = BOMB
        elif line[col - 1] == EMPTY:
            line[col - 1] = EXPLORED
    attacker_board.air_strike_ability = False
    return True
