"""Recursion."""


def digit_sum(number: int) -> int:
    """Return the sum of the digits. Use recursion, and do not use str.

    >>> digit_sum(472)
    13
    """
    assert number >= 0
    return number if number < 10 else number % 10 + digit_sum(number // 10)
