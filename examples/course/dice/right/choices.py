from random import choice, choices, randrange, sample


def roll():
    return choice(range(1, 7))


def two_dice():
    return sum(randrange(6) + 1 for _ in range(2))


def shuffled_suit():
    return sample("AKQJT98765432", 13)


def password(length):
    return "".join(choices("abcdefghijklmnopqrstuvwxyz", k=length))
