"""Dice, cards and passwords."""

import random
import string


def roll() -> int:
    """Return the roll of a die with six sides."""
    return random.randint(1, 6)


def two_dice() -> int:
    """Return the sum of two dice."""
    return roll() + roll()


def shuffled_suit() -> list[str]:
    """Return the thirteen cards 2 to 9, T, J, Q, K and A in a random order."""
    cards = list("23456789TJQKA")
    random.shuffle(cards)
    return cards


def password(length: int) -> str:
    """Return that many small letters, chosen at random. The length is positive."""
    return "".join(random.choice(string.ascii_lowercase) for _ in range(length))
