"""Compare a dialogue, or a file's text, with what it should be, line by line."""

import itertools
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from grader.assignment.compare.matching import Matcher
from grader.assignment.compare.messages import same_wording, same_words
from grader.core.values import about, same
from grader.sandbox.runner.interface import Turn

Strictness = Literal["exact", "usual", "loose", "meaning", "words", "wording"]
_LIKE_A_PROMPT = re.compile(r"[:?>]\s*$")


class Line(NamedTuple):
    """A line of the screen. `start` is where it begins in all that was printed.

    `optional` says that it is, or may well be, a prompt.
    """

    text: str
    start: int
    optional: bool = False
    typed: str | None = None
    asks: bool = False


def screen(dialogue: Sequence[Turn]) -> str:
    """Return the dialogue as a person at the keyboard would have seen it."""
    return "".join(
        f"{turn.printed}{turn.prompt or ''}" + ("" if turn.typed is None else f"{turn.typed}\n")
        for turn in dialogue
    )


def lines_of(dialogue: Sequence[Turn], any_prompt: bool) -> list[Line]:
    """Split a dialogue into the lines of the screen.

    `any_prompt` takes any line printed right before a bare input() as perhaps its prompt.
    """
    lines: list[Line] = []
    pending, start, has_ended = "", 0, False
    for turn in dialogue:
        *whole, pending = (pending + turn.printed).split("\n")
        # At the end of the input nobody has pressed Enter, so a program may end that line itself.
        if has_ended and whole[:1] == [""]:
            whole, start = whole[1:], start + 1
        has_ended = turn.prompt is not None and turn.typed is None
        for text in whole:
            lines.append(Line(text.removesuffix("\r"), start))
            start += len(text) + 1
        if turn.prompt is not None:
            *above, last = (pending + turn.prompt).split("\n")
            bare = whole and not (above or last.strip(" >:"))
            if bare and (any_prompt or _LIKE_A_PROMPT.search(whole[-1])):
                lines[-1] = lines[-1]._replace(optional=True)
            lines += [Line(text, start, True) for text in above]
            lines.append(Line(last, start, True, turn.typed, True))
            pending, start = "", start + len(pending)
    if pending:
        lines.append(Line(pending, start))
    return lines


class Mismatch(NamedTuple):
    """Holds both sides, and the index in each of the first line that differs, or past its end."""

    expected: list[Line]
    actual: list[Line]
    expected_at: int
    actual_at: int


def mismatch(
    expected: Sequence[Turn],
    actual: Sequence[Turn],
    strictness: Strictness,
    any_order: bool = False,
    matcher: Matcher | None = None,
) -> Mismatch | None:
    """Find where two dialogues differ. A `matcher` compares differing lines by what they say."""
    if strictness == "exact":
        left, right = (_written(dialogue) for dialogue in (expected, actual))
    else:
        left, right = lines_of(expected, False), lines_of(actual, True)
        # On the screen, `[1, 2]` is more likely a printed list than JSON.
        if '"' in screen(expected) and (both := as_data(screen(expected), screen(actual))):
            return data_mismatch(*both)
    if any_order:
        left = _in_the_order_of(right, left, matcher)
    ours, theirs = (_compared(lines, strictness) for lines in (left, right))

    def agree(one: int, other: int) -> bool:
        wanted, found = ours[one][0], theirs[other][0]
        if strictness == "wording" and wanted and found:
            return same_wording(wanted, found)
        return wanted == found

    reached = _furthest(
        [optional for _, optional in ours],
        [optional for _, optional in theirs],
        agree,
    )
    if reached and matcher:
        reached = _furthest_in_meaning(left, right, matcher)
    return Mismatch(left, right, *reached) if reached else None


def as_data(*texts: str) -> list[Any]:
    """Return what the texts hold, if each is a list or an object in JSON, or else an empty list."""
    if not all(text.lstrip()[:1] in ("[", "{") for text in texts):
        return []
    try:
        return [json.loads(text) for text in texts]
    except (RecursionError, ValueError):
        return []


def data_mismatch(expected: Any, actual: Any) -> Mismatch | None:
    """Compare data, and show a difference with both sides laid out alike."""
    if same(about(expected), actual):
        return None
    one, other = (
        json.dumps(data, indent=1, sort_keys=True, ensure_ascii=False)
        for data in (expected, actual)
    )
    return mismatch([Turn(one)], [Turn(other)], "exact")


def other_words(
    expected: Sequence[Turn], actual: Sequence[Turn], matcher: Matcher
) -> Mismatch | None:
    """Find a line that says the right thing in other words, or a fixed line that is missing."""
    left, right = lines_of(expected, False), lines_of(actual, True)
    said = {line.text: at for at, line in reversed(list(enumerate(right))) if not line.asks}
    for at, line in enumerate(left):
        if line.optional or line.text in said:
            continue
        for text, place in reversed(said.items()):
            if matcher.is_reworded(line.text, text):
                return Mismatch(left, right, at, place)
        is_fixed = line.text.strip() in matcher.messages.fixed
        if is_fixed and not any(matcher.agree(line.text, text) for text in said):
            return Mismatch(left, right, at, min(at, len(right)))
    return None


def _furthest_in_meaning(
    left: list[Line], right: list[Line], matcher: Matcher
) -> tuple[int, int] | None:
    ours, theirs = ([line.text for line in lines if not line.optional] for lines in (left, right))
    breaks_elsewhere = matcher.is_prose and len(ours) != len(theirs)
    if breaks_elsewhere and same_words("\n".join(ours), "\n".join(theirs)):
        return None
    first_question = next((at for at, line in enumerate(right) if line.asks), 0)
    prompts = {line.text.strip() for line in left if line.asks}

    def agree(one: int, other: int) -> bool:
        wanted, found = left[one], right[other]
        is_only_a_prompt = found.asks and found.text.strip() in prompts
        if is_only_a_prompt and not wanted.optional:
            return wanted.text.strip() == found.text.strip()
        return matcher.agree(wanted.text, found.text)

    return _furthest(
        [line.optional or matcher.may_lack(line.text) for line in left],
        [
            line.optional or matcher.may_add(line.text, at < first_question)
            for at, line in enumerate(right)
        ],
        agree,
    )


def _furthest(
    ours: Sequence[bool], theirs: Sequence[bool], agree: Callable[[int, int], bool]
) -> tuple[int, int] | None:
    """Return how many lines of either side can be accounted for, or None if all can.

    Each side says, for each of its lines, whether that may be left out.
    """
    pending, reached = [(0, 0)], {(0, 0)}
    while pending:
        one, other = pending.pop()
        wanted, found = ours[one : one + 1], theirs[other : other + 1]
        if not (wanted or found):
            return None
        moves = []
        if any(wanted):
            moves.append((one + 1, other))
        if any(found):
            moves.append((one, other + 1))
        if wanted and found and agree(one, other):
            moves.append((one + 1, other + 1))
        pending += [move for move in moves if move not in reached]
        reached.update(moves)
    return max(reached, key=lambda state: (sum(state), state))


def _in_the_order_of(model: list[Line], lines: list[Line], matcher: Matcher | None) -> list[Line]:
    """Put the lines that the model has into its order.

    Each other line stays behind the one that it follows, but for empty ones, which go last.
    """
    rest, order = dict(enumerate(lines)), []
    for line in model:
        equal = (at for at, other in rest.items() if other.text.rstrip() == line.text.rstrip())
        alike = (
            at for at, other in rest.items() if matcher and matcher.agree(other.text, line.text)
        )
        if (twin := next(itertools.chain(equal, alike), None)) is not None:
            del rest[twin]
            order.append(twin)
    empty = [at for at, line in rest.items() if not line.text.strip()]
    for at in sorted(rest.keys() - empty):
        before = max((placed for placed in order if placed < at), default=None)
        order.insert(0 if before is None else order.index(before) + 1, at)
    return [lines[at] for at in (*order, *empty)]


def _written(dialogue: Sequence[Turn]) -> list[Line]:
    """Return all that the program wrote, prompts included."""
    text = "".join(turn.printed + (turn.prompt or "") for turn in dialogue)
    return lines_of([Turn(text + "\n")], False)


def _compared(lines: list[Line], strictness: Strictness) -> list[tuple[str | None, bool]]:
    """Return what counts of each line, and whether it may be left out."""
    if strictness == "exact":
        return [(line.text, False) for line in lines]
    texts = [
        " ".join(line.text.lower().split()) if strictness == "loose" else line.text.rstrip()
        for line in lines
    ]
    last = max((at for at, text in enumerate(texts) if text and not lines[at].asks), default=-1)
    return [
        (
            None if line.asks else text,
            line.optional or (not text and (at > last or strictness == "loose")),
        )
        for at, (line, text) in enumerate(zip(lines, texts, strict=True))
    ]
