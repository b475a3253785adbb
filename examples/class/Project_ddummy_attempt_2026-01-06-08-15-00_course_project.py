# Dee Dummy
# ddummy
# 100000000
# CSE 101
# Course Project

from battleship import *

def is_valid_position(board, row, col):
    r = 1
    while r <= board.num_rows:
        c = 1
        while r == row and c <= board.num_cols:
            if c == col:
                return True
            c = c + 1
        r = r + 1
    return False

def place_ship(board, row, col):
    while is_valid_position(board, row, col):
        if board.cells[row-1][col-1] == SHIP:
            break
        board.cells[row-1][col-1] = SHIP
        return True
    return False

def attack(defender_board, row, col):
    before = [SHIP, EMPTY, FOG, EXPLORED]
    after = [BOMB, EXPLORED, EXPLORED, EXPLORED]
    i = 0
    while i < 4 and is_valid_position(defender_board, row, col):
        if defender_board.cells[row-1][col-1] == before[i]:
            defender_board.cells[row-1][col-1] = after[i]
            return True
        i = i + 1
    return False

def game_status(player_board, ai_board):
    i = 0
    while i < player_board.num_rows and SHIP not in player_board.cells[i]:
        i = i + 1
    if i == player_board.num_rows:
        return PLAYER_LOST
    j = 0
    while j < ai_board.num_rows and SHIP not in ai_board.cells[j]:
        j = j + 1
    if j == ai_board.num_rows:
        return COMPUTER_LOST
    return 0

def move_ship(board, current_location, new_location):
    places = [current_location, new_location]
    found = []
    while len(places) > 0:
        place = places.pop(0)
        if not is_valid_position(board, place[0], place[1]):
            return False
        found.append(board.cells[place[0]-1][place[1]-1])
    if found == [SHIP, EMPTY] or found == [SHIP, EXPLORED]:
        board.cells[current_location[0]-1][current_location[1]-1] = EMPTY
        board.cells[new_location[0]-1][new_location[1]-1] = SHIP
        board.move_ability = False
        return True
    return False

def air_strike(attacker_board, defender_board, col):
    if col > defender_board.num_cols or col <= 0:
        return False
    n = defender_board.num_rows
    while n > 0:
        n -= 1
        if defender_board.cells[n][col-1] == SHIP:
            defender_board.cells[n][col-1] = BOMB
        elif defender_board.cells[n][col-1] == EMPTY:
            defender_board.cells[n][col-1] = EXPLORED
    attacker_board.air_strike = False
    return True
