"""Printing a shape."""


def triangle(height: int) -> None:
    """Print a triangle of stars that leans to the right.

    >>> triangle(2)
     *
    **
    """
    assert 0 <= height <= 20
    for row in range(1, height + 1):
        print(" " * (height - row) + "*" * row)
