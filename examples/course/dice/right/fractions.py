from random import *


def roll():
    return int(random() * 6) + 1


def two_dice():
    both = int(uniform(0, 36))
    return both // 6 + both % 6 + 2


def shuffled_suit():
    return sorted("23456789TJQKA", key=lambda card: random())


def password(length):
    word = ""
    while len(word) < length:
        word += chr(randint(97, 122))
    return word
