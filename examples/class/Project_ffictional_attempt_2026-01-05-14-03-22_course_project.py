# Fay Fictional
# ffictional
# 100000000
# CSE 101
# Course Project

from battleship import *

def is_valid_location(board, row, col):
    if row > 0:
        if col > 0:
            if row <= board.num_rows:
                if col <= board.num_cols:
                    return True
    return False

def place_ship(board, row, col):
    if row > 0:
        if col > 0:
            if row <= board.num_rows:
                if col <= board.num_cols:
                    if board.cells[row - 1][col - 1] == EMPTY:
                        board.cells[row - 1][col - 1] = SHIP
                        return True
    return False

def attack(defender_board, row, col)
    if row > 0 and col > 0:
        if row <= defender_board.num_rows and col <= defender_board.num_cols:
            spot = defender_board.cells[row - 1][col - 1]
            if spot == SHIP:
                defender_board.cells[row - 1][col - 1] = BOMB
                return True
            else:
                if spot == EMPTY or spot == FOG or spot == EXPLORED:
                    defender_board.cells[row - 1][col - 1] = EXPLORED
                    return True
    return False

def game_status(player_board, ai_board):
    for a in player_board.cells:
        if SHIP in a:
            for b in ai_board.cells:
                if SHIP in b:
                    return 0
            return COMPUTER_LOST
    return PLAYER_LOST

def move_ship(board, current_location, new_location):
    (a, b) = current_location
    (c, d) = new_location
    if a > 0 and b > 0 and c > 0 and d > 0:
        if a <= board.num_rows and c <= board.num_rows:
            if b <= board.num_cols and d <= board.num_cols:
                if board.cells[a - 1][b - 1] == SHIP:
                    if board.cells[c - 1][d - 1] == EXPLORED or board.cells[c - 1][d - 1] == EMPTY:
                        board.cells[c - 1][d - 1] = SHIP
                        board.cells[a - 1][b - 1] = EMPTY
                        board.move_ability = False
                        return True
    return False

def air_strike(attacker_board, defender_board, col):
    if col > 0:
        if col <= defender_board.num_cols:
            for line in defender_board.cells:
                if line[col - 1] == SHIP:
                    line[col - 1] = BOMB
                if line[col - 1] == EMPTY:
                    line[col - 1] = EXPLORED
            attacker_board.air_strike = False
            return True
    return False
