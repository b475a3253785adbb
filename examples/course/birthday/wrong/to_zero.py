import time
from datetime import date


def age(born: date) -> int:
    today = date.today()
    has_had_it = (today.month, today.day) >= (born.month, born.day)
    return today.year - born.year - (0 if has_had_it else 1)


def countdown(seconds: int) -> None:
    for left in range(seconds, -1, -1):
        print(left)
        time.sleep(1)
    print("Go!")
