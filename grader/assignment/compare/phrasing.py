"""Learn which of a student's messages stands for which of the solution's.

Nothing here knows what a word means. "Nope" stands for "Invalid password" if it comes where that
should, with the same values, over all the cases together.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from grader.assignment.compare.matching import Matcher, Phrasing
from grader.assignment.compare.messages import recognised, words_of

# Of each text, so many different lines that have no equal on the other side are looked at.
_MOST_LINES = 12


class TextPair(NamedTuple):
    """What the solution and the student printed or wrote in one case."""

    matcher: Matcher
    expected: Sequence[str]
    actual: Sequence[str]


class _Tally:
    """Counts in how many texts each message occurs, and each two occur in each other's place."""

    def __init__(self, words: frozenset[str]) -> None:
        self.words = words
        self.texts = 0
        self.ours, self.theirs = Counter[str](), Counter[str]()
        self.together = Counter[tuple[str, str]]()
        # The solution's messages that have values, and those that the student has in its words.
        self.with_values: set[str] = set()
        self.taken: set[str] = set()

    def add(self, text: TextPair) -> None:
        matcher = text.matcher
        expected, actual = (
            dict.fromkeys(line.rstrip() for line in lines if line.strip())
            for lines in (text.expected, text.actual)
        )
        missing = [line for line in expected if line not in actual][:_MOST_LINES]
        strange = [line for line in actual if line not in expected][:_MOST_LINES]
        matched = [
            (one, other) for one in missing for other in strange if matcher.agree(one, other)
        ]
        missing = [line for line in missing if all(line != one for one, _ in matched)]
        strange = [line for line in strange if all(line != other for _, other in matched)]
        pairs = dict.fromkeys(
            (message, matcher.ours(one).message)
            for other in strange
            for one in missing
            if self._may_be_reworded(matcher, one)
            for message in matcher.messages_for(one, other)
            if self._is_their_own(matcher, message)
        )
        self.texts += 1
        self.together.update(list(pairs))
        self.ours.update({matcher.ours(line).message for line in expected})
        self.theirs.update(
            {own for own, _ in pairs} | {matcher.theirs(line).message for line in actual}
        )
        self.taken.update(matcher.ours(line).message for line in expected if line not in missing)
        readings = map(matcher.ours, missing)
        self.with_values.update(line.message for line in readings if line.numbers or line.values)

    def _may_be_reworded(self, matcher: Matcher, line: str) -> bool:
        """Tell whether other words will do. Where output never varies, only its words count."""
        reading, messages = matcher.ours(line), matcher.messages
        has_values = bool(reading.numbers or reading.values)
        return (
            has_values or reading.message not in messages.steady or line.strip() in messages.fixed
        )

    def _is_their_own(self, matcher: Matcher, message: str) -> bool:
        is_spelt_out = self.words.issuperset(words_of(message))
        return is_spelt_out and recognised(message, tuple(matcher.messages.known)) is None

    def closeness(self, pair: tuple[str, str]) -> float:
        both = self.together[pair]
        return both / (self.theirs[pair[0]] + self.ours[pair[1]] - both)


def learn(texts: Iterable[TextPair], words: frozenset[str]) -> Phrasing:
    """Learn what the student's messages mean. `words` is the vocabulary of their source."""
    tally = _Tally(words)
    for text in texts:
        tally.add(text)
    meanings: dict[str, str] = {}
    for theirs, ours in sorted(tally.together, key=tally.closeness, reverse=True):
        is_mostly_so = 2 * tally.together[theirs, ours] > tally.theirs[theirs]
        is_a_remark = tally.theirs[theirs] == tally.texts > tally.ours[ours]
        # Without values, only saying it in one way shows that it is the same message.
        is_free = ours in tally.with_values or ours not in tally.taken
        if theirs not in meanings and is_mostly_so and is_free and not is_a_remark:
            meanings[theirs] = ours
            tally.taken.add(ours)
    return Phrasing(tuple(meanings.items()), words)
