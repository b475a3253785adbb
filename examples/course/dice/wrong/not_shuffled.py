import random
import string


def roll() -> int:
    return random.randint(1, 6)


def two_dice() -> int:
    return roll() + roll()


def shuffled_suit() -> list[str]:
    cards = list("23456789TJQKA")
    random.shuffle(cards[:])
    return cards


def password(length: int) -> str:
    return "".join(random.choice(string.ascii_lowercase) for _ in range(length))
