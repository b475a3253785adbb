"""Counting words."""


def word_counts(text: str) -> dict[str, int]:
    """Return how often each word occurs. Spaces separate words, and case does not count.

    >>> word_counts("The cat the")
    {'the': 2, 'cat': 1}
    """
    counts: dict[str, int] = {}
    for word in text.lower().split():
        counts[word] = counts.get(word, 0) + 1
    return counts
