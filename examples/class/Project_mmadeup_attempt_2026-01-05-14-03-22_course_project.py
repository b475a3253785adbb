# Max Madeup
# mmadeup
# 100000000
# CSE 101
# Course Project

from battleship import *

def is_valid_location(board, row, col):
    valid = True
    if row <= 0 or row >= board.num_rows + 1:
        valid = False
    if col <= 0 or col >= board.num_cols + 1:
        valid = False
    return valid

def place_ship(board, row, col):
    placed = False
    if is_valid_location(board, row, col) == True:
        if board.cells[row-1][col-1] != SHIP:
            board.cells[row-1][col-1] = SHIP
            placed = True
    return placed

def attack(defender_board, row, col):
    result = False
    if is_valid_location(defender_board, row, col) == True:
        if defender_board.cells[row-1][col-1] in [EMPTY, FOG, EXPLORED]:
            defender_board.cells[row-1][col-1] = EXPLORED
            result = True
        if defender_board.cells[row-1][col-1] == SHIP:
            defender_board.cells[row-1][col-1] = BOMB
            result = True
    return result

def game_status(player_board, ai_board):
    playerAlive = False
    aiAlive = False
    for row in player_board.cells:
        for cell in row:
            if cell == SHIP:
                playerAlive = True
    for row in ai_board.cells:
        for cell in row:
            if cell == SHIP:
                aiAlive = True
    status = 0
    if playerAlive == False:
        status = PLAYER_LOST
    if aiAlive == False:
        status = COMPUTER_LOST
    return status

def move_ship(board, current_location, new_location):
    ok = True
    if is_valid_location(board, current_location[0], current_location[1]) == False:
        ok = False
    if is_valid_location(board, new_location[0], new_location[1]) == False:
        ok = False
    if ok and board.cells[current_location[0]-1][current_location[1]-1] != SHIP:
        ok = False
    if ok and board.cells[new_location[0]-1][new_location[1]-1] not in [EMPTY, EXPLORED]:
        ok = False
    if ok:
        board.move_ability = False
        board.cells[current_location[0]-1][current_location[1]-1] = EMPTY
        board.cells[new_location[0]-1][new_location[1]-1] = SHIP
    return ok

def airstrike(attacker_board, defender_board, col):
    done = False
    if is_valid_location(defender_board, 1, col) == True:
        for x in range(0, len(defender_board.cells)):
            if defender_board.cells[x][col-1] == SHIP:
                defender_board.cells[x][col-1] = BOMB
            if defender_board.cells[x][col-1] == EMPTY:
                defender_board.cells[x][col-1] = EXPLORED
        done = True
        attacker_board.air_strike_ability = False
    return done
