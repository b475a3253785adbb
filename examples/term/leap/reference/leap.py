"""Leap years."""


def is_leap(year: int) -> bool:
    """Return whether 4 divides the year. A century is a leap year only if 400 divides it."""
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


if __name__ == "__main__":
    print(is_leap(0))
    print(is_leap(400))
