"""Draw, from Hypothesis, plain choices, and numbers and texts like those seen in one place."""

import functools
import math
import re
import string
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from hypothesis import strategies as st

from grader.authoring.deriving.inputs.constants import Constants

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


_WORDS = """
    sun map cat owl dog eye tree fish moon door noon apple river stone cloud tiger lemon piano level
    garden window yellow rocket forest candle silver orange bridge winter banana summer coffee
    letter pepper umbrella
"""
WORDS = tuple(_WORDS.split())
NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,20})?")
_PIECE = re.compile(r"(?:(?<!\w)-)?\d{1,15}(?:\.\d{1,20})?|[^\W\d_]+|.", re.DOTALL)
# So many different values in the tests show how far the input goes.
_ENOUGH, _SHORT_TEXT = 5, 20
# A word that is in so many different texts is not there by chance.
_OFTEN = 3
_SMALL_DOMAIN, _LARGEST = 12, 1e300


class Model:
    """Holds what the values seen in one place share. This one can only choose among them."""

    has_a_size = False

    def __init__(self, seen: Sequence[Any]) -> None:
        self.seen = seen

    def like(self, value: Any, drawer: Drawer) -> Any:
        """Draw a value that may stand where this one does."""
        return drawer.pick(self.seen)

    def unusual(self, value: Any) -> Iterator[tuple[str, Any]]:
        """Yield values like this one, but of a kind never seen here, each with that kind's name."""
        return iter(())


class Numbers(Model):
    def __init__(self, seen: Sequence[float], constants: Constants, is_item: bool) -> None:
        super().__init__(seen)
        usual = sorted({number for number in seen if abs(number) < _LARGEST} or {1})
        # A last 0 or -1 that only ends the input says nothing about the other numbers.
        self._markers = {
            number
            for number in usual[:1]
            if number in constants.markers and number <= 0 and usual[1:]
        }
        usual = [number for number in usual if number not in self._markers]
        low, high = usual[0], usual[-1]
        is_code = len(seen) >= 2 * len(usual) and len(usual) >= 3 and high - low <= _SMALL_DOMAIN
        is_code |= constants.has_tests and set(seen) == {0, 1} and len(seen) > 2
        is_used_up = len(usual) < 2 if is_item else high - low < max(4, 3 * len(usual))
        if is_used_up and not is_code:
            high += max(4, abs(high) // 2)
            if not (constants.has_tests and len(usual) >= _ENOUGH):
                low -= abs(low) // 2
            if usual[-1] < 0:
                high = min(high, -1)
        # A limit may be about something else, so it counts only near the numbers seen.
        near = [limit + step for limit in sorted(constants.limits) for step in (-1, 0, 1)]
        edges = [number for number in near if low <= number <= high]
        if not (is_code or constants.has_state or (constants.has_tests and len(usual) >= _ENOUGH)):
            least = min(low, 1) if low >= 0 else 2 * low - 9
            bounds = constants.limits - constants.markers
            beside = [number for number in near if bounds & {number - 1, number, number + 1}]
            edges += [number for number in beside if least <= number <= 2 * high + 9]
        self._low, self._high = low, high
        decimals = (repr(number).partition(".")[2] for number in seen if type(number) is float)
        self._decimals = min(3, max(map(len, decimals), default=1))

        scale = 10**self._decimals if float in map(type, seen) else 1
        steps = st.integers(round(low * scale), round(high * scale))
        within = steps.map(lambda count: count / scale) if scale > 1 else steps
        rounded = (_multiples(divisor, low, high) for divisor in sorted(constants.divisors)[:3])
        self._values = st.one_of(
            within, st.sampled_from(edges or usual), st.sampled_from(edges + usual), *rounded
        )
        self._within = within

    def like(self, value: float, drawer: Drawer) -> float:
        if value in self._markers or not abs(value) < _LARGEST:
            return value
        if (way := drawer.below(4)) < 3:
            new: float = drawer.draw(self._within if way else self._values)
        else:
            new = min(self._high, max(self._low, value + drawer.pick((1, -1, 2, -2))))
        return round(new) if type(value) is int else round(float(new), self._decimals)

    def unusual(self, value: float) -> Iterator[tuple[str, Any]]:
        if self._low >= 0 and value not in self._markers:
            yield "negative", -value or type(value)(-2)
        if self._low > 0 and 0 not in self._markers:
            yield "zero", type(value)(0)


def _multiples(divisor: int, low: float, high: float) -> st.SearchStrategy[int]:
    first, last = int(-(-low // divisor)), int(high // divisor)
    return st.integers(first, last).map(divisor.__mul__) if first <= last else st.nothing()


class Texts(Model):
    def __init__(self, seen: Sequence[str], constants: Constants, is_item: bool) -> None:
        super().__init__(seen)
        self._constants = constants
        different = list(dict.fromkeys(seen))
        self._keywords = list(filter(self._is_keyword, different))
        self._free = free = [text for text in different if text and text not in self._keywords]
        numeric = all(map(NUMBER.fullmatch, free))
        self._is_choice = not numeric and 2 * len(different) <= min(12, len(seen)) >= 4
        lengths = set(map(len, free))
        fixed = len(lengths) == 1 and not numeric and (len(free) > 2 or lengths == {1})
        self._lengths = range(min(lengths), min(lengths) + 1) if fixed else None
        self._shortest = 1 if numeric else min([3, *lengths])
        is_bounded = constants.has_tests and len(free) > 1
        self._longest = max(_SHORT_TEXT, *lengths) if is_bounded else math.inf
        self._letters = sorted({char for text in free for char in text if char.isalpha()})
        self._is_prose = not any(letter.casefold() in constants.letters for letter in self._letters)
        self._is_prose |= len(self._letters) > 8
        self._by_place: dict[tuple[str, int], list[str]] = {}
        for text in (text for text in seen if text in free or NUMBER.fullmatch(text)):
            pieces = _pieces(text)
            for at, piece in enumerate(pieces):
                self._by_place.setdefault((_outline(pieces), at), []).append(piece)
        self._is_item = is_item
        self._numbers: dict[tuple[str, int], Numbers] = {}
        self._outlines = {outline for outline, _ in self._by_place}
        # Beside tests, words that keep coming back are the task's vocabulary.
        words = Counter(word for text in free for word in set(_pieces(text)) if word.isalpha())
        often = {word for word, count in words.items() if count >= _OFTEN and word[1:]}
        self._vocabulary = often if constants.has_tests else set()
        # Beside tests, texts with numbers or such words have a grammar, which other marks break.
        has_numbers = any(char.isdigit() for text in free for char in text)
        self._has_a_grammar = constants.has_tests and bool(often or has_numbers)

    def _is_keyword(self, text: str) -> bool:
        numbers = [other for other in self.seen if NUMBER.fullmatch(other)]
        if NUMBER.fullmatch(text) and not self._constants.is_keyword(text):
            return len(set(numbers)) > 1 and all(
                float(number) in self._constants.markers for number in numbers
            )
        return self._constants.is_keyword(text)

    def like(self, value: str, drawer: Drawer) -> str:
        if value in self._keywords or self._constants.is_keyword(value):
            return drawer.pick([value, *self._keywords, *self._constants.beside(value)])
        if self._is_choice or not value:
            return str(drawer.pick(self.seen))
        return fitting(lambda: self._text(value, drawer), self._is_usual, value)

    def _text(self, value: str, drawer: Drawer) -> str:
        """Draw a text with the same marks. Only a sentence may get another number of words."""
        words = value.split(" ")
        is_a_sentence = words[1:] and not (self._has_a_grammar or re.search(r"[;\t]", value))
        if len(self._outlines) > 1 and is_a_sentence:
            if drawer.size and not re.search(r"\d", value):
                words = words[drawer.below(len(words) - drawer.size + 1) :][: drawer.size]
            elif drawer.one_in(3):
                at = drawer.below(len(words))
                words[at : at + 1] = [words[at], drawer.pick(words)] * drawer.below(2)
        old = _pieces(" ".join(words))
        new, places = list(old), [at for at, piece in enumerate(old) if piece[-1].isalnum()]
        for at in drawer.some(places or range(len(old))):
            new[at] = self._piece(old[at], (_outline(old), at), drawer)
        return "".join(new)

    def _is_usual(self, text: str) -> bool:
        spaces = re.compile(r"^ | $|  ")
        is_tidy = not spaces.search(text) or any(map(spaces.search, self._free))
        fits = len(text) in self._lengths if self._lengths else len(text) >= self._shortest
        fits &= len(text) <= self._longest
        fits &= " " in text or not all(" " in other for other in self._free)
        return is_tidy and fits and not (self._constants.is_keyword(text) and text not in self.seen)

    def _piece(self, piece: str, place: tuple[str, int], drawer: Drawer) -> str:
        if NUMBER.fullmatch(piece):
            return self._number(piece, place, drawer)
        others = self._by_place.get(place, [piece])
        if not piece.isalpha():
            marks = [char for text in self._free for char in text if not char.isalnum()]
            return drawer.pick(marks or [piece]) * drawer.pick((1, 1, 1, 0, 2))
        if not self._vocabulary.isdisjoint(others):
            return drawer.pick(others)
        if piece.casefold() in self._constants.words or 2 * len(set(others)) <= len(others) >= 4:
            return drawer.pick([*others, *self._constants.beside(piece)])
        if self._is_prose and len(piece) > 2 and drawer.one_in(2):
            return cased_like(piece, drawer.pick([*WORDS, *others]))
        alphabet = [*self._letters, *(string.ascii_lowercase if self._is_prose else "")]
        for _ in range(drawer.pick((1, 1, 2, 3))):
            spot = drawer.below(len(piece))
            letter = cased_like(piece[spot], drawer.pick(drawer.pick((piece, alphabet or piece))))
            longer = piece[spot] + (letter if piece.isupper() else letter.lower())
            new = drawer.pick([letter, letter, longer, ""]) if piece[1:] else letter
            piece = piece[:spot] + new + piece[spot + 1 :]
        return piece

    def _number(self, piece: str, place: tuple[str, int], drawer: Drawer) -> str:
        is_an_id = piece.isdigit() and len(piece) > 5
        if is_an_id and len(set(map(len, self._by_place.get(place, ())))) == 1:
            spot = 1 + drawer.below(len(piece) - 1)
            return piece[:spot] + drawer.pick(string.digits) + piece[spot + 1 :]
        new = self._model(place, piece).like(_as_number(piece), drawer)
        widths = {len(text) for text in self._by_place.get(place, [piece])}
        is_padded = any(re.match(r"0\d", text) for text in self._by_place.get(place, [piece]))
        return str(new).zfill(len(piece) if is_padded and len(widths) == 1 else 0)

    def _model(self, place: tuple[str, int], piece: str) -> Numbers:
        if place not in self._numbers:
            texts = self._by_place.get(place, [piece])
            if len(texts) < 3 and len(self._outlines) > 2:  # as in a row of any length
                texts = [text for own in self._by_place.values() for text in own]
            numbers = [_as_number(text) for text in texts if NUMBER.fullmatch(text)]
            self._numbers[place] = Numbers(
                numbers, self._constants, self._is_item or place[0] != "0"
            )
        return self._numbers[place]

    def unusual(self, value: str) -> Iterator[tuple[str, Any]]:
        if NUMBER.fullmatch(value) and value not in self._keywords:
            for kind, number in self._model(("0", 0), value).unusual(_as_number(value)):
                yield kind, str(number)
            if self._constants.reads_decimals and not any("." in text for text in self.seen):
                yield "decimals", f"{value}.5"
            return
        if "" not in self.seen:
            yield "empty", ""
        if self._lengths == range(1, 2):
            yield "longer", f"{value}b"
        if self._constants.folds_case and value.swapcase() not in self.seen:
            yield "capitals", value.swapcase()
            yield "capitals", value.title()


def cased_like(model: str, word: str) -> str:
    if model.istitle() and len(model) > 1:
        return word.title()
    return word.upper() if model.isupper() else word.lower()


def _pieces(text: str) -> list[str]:
    """Split the text into numbers, words and single marks. In 24.12.2020 the dots are marks."""
    if re.search(r"\d\.\d+\.\d", text):
        return re.findall(r"\d{1,15}|[^\W\d_]+|.", text, re.DOTALL)
    return _PIECE.findall(text)


def _outline(pieces: Sequence[str]) -> str:
    return "".join(
        "0" if piece[-1].isdigit() else "a" if piece.isalpha() else piece for piece in pieces
    )


def _as_number(text: str) -> float:
    return float(text) if "." in text else int(text)
