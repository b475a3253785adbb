import random
import secrets
import time

generator = random.Random()


def roll():
    random.seed(time.time())
    return random.randint(1, 6)


def two_dice():
    return generator.randint(1, 6) + generator.randint(1, 6)


def shuffled_suit():
    cards, hand = list("23456789TJQKA"), []
    while cards:
        hand.append(cards.pop(secrets.randbelow(len(cards))))
    return hand


def password(length):
    return "".join(secrets.choice("abcdefghijklmnopqrstuvwxyz") for _ in range(length))
