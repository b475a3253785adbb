"""Scores in a file."""


def write_passes(source: str, target: str) -> int:
    """Write to the file target the name of each student with 50 or more, one a line.

    Each line of the file source is like "Sam,72". Return how many passed.

    >>> write_passes("scores.txt", "passes.txt")
    2
    """
    with open(source) as lines:
        rows = [line.strip().split(",") for line in lines]
    names = [name for name, score in rows if int(score) >= 50]
    with open(target, "w") as out:
        for name in names:
            print(name, file=out)
    return len(names)
