"""Searching and sorting lists."""


def search(x: int, seq: list[int]) -> int:
    """Return the first position at which x can be put into the sorted list seq.

    >>> search(4, [1, 3, 5])
    2
    """
    assert seq == sorted(seq)
    for position, item in enumerate(seq):
        if x <= item:
            return position
    return len(seq)


def remove_extras(items: list[int]) -> list[int]:
    """Return a list of the items without their later repeats, in order.

    >>> remove_extras([3, 1, 3, 2, 1])
    [3, 1, 2]
    """
    return list(dict.fromkeys(items))


def top_k(numbers: list[int], k: int) -> list[int]:
    """Return the k largest numbers, the largest first.

    >>> top_k([4, 9, 1, 9], 3)
    [9, 9, 4]
    """
    assert 0 <= k <= len(numbers)
    return sorted(numbers, reverse=True)[:k]


def oldest_first(people: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """Return the (name, age) pairs from the oldest to the youngest.

    >>> oldest_first([("Sam", 19), ("Pat", 23)])
    [('Pat', 23), ('Sam', 19)]
    """
    assert len({age for _, age in people}) == len(people)
    return sorted(people, key=lambda person: -person[1])


def double_all(numbers: list[int]) -> None:
    """Change the list, so that each number is twice as large."""
    for position in range(len(numbers)):
        numbers[position] *= 2
