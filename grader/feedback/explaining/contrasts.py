"""Say what two texts or values differ in, and find those two in what a failed test says."""

import ast
import difflib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from grader.core.printable import counted, printable
from grader.core.values import same, show
from grader.feedback.explaining.failed_test_runs import Printed, TracedRun
from grader.sandbox.runner.sessions import Result
from grader.sandbox.runner.traces import UNKNOWN

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")""")
_COMPARED = re.compile(
    r"^(?:\w*Error: )?(?:\w+ differ: )?(?:assert (.+?) (?:==|is) (.+)|(.+?) != (.+?)(?: : .*)?)$"
)
_ALL_WAYS = ("capitals", "spaces", "punctuation")
_MARKS = {"spaces": r"\s", "punctuation": r"(?!(?<=\d)\.\d|-\d)[^\w\s]"}
_KINDS = {
    bool: "True or False",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    tuple: "a tuple",
    dict: "a dictionary",
    set: "a set",
}
_MOST_LINES, _LONGEST_LINE = 150, 200


class Contrast(NamedTuple):
    """A difference, as a sentence in `words`.

    `wanted` and `found` are set if one line stands for another.
    """

    words: str
    wanted: str = ""
    found: str = ""
    printed: Printed | None = None


def quoted(text: str) -> str:
    return f'"{printable(text, 70)}"'


def text_difference(wanted: str, found: str) -> str:
    """Complete "They differ ...", or return nothing if the two have too little in common."""
    if wanted == found:
        return ""
    for count in (1, 2, 3):
        for ways in itertools.combinations(_ALL_WAYS, count):
            if (rest := _without(wanted, ways)) and rest == _without(found, ways):
                return f"only in {' and '.join(filter(None, (', '.join(ways[:-1]), ways[-1])))}"
    if _NUMBER.sub("0", wanted).split() == _NUMBER.sub("0", found).split():
        numbers = zip(_NUMBER.findall(wanted), _NUMBER.findall(found), strict=False)
        pairs = [(one, other) for one, other in numbers if one != other]
        kinds = {_number_difference(*pair) for pair in pairs}
        kind = kinds.pop() if len(kinds) == 1 else "in a number"
        return printable(f"{kind}: {pairs[0][1]} for {pairs[0][0]}") if pairs else ""
    if not (pieces := differing_words(wanted, found)):
        return ""
    one, other = (piece.strip() for piece in pieces)
    if one and other:
        return f"in the wording: {quoted(other)} for {quoted(one)}"
    return f"in that {quoted(one or other)} is {'missing' if one else 'added'}"


def differing_words(wanted: str, found: str) -> tuple[str, str] | None:
    """Return what is left of two similar lines without the words that start and end both."""
    one, other = (re.findall(r"\w+|\W", text) for text in (wanted, found))
    for end in (0, -1):
        while one and other and one[end] == other[end]:
            del one[end], other[end]
    return ("".join(one), "".join(other)) if _likeness(wanted, found) >= 0.7 else None


def _without(text: str, ways: Sequence[str]) -> str:
    for way in reversed(ways):
        text = re.sub(_MARKS[way], "", text) if way in _MARKS else text.casefold()
    return text


def _number_difference(one: str, other: str) -> str:
    fewer, more = sorted(len(number.partition(".")[2]) for number in (one, other))
    if float(one) == float(other) and fewer != more:
        return "in how a number is written"
    is_rounded = fewer != more and abs(float(one) - float(other)) <= 0.5 * 10.0**-fewer
    return "in the rounding of a number" if is_rounded else "in a number"


def _likeness(one: str, other: str) -> float:
    """Rate from 0 to 1 how alike two texts are. Numbers, capitals and spaces hardly count."""
    plain = ["".join(_NUMBER.sub("0", text).lower().split()) for text in (one, other)]
    matcher = difflib.SequenceMatcher(None, plain[0][:_LONGEST_LINE], plain[1][:_LONGEST_LINE])
    return matcher.ratio() if matcher.quick_ratio() >= 0.6 else 0


def value_difference(wanted: Any, found: Any) -> str:
    """Return a sentence about an answer, where there is more to say than that it is another."""
    kinds = [_KINDS.get(type(value)) for value in (wanted, found)]
    if not all(kinds) or same(wanted, found):
        return ""
    if kinds[0] != kinds[1]:
        return f"The answer is {kinds[1]}, where {kinds[0]} is expected."
    match wanted:
        case str():
            if contrast := _of_lines(wanted.split("\n"), found.split("\n")):
                return contrast.words
            if wanted.split() == found.split():
                return "The answer differs only in the spaces at the ends of its lines."
        case float() | int() if float in (type(wanted), type(found)):
            is_plain = all(_NUMBER.fullmatch(repr(number)[:40]) for number in (wanted, found))
            if is_plain and "rounding" in _number_difference(repr(wanted), repr(found)):
                return "The answer and the expected number are the same once both are rounded."
        case list() | tuple() | set() | dict():
            return _item_difference(wanted, found)
    return ""


def _item_difference(wanted: Any, found: Any) -> str:
    noun = "key" if type(wanted) is dict else "item"
    lacking, extra = list(wanted), []
    for item in found:
        lacking.remove(item) if item in lacking else extra.append(item)
    if lacking and extra:
        return ""
    if odd := lacking or extra:
        verb = "lacks {}" if lacking else "has {} too many"
        first = f"{'such as' if odd[1:] else 'namely'} {printable(show(odd[0]), 60)}"
        return f"The answer {verb.format(counted(len(odd), noun))}, {first}."
    if type(wanted) is not dict:
        return "The answer has the right items in the wrong order." if wanted != found else ""
    for key in (key for key in wanted if wanted[key] != found[key]):
        key_text, one, other = (
            printable(show(value), 60) for value in (key, wanted[key], found[key])
        )
        return f"Under the key {key_text} the answer has {other}, where {one} is expected."
    return ""


def compared_values(result: Result) -> tuple[Any, Any] | None:
    """Return the two sides of the failed comparison. Only a tool's own are in a known order."""
    sides: list[Sequence[str]] = [(result.expected, result.got)]
    for line in result.message.splitlines()[:_MOST_LINES]:
        if found := _COMPARED.match(line[:2000].strip()):
            sides.append(list(filter(None, found.groups())))
    for texts in sides:
        one, other = (_literal(text) for text in texts)
        if one is not UNKNOWN and other is not UNKNOWN:
            return one, other
    return None


def expected_instead_of(returned: Any, result: Result) -> Any:
    """Return the other side of the failed comparison, or else UNKNOWN."""
    sides = compared_values(result) or ()
    others = [side for side in sides if type(side) is not type(returned) or side != returned]
    return others[0] if len(others) == 1 else UNKNOWN


def _literal(text: str) -> Any:
    """Return the text's value, or UNKNOWN, also if a tool has cut it short with dots or a count."""
    try:
        return UNKNOWN if re.search(r"\.\.\.|\[\d+ chars\]", text) else ast.literal_eval(text)
    except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return UNKNOWN


def contrast_in(run: TracedRun, result: Result) -> Contrast | None:
    """Compare what the code printed with what the test wants of it."""
    lines = [line for line in run.printed[-_MOST_LINES:] if line.text.strip()]
    if result.stop or not lines:
        return None
    answers = [line.text for line in run.printed if not line.is_a_prompt]
    screen, found = "\n".join(answers).strip(), None
    sides = [side for side in compared_values(result) or () if type(side) is str]
    others = [side for side in sides if side.strip() != screen]
    if result.expected and result.got.strip() and "..." not in result.expected:
        expected, got = (text.strip("\n").split("\n") for text in (result.expected, result.got))
        is_printed = any(line.text.strip() in result.got for line in lines if not line.is_a_prompt)
        found = _of_lines(expected, got) if is_printed else None
    elif len(sides) == 2 and len(others) == 1:
        found = _of_lines(others[0].strip("\n").split("\n"), answers)
    if not found:
        return _nearest(result, lines)
    own = (line for line in lines if found.found.strip().endswith(line.text.strip()))
    return found._replace(printed=max(own, key=lambda line: len(line.text), default=None))


def _of_lines(expected: Sequence[str], got: Sequence[str]) -> Contrast | None:
    """Describe the first difference. A test may disregard spaces at a line's end."""
    ours, theirs = ([line.rstrip() for line in side[:_MOST_LINES]] for side in (expected, got))
    changes = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    if ours != theirs and sorted(ours) == sorted(theirs):
        return Contrast("The right lines come in the wrong order.")
    for tag, start, end, first, last in changes:
        wanted, found = "".join(ours[start:end][:1]), "".join(theirs[first:last][:1])
        if tag == "delete":
            return Contrast(f"{_a_line(wanted)} is missing.")
        if tag == "insert":
            return Contrast(f"{_a_line(found)} is one too many there.", found=found)
        if tag == "replace":
            return _pair(wanted, found, f"Where {quoted(wanted)} is expected, your code gives")
    return None


def _a_line(text: str) -> str:
    return f"The line {quoted(text)}" if text else "An empty line"


def _pair(wanted: str, found: str, lead: str) -> Contrast:
    difference = text_difference(wanted, found)
    words = f"{lead} {quoted(found)}. They differ {difference}." if difference else ""
    return Contrast(words, wanted, found)


def _nearest(result: Result, lines: Sequence[Printed]) -> Contrast | None:
    """Find a text in the message that was never printed, but is much like one that was."""
    said = f"{result.expected}\n{result.message}"
    screen = "\n".join(line.text for line in lines)
    pairs = []
    for wanted in dict.fromkeys(_texts_in(said)):
        if wanted in screen or not re.search(r"[^\W\d]{2}", wanted) or "..." in wanted:
            continue
        for line in lines:
            found = line.text.strip()
            # The message may quote the printed line within a sentence, or in small letters.
            is_an_echo = found in wanted or (
                found not in said and _without(found, _ALL_WAYS) == _without(wanted, _ALL_WAYS)
            )
            is_an_echo &= not (wanted.startswith(found) and wanted[len(found)].isalnum())
            if not is_an_echo and (likeness := _likeness(wanted, found)) >= 0.85:
                pairs.append(((likeness, -_distance(wanted, found)), wanted, line))
    if not pairs:
        return None
    _, wanted, line = max(pairs, key=lambda pair: pair[0])
    lead = f"The test looks for {quoted(wanted)}. The nearest that your code printed is"
    return _pair(wanted, line.text.strip(), lead)._replace(printed=line)


def _distance(one: str, other: str) -> float:
    numbers = (map(float, _NUMBER.findall(text[:_LONGEST_LINE])) for text in (one, other))
    return math.fsum(abs(left - right) for left, right in zip(*numbers, strict=False))


def _texts_in(message: str) -> Iterator[str]:
    """Yield its lines, without the marks of a diff, and the lines of the strings in them."""
    for line in message.splitlines()[:_MOST_LINES]:
        if len(line) <= _LONGEST_LINE and not _QUOTED.fullmatch(line.strip()):
            yield re.sub(r"^[-+] ", "", line.strip()).strip()
        for literal in _QUOTED.findall(line[:2000])[:4]:
            if type(text := _literal(literal)) is str:
                yield from (piece.strip() for piece in text.splitlines()[:10])
