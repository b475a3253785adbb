"""The measures of a rectangle."""


def area(width: int, height: int) -> int:
    """Return its area. width and height are positive."""
    return width * height


def perimeter(width: int, height: int) -> int:
    """Return the length of its four sides. width and height are positive."""
    return 2 * (width + height)
