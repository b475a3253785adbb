"""Draw from Hypothesis the choices that all shapes make."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from hypothesis import strategies as st

_Item = TypeVar("_Item")
_TRIES = 4


class Drawer(NamedTuple):
    """With a `size`, all collections of a case that may change theirs get that one."""

    draw: Callable[[st.SearchStrategy[Any]], Any]
    size: int = 0

    def below(self, count: int) -> int:
        return int(self.draw(_indices(count))) if count > 1 else 0

    def one_in(self, count: int) -> bool:
        return self.below(count) == count - 1

    def pick(self, options: Sequence[_Item]) -> _Item:
        return options[self.below(len(options))]

    def some(self, places: Sequence[_Item]) -> list[_Item]:
        """Return the places that get a new value: one, a few, or all."""
        count = self.pick((1, 1, 2, 3, len(places))) if places[1:] else len(places)
        if count >= len(places):
            return list(places)
        return list(dict.fromkeys(self.pick(places) for _ in range(count)))


def fitting(make: Callable[[], _Item], fits: Callable[[_Item], bool], otherwise: _Item) -> _Item:
    """Try a few times. Unlike a filter, this does not give up the whole case."""
    return next(filter(fits, (make() for _ in range(_TRIES))), otherwise)


@functools.cache
def _indices(count: int) -> st.SearchStrategy[int]:
    return st.sampled_from(range(count))
