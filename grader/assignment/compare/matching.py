"""Decide whether a student's line says what the solution's line says."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from grader.assignment.compare.messages import (
    SPACING,
    Messages,
    Reading,
    messages_around,
    read,
    recognised,
    without_thousands,
    words_of,
)

# A focus that no message has. It says that the expected lines must be there, among any others.
AMONG_OTHERS = "?"


class Phrasing(NamedTuple):
    """A student's own words, as `phrasing.py` has learnt them from all of a Part's cases.

    `meanings` pairs each message of theirs with the solution's that it stands for. `words` is the
    vocabulary of their source. If it `is_lenient`, a message that has no meaning may have any.
    """

    meanings: tuple[tuple[str, str], ...] = ()
    words: frozenset[str] = frozenset()
    is_lenient: bool = False


class Matcher:
    """Compares the lines of one case, whose input has the `given` words.

    With a `focus`, only those of the solution's messages count.
    """

    def __init__(
        self,
        messages: Messages,
        given: Collection[str],
        phrasing: Phrasing = Phrasing(),  # noqa: B008 - a tuple
        focus: Collection[str] = (),
    ) -> None:
        self.messages, self.given = messages, given
        self._phrasing, self._focus = phrasing, focus
        self._meanings = dict(phrasing.meanings)
        self._foreign = {word for word in given if word.casefold() not in messages.words}
        is_all_worded = all(messages.known) and not messages.has_bare_values
        self.is_prose = is_all_worded and not messages.has_layout

    def ours(self, line: str) -> Reading:
        return read(line, self.messages.words, self.given)

    def theirs(self, line: str) -> Reading:
        return read(line, self._phrasing.words or self.messages.words, self.given)

    def agree(self, expected: str, actual: str) -> bool:
        if expected.rstrip() == actual.rstrip():
            return True
        if self._cannot_be_placed(actual) and expected.strip():
            return True
        wanted = self.ours(expected)
        if not (any(wanted) or self.messages.has_layout):
            return expected.split() == actual.split()
        found = self.messages_for(expected, actual)
        return any(self._meaning(message, wanted.message) == wanted.message for message in found)

    def messages_for(self, expected: str, actual: str) -> Iterator[str]:
        """Yield the message of the actual line, if that has just the expected line's values."""
        wanted = self.ours(expected)
        is_drawn = SPACING.search(expected.rstrip()) or not words_of(wanted.message)
        if any(wanted) and actual.strip() and not (self.messages.has_layout and is_drawn):
            for line in dict.fromkeys((expected, without_thousands(expected))):
                yield from messages_around(self.ours(line), actual, self._foreign)

    def is_reworded(self, expected: str, actual: str) -> bool:
        """Tell whether the lines agree only through what was learnt of the student's words."""
        wanted = self.ours(expected).message
        return any(
            self._meanings.get(message) == wanted for message in self.messages_for(expected, actual)
        )

    def _meaning(self, message: str, *also_known: str) -> str | None:
        known = recognised(message, (*self.messages.known, *also_known))
        return self._meanings.get(message) if known is None else known

    def _cannot_be_placed(self, actual: str) -> bool:
        message = self.theirs(actual).message if self._phrasing.is_lenient else ""
        return bool(words_of(message)) and self._meaning(message) is None

    def may_lack(self, expected: str) -> bool:
        if AMONG_OTHERS in self._focus:
            return not expected.strip()
        if self._focus:
            return not expected.strip() or self.ours(expected).message not in self._focus
        return not expected.strip() or expected.strip() in self.messages.fixed

    def may_add(self, actual: str, is_opening: bool = False) -> bool:
        """Tell whether it is only a banner or a remark. `is_opening` means nothing is typed yet."""
        messages, text = self.messages, actual.strip()
        if not text:
            return True
        if self._focus:
            return self._meaning(self.theirs(text).message) not in self._focus
        if is_opening or text in messages.fixed or self._cannot_be_placed(text):
            return True
        line, words = self.theirs(text), words_of(text)
        if meaning := self._meaning(line.message):
            return any(self.ours(fixed).message == meaning for fixed in messages.fixed)
        if line.numbers or any(value in self.given and value[1:] for value in line.values):
            return False
        if not words:
            return not messages.has_layout and all(map(words_of, messages.known))
        is_a_sentence = (len(words) > 1 and text[0].isupper()) or text[-1] in ".!:"
        return is_a_sentence or not messages.has_bare_values

    def gist(self, expected: Sequence[str], actual: Sequence[str]) -> list[object]:
        """Return what a wrong text says, which is the same for all the ways to word that."""
        ours = [line for line in expected if not self.may_lack(line)]
        theirs = [line for line in actual if not self.may_add(line)]
        return [
            None if other is None else self._gist(one, other)
            for one, other in itertools.zip_longest(ours, theirs)
        ]

    def _gist(self, expected: str | None, actual: str) -> object:
        if expected is not None and self.agree(expected, actual):
            return ""
        if self.messages.has_layout:
            return actual
        wanted, line = self.ours(expected or ""), self.theirs(actual)
        numbers = [f"{float(number):.2f}" if "." in number else number for number in line.numbers]
        values = line.values if wanted.values or not numbers else ()
        return self._meaning(line.message) or wanted.message, numbers, values
