"""The examples and rules. Run `grade freeze` after changing a `drawn=` function."""

import itertools
import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

from grader import Call, Case, Part, about


def small_lists(*lengths: int) -> Iterator[Case]:
    for length in lengths:
        for numbers in itertools.product((0, 1, -3, 8), repeat=length):
            yield (list(numbers),)


def long_list(draw: Any, st: Any) -> Case:
    return (draw(st.lists(st.integers(-50, 50), min_size=5, max_size=40)),)


median = Part("The Median", "median(numbers)")
median.example([3, 1, 2], returns=2, points=1)
median.example([4, 1, 3, 2], returns=2.5, points=2)


@median.rule(points=3, cases=partial(small_lists, 1, 3))
def one_middle(call: Call, numbers: list[int]) -> None:
    """A list of odd length gives its middle number by size, and stays as it was."""
    middle = statistics.median(numbers)
    call.returns(middle, float(middle))
    call.changes_nothing()


@median.rule(points=4, cases=partial(small_lists, 2, 4), drawn=long_list)
def any_length(call: Call, numbers: list[int]) -> None:
    """Any list works; one of even length gives the mean of its two middle numbers."""
    call.returns(about(float(statistics.median(numbers))))
    call.changes_nothing()


extremes = Part("Smallest and Largest", "extremes(numbers)")
extremes.example([5, -2, 9], returns=(-2, 9), points=3)


@extremes.rule(points=7, cases=partial(small_lists, 1, 2, 3), drawn=long_list)
def both_ends(call: Call, numbers: list[int]) -> None:
    """The result is the tuple (smallest, largest), and the list stays as it was."""
    call.returns((min(numbers), max(numbers)))
    call.changes_nothing()


repeats = Part("Remove Repeats", "remove_repeats(items)")
repeats.example([7, 7, 2, 7], returns=2, leaves={"items": [7, 2]}, points=3)


@repeats.rule(points=7, cases=partial(small_lists, 0, 1, 2, 3, 4), drawn=long_list)
def first_ones_stay(call: Call, items: list[int]) -> None:
    """The list keeps the first of each item, in order; the result is how many went."""
    kept = list(dict.fromkeys(items))
    call.returns(len(items) - len(kept))
    call.leaves(items=kept)
