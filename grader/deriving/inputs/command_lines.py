"""Command lines that are like those seen."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from grader.deriving.inputs.atoms import Texts
from grader.deriving.inputs.constants import Constants

_LONGEST = 8


class CommandLines:
    """A word is known by the option before it, or else by its place among the other words."""

    def __init__(self, seen: Sequence[Sequence[str]], constants: Constants) -> None:
        self._constants, self._lengths = constants, set(map(len, seen))
        by_place: dict[str, list[str]] = {}
        for argv in seen:
            for at, place in _places(argv).items():
                by_place.setdefault(place, []).append(argv[at])
        self._words = {place: Texts(own, constants, False) for place, own in by_place.items()}

    def vary(self, argv: Sequence[str], rng: Random) -> list[str]:
        words, places = list(argv), _places(argv)
        for at, place in places.items():
            if place in self._words and (len(places) == 1 or rng.randrange(2)):
                words[at] = self._words[place].vary(words[at], rng)
        is_a_list = self._constants.takes_many_words and len(places) == len(words)
        if is_a_list and not rng.randrange(3):
            longer = [*words, rng.choice(argv)][:_LONGEST]
            return words[:-1] if words[1:] and rng.randrange(2) else longer
        return words

    def of_other_lengths(self, argv: Sequence[str]) -> Iterator[list[str]]:
        for words in ([], argv[:-1], [*argv, *argv[-1:]]):
            if len(words) not in self._lengths:
                yield list(words)


def _is_option(word: str) -> bool:
    return bool(re.match(r"--?[^\W\d]", word))


def _places(argv: Sequence[str]) -> dict[int, str]:
    """By index, for each word that is not an option."""
    places: dict[int, str] = {}
    for at, word in enumerate(argv):
        if not _is_option(word):
            follows = at and _is_option(argv[at - 1])
            places[at] = argv[at - 1] if follows else str(sum(map(str.isdigit, places.values())))
    return places
