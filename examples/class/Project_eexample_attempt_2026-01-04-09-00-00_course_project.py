# Eva Example
# eexample
# 100000000
# CSE 101
# Course Project

from battleship import *

def is_valid_location(board, row, col):
    if row < 1:
        return False
    elif row > board.num_rows:
        return False
    elif col < 1:
        return False
    elif col > board.num_cols:
        return False
    else:
        return False

def place_ship(board, row, col):
    if row < 1 or row > board.num_rows:
        return False
    elif col < 1 or col > board.num_cols:
        return False
    elif board.cells[row-1][col-1] == SHIP:
        return False
    else:
        board.cells[row-1][col-1] = SHIP
        return True

def attack(defender_board, row, col):
    if row < 1 or row > defender_board.num_rows:
        return False
    elif col < 1 or col > defender_board.num_cols:
        return False
    elif defender_board.cells[row-1][col-1] == SHIP:
        defender_board.cells[row-1][col-1] = BOMB
        return True
    elif defender_board.cells[row-1][col-1] == EMPTY:
        defender_board.cells[row-1][col-1] = EXPLORED
        return True
    elif defender_board.cells[row-1][col-1] == FOG:
        defender_board.cells[row-1][col-1] = EXPLORED
        return True
    elif defender_board.cells[row-1][col-1] == EXPLORED:
        return True
    else:
        return False

def game_status(player_board, ai_board):
    count1 = 0
    count2 = 0
    for i in range(player_board.num_rows):
        for j in range(player_board.num_cols):
            if player_board.cells[i][j] == SHIP:
                count1 += 1
    for i in range(ai_board.num_rows):
        for j in range(ai_board.num_cols):
            if ai_board.cells[i][j] == SHIP:
                count2 += 1
    if count1 == 0:
        return PLAYER_LOST
    elif count2 == 0:
        return COMPUTER_LOST
    else:
        return 0

def move_ship(board, current_location, new_location):
    if current_location[0] < 1 or current_location[0] > board.num_rows:
        return False
    elif current_location[1] < 1 or current_location[1] > board.num_cols:
        return False
    elif new_location[0] < 1 or new_location[0] > board.num_rows:
        return False
    elif new_location[1] < 1 or new_location[1] > board.num_cols:
        return False
    elif board.cells[current_location[0]-1][current_location[1]-1] != SHIP:
        return False
    elif board.cells[new_location[0]-1][new_location[1]-1] == EMPTY or board.cells[new_location[0]-1][new_location[1]-1] == EXPLORED:
        board.cells[current_location[0]-1][current_location[1]-1] = EMPTY
        board.cells[new_location[0]-1][new_location[1]-1] = SHIP
        board.move_ability = False
        return True
    else:
        return False

def air_strike(attacker_board, defender_board, col):
    if col < 1 or col > defender_board.num_cols:
        return False
    else:
        for i in range(defender_board.num_rows):
            if defender_board.cells[i][col-1] == EMPTY:
                defender_board.cells[i][col-1] = EXPLORED
            elif defender_board.cells[i][col-1] == SHIP:
                defender_board.cells[i][col-1] = BOMB
        attacker_board.air_strike_ability = False
        return True
