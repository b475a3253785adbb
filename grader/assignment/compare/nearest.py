"""Read the lines of a case of chance.

No run of the student's pairs with a run of the solution's, so there is nothing to learn their words
from. A line is taken for the message that it is nearest to.
"""

import difflib
import functools
import itertools
from collections.abc import Iterable
from typing import NamedTuple

from grader.assignment.compare.matching import Matcher
from grader.assignment.compare.messages import words_of

_ALIKE, _MUCH_ALIKE = 0.5, 0.7


class PlacedLine(NamedTuple):
    """A line as the solution's nearest message, and its values."""

    message: str
    numbers: list[float]
    names: list[str]

    @property
    def text(self) -> str:
        return " ".join(filter(None, [self.message, *self.names, *map(str, self.numbers)]))


class LinePlacer:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._placed = functools.cache(self._place)

    def placed(self, lines: Iterable[tuple[str, bool]]) -> list[PlacedLine]:
        """Leave out banners and remarks. Each line comes with whether nothing was typed yet."""
        return [placed for line in lines if (placed := self._placed(*line))]

    def _place(self, line: str, is_opening: bool) -> PlacedLine | None:
        matcher, messages = self._matcher, self._matcher.messages
        own, texts, values = matcher.ours(line)
        # Its other words may be a message's in another form, or only a remark beside it.
        whole = " ".join(word.casefold() for word in words_of(line) if word not in matcher.given)
        pairs = itertools.product(messages.known or [""], (own, whole))
        message, own = max(pairs, key=lambda pair: _likeness(*pair) if all(pair) else 0)
        is_a_message = message and _likeness(message, own) >= _MUCH_ALIKE
        is_fixed = any(matcher.ours(fixed).message == message for fixed in messages.fixed)
        tells_nothing = is_fixed or not is_a_message or matcher.may_lack(line)
        if tells_nothing and matcher.may_add(line, is_opening):
            return None
        numbers = [
            int(text[:99]) if text.lstrip("-").isdigit() else round(float(text), 2)
            for text in texts
        ]
        if _likeness(message, own) < _ALIKE or (message in messages.steady and numbers):
            message = ""
        names = [value for value in values if value in matcher.given or not (message or numbers)]
        return PlacedLine(line.rstrip() if messages.has_layout else message, numbers, names)


@functools.lru_cache(maxsize=4096)
def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one[:200], other[:200], autojunk=False).ratio()
