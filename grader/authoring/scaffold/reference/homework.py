# Reference Solution
# reference


def median(numbers: list[int]) -> float:
    """Return the middle number by size, or the mean of the two middle ones.

    The list is never empty. Do not change it.
    """
    ordered = sorted(numbers)
    middle = len(ordered) // 2
    if len(ordered) % 2 == 1:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2


def extremes(numbers: list[int]) -> tuple[int, int]:
    """Return the tuple (smallest, largest). The list is never empty. Do not change it."""
    return min(numbers), max(numbers)


def remove_repeats(items: list[int]) -> int:
    """Remove from the list each item that it already holds earlier. Return how many went."""
    kept = []
    for item in items:
        if item not in kept:
            kept.append(item)
    removed = len(items) - len(kept)
    items[:] = kept
    return removed


if __name__ == "__main__":
    print("PART 1:", median([3, 1, 2]), median([4, 1, 3, 2]))
    print("PART 2:", extremes([5, -2, 9]))
    example = [7, 7, 2, 7]
    print("PART 3:", remove_repeats(example), example)
