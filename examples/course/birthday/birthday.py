"""Ages and countdowns."""

import time
from datetime import date


def age(born: date) -> int:
    """Return today's age, in whole years, of someone who was born on that day."""
    today = date.today()
    has_had_it = (today.month, today.day) >= (born.month, born.day)
    return today.year - born.year - (0 if has_had_it else 1)


def countdown(seconds: int) -> None:
    """Print the seconds that are left, one each second, and then "Go!". seconds is positive."""
    for left in range(seconds, 0, -1):
        print(left)
        time.sleep(1)
    print("Go!")
