"""Draw command lines that are like those seen."""

import re
from collections.abc import Iterator, Sequence

from grader.authoring.deriving.inputs.atoms import Texts
from grader.authoring.deriving.inputs.constants import Constants
from grader.authoring.deriving.inputs.drawer import Drawer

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

    def like(self, argv: Sequence[str], drawer: Drawer) -> list[str]:
        words, places = list(argv), _places(argv)
        for at in drawer.some([at for at in places if places[at] in self._words]):
            words[at] = self._words[places[at]].like(words[at], drawer)
        is_a_list = self._constants.takes_many_words and len(places) == len(words)
        if is_a_list and drawer.one_in(2):
            more = [drawer.pick(words) for _ in range(1 + drawer.below(3))]
            return words[:-1] if words[1:] and drawer.one_in(2) else [*words, *more][:_LONGEST]
        return words

    def of_other_lengths(self, argv: Sequence[str]) -> Iterator[list[str]]:
        for words in ([], argv[:-1], [*argv, *argv[-1:]]):
            if len(words) not in self._lengths:
                yield list(words)


def _is_option(word: str) -> bool:
    return bool(re.match(r"--?[^\W\d]", word))


def _places(argv: Sequence[str]) -> dict[int, str]:
    """Return, by index, the place of each word that is not an option."""
    places: dict[int, str] = {}
    for at, word in enumerate(argv):
        if not _is_option(word):
            follows = at and _is_option(argv[at - 1])
            places[at] = argv[at - 1] if follows else str(sum(map(str.isdigit, places.values())))
    return places
