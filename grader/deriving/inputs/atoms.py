"""Numbers and texts that are like those seen in one place."""

import math
import re
import string
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from grader.deriving.inputs.constants import Constants

_WORDS = """
    sun map cat owl dog eye tree fish moon door noon apple river stone cloud tiger lemon piano level
    garden window yellow rocket forest candle silver orange bridge winter banana summer coffee
    letter pepper umbrella
"""
WORDS = tuple(_WORDS.split())
NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,20})?")
_PIECE = re.compile(r"(?:(?<!\w)-)?\d{1,15}(?:\.\d{1,20})?|[^\W\d_]+|.", re.DOTALL)
_SMALL_DOMAIN = 12


class Model:
    """The values seen in one place. This one can only choose among them."""

    def __init__(self, seen: Sequence[Any]) -> None:
        self.seen = seen

    def vary(self, value: Any, rng: Random) -> Any:
        """Another value of the same kind, not far from this one."""
        return rng.choice(self.seen)

    def resized(self, value: Any, count: int, rng: Random) -> Any:
        """The value with so many items, if its size is no part of its format."""
        return value

    def unusual(self, value: Any) -> Iterator[tuple[str, Any]]:
        """Values like it, but of a kind that was never seen here, each with that kind's name."""
        return iter(())


class Numbers(Model):
    def __init__(self, seen: Sequence[float], constants: Constants, is_item: bool) -> None:
        super().__init__(seen)
        self._constants = constants
        usual = sorted({it for it in seen if math.isfinite(it)} or {1})
        # A last 0 or -1 that only ends the input says nothing about the other numbers.
        self._markers = {
            it for it in usual[:1] if it in constants.markers and it <= 0 and usual[1:]
        }
        usual = [it for it in usual if it not in self._markers]
        low, high = usual[0], usual[-1]
        is_code = len(seen) >= 2 * len(usual) and len(usual) >= 3 and high - low <= _SMALL_DOMAIN
        is_used_up = len(usual) < 2 if is_item else high - low < max(4, 3 * len(usual))
        if is_used_up and not is_code:
            low, high = low - abs(low) // 2, high + max(4, abs(high) // 2)
            if usual[-1] < 0:
                high = min(high, -1)
        # A limit may be about something else, so it counts only near the numbers seen.
        near = [it + step for it in sorted(constants.limits) for step in (-1, 0, 1)]
        self._edges = [it for it in near if low <= it <= high]
        if not (is_code or constants.has_state):
            least = min(low, 1) if low >= 0 else 2 * low - 9
            bounds = constants.limits - constants.markers
            beside = [it for it in near if bounds & {it - 1, it, it + 1}]
            self._edges += [it for it in beside if least <= it <= 2 * high + 9]
        self._low, self._high = low, high
        decimals = (repr(it).partition(".")[2] for it in seen if type(it) is float)
        self._decimals = min(3, max(map(len, decimals), default=1))

    def vary(self, value: float, rng: Random) -> float:
        if value in self._markers or not math.isfinite(value):
            return value
        low, high = self._low, self._high
        new = (
            low + (high - low) * rng.randrange(10**9) // 10**9
            if high > 10**12
            else rng.uniform(low, high)
        )
        match rng.randrange(8):
            case 0 | 1 if self._edges:
                return type(value)(rng.choice(self._edges))
            case 2:
                new = value + rng.choice((-2, -1, 1, 2))
            case 3 | 4 if self._constants.divisors:
                divisor = rng.choice(sorted(self._constants.divisors))
                new = int(new) // divisor * divisor
            case 5:
                new = rng.choice(self.seen)
                new += (value - new) // 2 if math.isfinite(new) else 0
        new = min(high, max(low, new)) if math.isfinite(new) else value
        return round(new) if type(value) is int else round(float(new), self._decimals)

    def unusual(self, value: float) -> Iterator[tuple[str, Any]]:
        if self._low >= 0 and value not in self._markers:
            yield "negative", -value or type(value)(-2)
        if self._low > 0 and 0 not in self._markers:
            yield "zero", type(value)(0)


class Texts(Model):
    def __init__(self, seen: Sequence[str], constants: Constants, is_item: bool) -> None:
        super().__init__(seen)
        self._constants = constants
        different = list(dict.fromkeys(seen))
        self._keywords = list(filter(self._is_keyword, different))
        self._free = free = [it for it in different if it and it not in self._keywords]
        numeric = all(map(NUMBER.fullmatch, free))
        self._is_choice = not numeric and 2 * len(different) <= min(12, len(seen)) >= 4
        lengths = set(map(len, free))
        fixed = len(lengths) == 1 and not numeric and (len(free) > 2 or lengths == {1})
        self._lengths = range(min(lengths), min(lengths) + 1) if fixed else None
        self._shortest = 1 if numeric else min([3, *lengths])
        self._letters = sorted({char for it in free for char in it if char.isalpha()})
        self._is_prose = not any(it.casefold() in constants.letters for it in self._letters)
        self._is_prose |= len(self._letters) > 8
        self._by_place: dict[tuple[str, int], list[str]] = {}
        for text in (it for it in seen if it in free or NUMBER.fullmatch(it)):
            pieces = _pieces(text)
            for at, piece in enumerate(pieces):
                self._by_place.setdefault((_outline(pieces), at), []).append(piece)
        self._is_item = is_item
        self._numbers: dict[tuple[str, int], Numbers] = {}
        self._outlines = {outline for outline, _ in self._by_place}

    def _is_keyword(self, text: str) -> bool:
        numbers = [it for it in self.seen if NUMBER.fullmatch(it)]
        if NUMBER.fullmatch(text) and not self._constants.is_keyword(text):
            return len(set(numbers)) > 1 and all(
                float(it) in self._constants.markers for it in numbers
            )
        return self._constants.is_keyword(text)

    def vary(self, value: str, rng: Random) -> str:
        if value in self._keywords or self._constants.is_keyword(value):
            return rng.choice([value, *self._keywords, *self._constants.beside(value)])
        if self._is_choice or not value:
            return str(rng.choice(self.seen))
        pieces = _pieces(value)
        at = rng.choice(
            [at for at, it in enumerate(pieces) if it[-1].isalnum()] or range(len(pieces))
        )
        is_free_form = len(self._outlines) > 1 or len(pieces) == 1
        is_sentence = is_free_form and " " in pieces and not {";", "\t"} & set(pieces)
        if is_sentence and not rng.randrange(3):
            words = value.split(" ")
            place = rng.randrange(len(words))
            words[place : place + 1] = rng.choice(([], [words[place], rng.choice(words)]))
            new = " ".join(words)
        else:
            pieces[at] = self._piece(pieces, at, rng)
            new = "".join(pieces)
        return new if self._is_usual(new) else value

    def resized(self, value: str, count: int, rng: Random) -> str:
        words = value.split(" ")
        if len(self._outlines) < 2 or self._is_choice or len(words) <= count:
            return value
        start = rng.randrange(len(words) - count + 1)
        new = " ".join(words[start : start + count])
        is_a_sentence = not re.search(r"[\d;\t]", value) and value not in self._keywords
        return new if is_a_sentence and self._is_usual(new) else value

    def _is_usual(self, text: str) -> bool:
        spaces = re.compile(r"^ | $|  ")
        is_tidy = not spaces.search(text) or any(map(spaces.search, self._free))
        fits = len(text) in self._lengths if self._lengths else len(text) >= self._shortest
        fits &= " " in text or not all(" " in it for it in self._free)
        return is_tidy and fits and not (self._constants.is_keyword(text) and text not in self.seen)

    def _piece(self, pieces: list[str], at: int, rng: Random) -> str:
        piece, place = pieces[at], (_outline(pieces), at)
        if NUMBER.fullmatch(piece):
            return self._number(piece, place, rng)
        others = self._by_place.get(place, [piece])
        if not piece.isalpha():
            marks = [char for it in self._free for char in it if not char.isalnum()]
            return rng.choice(["", piece * 2, *rng.choices(marks or [piece], k=3)])
        if piece.casefold() in self._constants.words or 2 * len(set(others)) <= len(others) >= 4:
            return rng.choice([*others, *self._constants.beside(piece)])
        if self._is_prose and len(piece) > 2 and rng.randrange(2):
            return cased_like(piece, rng.choice([*WORDS, *others]))
        spot = rng.randrange(len(piece))
        alphabet = [*self._letters, *(string.ascii_lowercase if self._is_prose else "")]
        letter = cased_like(piece[spot], rng.choice([rng.choice(alphabet or piece), *piece[:6]]))
        new = (
            rng.choice([letter, letter, piece[spot] + letter.lower(), ""]) if piece[1:] else letter
        )
        return piece[:spot] + (new.upper() if piece.isupper() else new) + piece[spot + 1 :] or piece

    def _number(self, piece: str, place: tuple[str, int], rng: Random) -> str:
        if (
            piece.isdigit()
            and len(piece) > 5
            and len(set(map(len, self._by_place.get(place, ())))) == 1
        ):
            spot = rng.randrange(1, len(piece))
            return piece[:spot] + rng.choice(string.digits) + piece[spot + 1 :]
        new = self._model(place, piece).vary(_as_number(piece), rng)
        widths = {len(it) for it in self._by_place.get(place, [piece])}
        is_padded = any(re.match(r"0\d", it) for it in self._by_place.get(place, [piece]))
        return str(new).zfill(len(piece) if is_padded and len(widths) == 1 else 0)

    def _model(self, place: tuple[str, int], piece: str) -> Numbers:
        if place not in self._numbers:
            texts = self._by_place.get(place, [piece])
            if len(texts) < 3 and len(self._outlines) > 2:  # as in a row of any length
                texts = [it for own in self._by_place.values() for it in own]
            numbers = [_as_number(it) for it in texts if NUMBER.fullmatch(it)]
            self._numbers[place] = Numbers(
                numbers, self._constants, self._is_item or place[0] != "0"
            )
        return self._numbers[place]

    def unusual(self, value: str) -> Iterator[tuple[str, Any]]:
        if NUMBER.fullmatch(value) and value not in self._keywords:
            for kind, number in self._model(("0", 0), value).unusual(_as_number(value)):
                yield kind, str(number)
            if self._constants.reads_decimals and not any("." in it for it in self.seen):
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
    """Numbers, words and single marks. In 24.12.2020 the dots are marks."""
    if re.search(r"\d\.\d+\.\d", text):
        return re.findall(r"\d{1,15}|[^\W\d_]+|.", text, re.DOTALL)
    return _PIECE.findall(text)


def _outline(pieces: Sequence[str]) -> str:
    return "".join("0" if it[-1].isdigit() else "a" if it.isalpha() else it for it in pieces)


def _as_number(text: str) -> float:
    return float(text) if "." in text else int(text)
