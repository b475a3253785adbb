"""Letters for marks."""


def letter(mark: int) -> str:
    """Return "A" from 90, "B" from 75, "C" from 60, and else "F".

    A mark that is negative or above 100 raises ValueError.

    >>> letter(82)
    'B'
    """
    if not 0 <= mark <= 100:
        raise ValueError("a mark is between 0 and 100")
    for least, name in ((90, "A"), (75, "B"), (60, "C")):
        if mark >= least:
            return name
    return "F"
