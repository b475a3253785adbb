import time
from datetime import date


def age(born: date) -> int:
    today = date.today()
    has_had_it = (today.month, today.day) >= (born.month, born.day)
    return (today - born).days // 365


def countdown(seconds: int) -> None:
    for left in range(seconds, 0, -1):
        print(left)
        time.sleep(1)
    print("Go!")
