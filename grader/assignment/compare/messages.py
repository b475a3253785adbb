"""Read a printed line as a message with values in it.

In "Ann has 3 apples", the message is "has apples": the words that the program's source spells out.
"Ann" and 3 are its values.
"""

import ast
import functools
import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from grader.core.uses import nodes_in

_NUMBER = r"(?:(?<![\w)])-)?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_WORD = r"[^\W\d_]+"
_SYMBOLS = r"""[^\w\s.,:;!?'"()\[\]{}-]+"""
_TOKEN = re.compile(f"(?P<number>{_NUMBER})|{_WORD}|{_SYMBOLS}")
_IN_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(,\d{3})+(?![\d])")
SPACING = re.compile(r"^\s+|\s{2,}|\t")
_MOST_MESSAGES = 60
# In a shorter word, another letter makes another word.
_SHORTEST_MISTYPED = 4


class Messages(NamedTuple):
    """All that a solution prints, over all of its cases.

    `words` are those of its source, alone and in pairs. `steady` messages come equally often in
    every case, and `fixed` lines are the very same in every case, like a heading. With
    `has_layout`, it lines text up or draws with it. `has_bare_values` says that some lines have no
    message around their values.
    """

    words: Collection[str]
    known: Sequence[str]
    steady: Collection[str]
    fixed: Collection[str]
    has_layout: bool
    has_bare_values: bool

    def dumps(self) -> str:
        return json.dumps([sorted(field) if isinstance(field, set) else field for field in self])


@functools.lru_cache(maxsize=64)
def messages_from(text: str) -> Messages:
    words, known, steady, fixed, has_layout, has_bare_values = json.loads(text)
    return Messages(set(words), tuple(known), set(steady), set(fixed), has_layout, has_bare_values)


class Reading(NamedTuple):
    """One line: its message in small letters, its numbers, and its other values."""

    message: str
    numbers: list[str]
    values: list[str]


def words_of(text: str) -> list[str]:
    return re.findall(_WORD, text)


def texts_in(code: Iterable[ast.AST]) -> list[str]:
    """Return every string that the code spells out."""
    constants = (node.value for node in nodes_in(code) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def vocabulary(texts: Iterable[str]) -> frozenset[str]:
    """Return the words of these texts in small letters, and each two that follow one another."""
    found: set[str] = set()
    for text in texts:
        words = words_of(text.casefold())
        found.update(words, map(" ".join, itertools.pairwise(words)))
    return frozenset(found)


def read(line: str, words: Collection[str], given: Collection[str]) -> Reading:
    """Split a line into its message and its values.

    `words` is the program's vocabulary, and `given` has the words of the case's input. A word that
    is in both is a value, unless its neighbour is the one that it has in the source.
    """
    message, numbers, values = [], [], []
    tokens = list(_TOKEN.finditer(line))
    folded = ["", *(token[0].casefold() for token in tokens), ""]
    for place, token in enumerate(tokens, 1):
        text = token[0]
        is_paired = any(" ".join(folded[at : at + 2]) in words for at in (place - 1, place))
        if token["number"]:
            numbers.append(text)
        elif text.isalpha() and not is_paired and (text in given or folded[place] not in words):
            values.append(text)
        else:
            message.append(folded[place])
    return Reading(" ".join(message), numbers, values)


def messages_around(wanted: Reading, line: str, foreign: Collection[str]) -> Iterator[str]:
    """Yield what is left of the line without the wanted values, if it has just those.

    `foreign` words would be values too. "1,252" is read both as two numbers and as one.
    """
    for text in dict.fromkeys((line, without_thousands(line))):
        message, numbers, left = [], [], list(wanted.values)
        for token in _TOKEN.finditer(text):
            if token["number"]:
                numbers.append(token[0])
            elif left and token[0] == left[0]:
                del left[0]
            elif token[0] in foreign:
                return
            else:
                message.append(token[0].casefold())
        has_the_numbers = len(numbers) == len(wanted.numbers) and all(
            map(_same_number, wanted.numbers, numbers)
        )
        if has_the_numbers and not left:
            yield " ".join(message)


def without_thousands(line: str) -> str:
    return _IN_THOUSANDS.sub(lambda number: number[0].replace(",", ""), line)


@functools.lru_cache(maxsize=4096)
def recognised(message: str, known: tuple[str, ...]) -> str | None:
    """Return the one known message that this is, but for spaces, symbols or one mistyped letter."""
    squeezed, letters = message.replace(" ", ""), "".join(words_of(message))
    for is_it in (
        lambda other: other == message,
        lambda other: other.replace(" ", "") == squeezed,
        lambda other: letters and "".join(words_of(other)) == letters,
        lambda other: _is_mistyped(words_of(other), words_of(message)),
    ):
        if found := set(filter(is_it, known)):
            return found.pop() if len(found) == 1 else None
    return None


def _is_mistyped(right: list[str], typed: list[str]) -> bool:
    """Tell whether one word has a letter too many, too few or wrong, or two letters swapped."""
    if len(right) != len(typed):
        return False
    differing = [pair for pair in zip(right, typed, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1 or max(map(len, differing[0])) < _SHORTEST_MISTYPED:
        return False
    one, other = differing[0]
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    return max(len(one), len(other)) == 1 or (len(one) == 2 and one == other[::-1])


def messages_of(
    texts: Sequence[str], outputs: Sequence[tuple[list[str], Collection[str]]]
) -> Messages:
    """Sum up what a solution prints.

    `texts` are those of the source. `outputs` has each case's lines, and its given words.
    """
    words = set(vocabulary(texts))
    readings = [
        [read(line, words, given) for line in lines if line.strip()] for lines, given in outputs
    ]
    messages = [Counter(reading.message for reading in own) for own in readings]
    lines = [Counter(filter(None, map(str.strip, own))) for own, _ in outputs]
    common = Counter(message for own in messages for message in own)
    # Where it always prints the same, that is the task, and no line is a mere heading.
    varies = any(own != lines[0] for own in lines)
    different = {line.rstrip() for own, _ in outputs for line in own if line.strip()}
    return Messages(
        words=words,
        known=[message for message, _ in common.most_common(_MOST_MESSAGES)],
        steady=_equally_often(messages),
        fixed=_equally_often(lines) if varies else set(),
        has_layout=_is_laid_out(different, words, texts),
        has_bare_values=any(
            reading.values and not words_of(reading.message) for own in readings for reading in own
        ),
    )


def _equally_often(counts: Sequence[Counter[str]]) -> set[str]:
    return {text for text, count in counts[0].items() if all(own[text] == count for own in counts)}


def _is_laid_out(lines: Collection[str], words: Collection[str], texts: Sequence[str]) -> bool:
    """Tell whether the program computes a line of marks, or the gaps in one of its messages."""
    gaps: dict[str, set[tuple[str, ...]]] = {}
    for line in lines:
        if not re.search(r"[^\W_]", line) and not any(line in text for text in texts):
            return True
        found = tuple(dict.fromkeys(SPACING.findall(line)))
        gaps.setdefault(read(line, words, ()).message, set()).add(found)
    return any(len(own - {()}) > 1 for own in gaps.values())


def same_words(one: str, other: str) -> bool:
    """Tell whether two texts differ only in capitals, punctuation and where their lines break."""
    tokens = [[token[0].casefold() for token in _TOKEN.finditer(text)] for text in (one, other)]
    return bool(tokens[0]) and tokens[0] == tokens[1]


def same_wording(one: str, other: str) -> bool:
    """Tell whether two lines are alike but for wrong numbers. A right one must be written alike."""
    if re.sub(_NUMBER, "0", one) != re.sub(_NUMBER, "0", other):
        return False
    pairs = zip(re.findall(_NUMBER, one), re.findall(_NUMBER, other), strict=False)
    return all(ours == theirs or not _same_number(ours, theirs) for ours, theirs in pairs)


def _same_number(one: str, other: str) -> bool:
    """Tell whether they are equal, or one is the other rounded to two decimals or more."""
    if "." not in one + other and "e" not in one + other:
        return (one.lstrip("0") or "0") == (other.lstrip("0") or "0")
    first, second = float(one), float(other)
    fewest, most = sorted(len(number.partition(".")[2]) for number in (one, other))
    is_rounded = 2 <= fewest < most and abs(first - second) <= 0.5 * 10**-fewest
    return is_rounded or math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-9)
