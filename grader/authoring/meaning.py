"""What printed text says, apart from how it is worded.

A line is a message with values in it. Its frame is the words that the solution's source holds.
Two lines say the same if their values are equal, and no other message is nearer to the frame.
"""

import difflib
import functools
import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

_NUMBER = r"(?:(?<![\w)])-)?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_WORD = r"[^\W\d_]+"
_SYMBOLS = r"""[^\w\s.,:;!?'"()\[\]{}-]+"""
_TOKEN = re.compile(f"(?P<number>{_NUMBER})|{_WORD}|{_SYMBOLS}")
_SPACING = re.compile(r"^\s+|\s{2,}|\t")
_NEGATIONS = {"not", "no", "never", "t", "cannot", "nothing"}
_ALIKE, _MUCH_ALIKE = 0.5, 0.7
_MAX_MESSAGES = 60


class Voice(NamedTuple):
    """How a solution speaks.

    `steady` frames come equally often in every case, so only their values tell anything, and
    `idle` lines tell nothing at all. With `layout`, it lines text up or draws with it. `bare` says
    that some lines are values alone.
    """

    words: Collection[str]
    messages: Sequence[str]
    steady: Collection[str]
    idle: Collection[str]
    layout: bool
    bare: bool

    def dumps(self) -> str:
        return json.dumps([sorted(it) if isinstance(it, set) else it for it in self])


@functools.lru_cache(maxsize=64)
def voice_from(text: str) -> Voice:
    words, messages, steady, idle, layout, bare = json.loads(text)
    return Voice(set(words), messages, set(steady), set(idle), layout, bare)


def words_of(text: str) -> list[str]:
    return re.findall(_WORD, text)


class Reading(NamedTuple):
    frame: str
    numbers: list[str]
    values: list[str]


def reading(line: str, words: Collection[str], given: Collection[str]) -> Reading:
    """`words` are the solution's own, and its pairs of words, in small letters.

    A word that the case has `given` is a value, unless it stands as it does in the source.
    """
    frame, numbers, values = [], [], []
    tokens = list(_TOKEN.finditer(line))
    folded = ["", *(it[0].casefold() for it in tokens), ""]
    for at, token in enumerate(tokens, 1):
        text = token[0]
        is_paired = any(" ".join(folded[it : it + 2]) in words for it in (at - 1, at))
        if token["number"]:
            numbers.append(text)
        elif text.isalpha() and not is_paired and (text in given or folded[at] not in words):
            values.append(text)
        else:
            frame.append(folded[at])
    return Reading(" ".join(frame), numbers, values)


def voice_of(
    literals: Iterable[str], outputs: Sequence[tuple[list[str], Collection[str]]]
) -> Voice:
    """From the texts in its source; and for each case, the lines printed and the words given."""
    literals = list(literals)
    sentences = [words_of(text.casefold()) for text in literals]
    words = {it for own in sentences for it in (*own, *map(" ".join, itertools.pairwise(own)))}
    readings = [
        [reading(it, words, given) for it in lines if it.strip()] for lines, given in outputs
    ]
    frames = [Counter(it.frame for it in own) for own in readings]
    lines = [Counter(filter(None, map(str.strip, own))) for own, _ in outputs]
    common = Counter(frame for own in frames for frame in own)
    # Where it always prints the same, that is the task.
    varies = any(own != lines[0] for own in lines)
    distinct = {line.rstrip() for own, _ in outputs for line in own if line.strip()}
    return Voice(
        words=words,
        messages=[frame for frame, _ in common.most_common(_MAX_MESSAGES)],
        steady=_in_all(frames),
        idle=_in_all(lines) if varies else set(),
        layout=_is_laid_out(distinct, words, literals),
        bare=any(it.values and not words_of(it.frame) for own in readings for it in own),
    )


def _in_all(counts: Sequence[Counter[str]]) -> set[str]:
    return {it for it, count in counts[0].items() if all(own[it] == count for own in counts)}


def _is_laid_out(lines: Collection[str], words: Collection[str], literals: Sequence[str]) -> bool:
    """Whether it computes a line of marks, or the gaps in one of its messages."""
    gaps: dict[str, set[tuple[str, ...]]] = {}
    for line in lines:
        if not re.search(r"[^\W_]", line) and not any(line in text for text in literals):
            return True
        found = tuple(dict.fromkeys(_SPACING.findall(line)))
        gaps.setdefault(reading(line, words, ()).frame, set()).add(found)
    return any(len(own - {()}) > 1 for own in gaps.values())


class Told(NamedTuple):
    """A line as the solution's nearest message, and its values."""

    message: str
    numbers: list[float]
    names: list[str]

    @property
    def text(self) -> str:
        return " ".join(filter(None, [self.message, *self.names, *map(str, self.numbers)]))


class Listener:
    """Compares the lines of one case. With a `focus`, the other messages do not count."""

    def __init__(self, voice: Voice, given: Collection[str], focus: str | None = None) -> None:
        self._focus = focus
        self._voice = voice
        self._given = given
        self._told: dict[tuple[str, bool], Told | None] = {}
        self.hears_prose = not (voice.layout or voice.bare) and all(voice.messages)

    def agree(self, expected: str, actual: str) -> bool:
        if expected.rstrip() == actual.rstrip():
            return True
        voice, ours = self._voice, reading(expected, self._voice.words, self._given)
        has_words = bool(words_of(ours.frame))
        if voice.layout and (_SPACING.search(expected.rstrip()) or not has_words):
            return False
        if not any(ours):
            return expected.split() == actual.split()
        if (frame := self._frame_around(ours, actual)) is None:
            return False
        if frame.replace(" ", "") == ours.frame.replace(" ", ""):
            return True
        if bool(_NEGATIONS & set(frame.split())) != bool(_NEGATIONS & set(ours.frame.split())):
            return False
        own = _likeness(ours.frame, frame)
        if self._rival(frame, {ours.frame}) >= max(own, _ALIKE):
            return False
        has_values = ours.numbers or (ours.values and has_words)
        return (has_words and own >= _ALIKE) or bool(has_values and ours.frame in voice.steady)

    def is_about_another_message(self, line: str) -> bool:
        if self._focus is None:
            return False
        frame = reading(line, self._voice.words, self._given).frame
        other = self._rival(frame, {self._focus})
        return other >= _ALIKE and other > _likeness(self._focus, frame)

    def may_lack(self, expected: str) -> bool:
        return not expected.strip() or expected.strip() in self._voice.idle

    def may_add(self, actual: str, is_opening: bool) -> bool:
        """A banner, or a word of encouragement. `is_opening` says that nothing was typed yet."""
        voice, text = self._voice, actual.strip()
        if self.may_lack(actual):
            return True
        theirs = reading(text, voice.words, self._given)
        words = words_of(text)
        idle = {reading(it, voice.words, ()).frame for it in voice.idle}
        if words and self._rival(" ".join(words).casefold(), idle) >= _MUCH_ALIKE:
            return False
        if is_opening:
            return True
        if theirs.numbers or any(it in self._given and len(it) > 1 for it in theirs.values):
            return False
        if not words:
            return not voice.layout and all(map(words_of, voice.messages))
        return not voice.bare or (len(words) > 1 and text[0].isupper()) or text[-1] in ".!:"

    def told(self, lines: Iterable[tuple[str, bool]]) -> list[Told]:
        """Of the lines that tell anything. Each comes with whether nothing was typed yet."""
        for line in (lines := list(lines)):
            if line not in self._told:
                self._told[line] = self._as_told(*line)
        return [told for line in lines if (told := self._told[line])]

    def _as_told(self, line: str, is_opening: bool) -> Told | None:
        voice = self._voice
        frame, texts, values = reading(line, voice.words, self._given)
        # Its own words may be a message's in another form, or only a remark beside it.
        whole = " ".join(it.casefold() for it in words_of(line) if it not in self._given)
        pairs = itertools.product(voice.messages or [""], (frame, whole))
        message, frame = max(pairs, key=lambda it: _likeness(*it) if all(it) else 0)
        is_a_message = message and _likeness(message, frame) >= _MUCH_ALIKE
        is_idle = message in {reading(it, voice.words, ()).frame for it in voice.idle}
        if self.may_add(line, is_opening) and (is_idle or not is_a_message or self.may_lack(line)):
            return None
        numbers = [
            round(float(it), 2) if not it.lstrip("-").isdigit() else int(it[:99]) for it in texts
        ]
        if _likeness(message, frame) < _ALIKE or (message in voice.steady and numbers):
            message = ""
        elif _NEGATIONS.isdisjoint(frame.split()) != _NEGATIONS.isdisjoint(message.split()):
            message = frame
        names = [it for it in values if it in self._given or not (message or numbers)]
        return Told(line.rstrip() if voice.layout else message, numbers, names)

    def gist(self, expected: Sequence[str], actual: Sequence[str]) -> list[object]:
        """What a wrong text says, alike for all the ways to word it."""
        apart = self.is_about_another_message
        ours = [it for it in expected if not (self.may_lack(it) or apart(it))]
        theirs = [it for it in actual if not (self.may_add(it, False) or apart(it))]
        return [
            self._gist(one, other) if other is not None else None
            for one, other in itertools.zip_longest(ours, theirs)
        ]

    def _gist(self, expected: str | None, actual: str) -> object:
        if expected is not None and self.agree(expected, actual):
            return ""
        if self._voice.layout:
            return actual
        ours, theirs = (
            reading(it or "", self._voice.words, self._given) for it in (expected, actual)
        )
        nearest = max(
            [ours.frame, *self._voice.messages], key=lambda it: _likeness(it, theirs.frame)
        )
        message = nearest if _likeness(nearest, theirs.frame) >= _ALIKE else ours.frame
        is_negated = not _NEGATIONS.isdisjoint(theirs.frame.split())
        numbers = [f"{float(it):.2f}" if "." in it else it for it in theirs.numbers]
        return message, is_negated, numbers, theirs.values if ours.values or not numbers else ()

    def _frame_around(self, ours: Reading, line: str) -> str | None:
        """What is left of the line without our values, if it has just those."""
        frame, numbers, left = [], [], list(ours.values)
        for token in _TOKEN.finditer(line):
            text = token[0]
            if token["number"]:
                numbers.append(text)
            elif left and text == left[0]:
                del left[0]
            elif text in self._given and text.casefold() not in self._voice.words:
                return None
            else:
                frame.append(text.casefold())
        if left or len(numbers) != len(ours.numbers):
            return None
        return " ".join(frame) if all(map(_same_number, ours.numbers, numbers)) else None

    def _rival(self, frame: str, apart_from: Collection[str]) -> float:
        others = (it for it in self._voice.messages if it not in apart_from)
        return max((_likeness(it, frame) for it in others), default=0)


def same_words(one: str, other: str) -> bool:
    """Whether two texts differ only in capitals, punctuation and where their lines break."""
    tokens = [[it[0].casefold() for it in _TOKEN.finditer(text)] for text in (one, other)]
    return bool(tokens[0]) and tokens[0] == tokens[1]


def same_wording(one: str, other: str) -> bool:
    """Whether two lines are alike but for wrong numbers. A right one must be written alike."""
    if re.sub(_NUMBER, "0", one) != re.sub(_NUMBER, "0", other):
        return False
    pairs = zip(re.findall(_NUMBER, one), re.findall(_NUMBER, other), strict=False)
    return all(ours == theirs or not _same_number(ours, theirs) for ours, theirs in pairs)


def _same_number(one: str, other: str) -> bool:
    """Also where one is the other, rounded to two decimals or more."""
    if "." not in one + other and "e" not in one + other:
        return (one.lstrip("0") or "0") == (other.lstrip("0") or "0")
    first, second = float(one), float(other)
    fewest, most = sorted(len(it.partition(".")[2]) for it in (one, other))
    is_rounded = 2 <= fewest < most and abs(first - second) <= 0.5 * 10**-fewest
    return is_rounded or math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-9)


@functools.lru_cache(maxsize=4096)
def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one[:200], other[:200], autojunk=False).ratio()
