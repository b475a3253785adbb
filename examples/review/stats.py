"""Two figures of a list of marks. This solution has a bug, which its class finds."""


def passes(marks: list[int]) -> int:
    """Return how many of the marks are 50 or more."""
    return sum(1 for mark in marks if mark > 50)


def spread(marks: list[int]) -> int:
    """Return the highest mark less the lowest."""
    assert marks
    return max(marks) - min(marks)
