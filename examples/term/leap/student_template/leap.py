"""Leap years."""


def is_leap(year):
    """Return whether 4 divides the year. A century is a leap year only if 400 divides it."""
    # Write your code here, in place of the next line.
    return None


if __name__ == "__main__":
    print(is_leap(0))
    print(is_leap(400))
