"""Compare a dialogue, or a file's text, with what it should be, line by line."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from grader.runner.interface import Turn

Strictness = Literal["exact", "usual", "loose", "any_order"]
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
    """As a person at the keyboard would have seen it."""
    return "".join(
        f"{it.printed}{it.prompt or ''}" + ("" if it.typed is None else f"{it.typed}\n")
        for it in dialogue
    )


def lines_of(dialogue: Sequence[Turn], any_prompt: bool) -> list[Line]:
    """`any_prompt` takes any line printed right before a bare input() as perhaps its prompt."""
    lines: list[Line] = []
    pending, start = "", 0
    for turn in dialogue:
        *whole, pending = (pending + turn.printed).split("\n")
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
    """Both sides, and the index in each of the first line that differs; past the end if none."""

    expected: list[Line]
    actual: list[Line]
    expected_at: int
    actual_at: int


def mismatch(
    expected: Sequence[Turn], actual: Sequence[Turn], strictness: Strictness
) -> Mismatch | None:
    if strictness == "exact":
        left, right = (_written(dialogue) for dialogue in (expected, actual))
    else:
        left, right = lines_of(expected, False), lines_of(actual, True)
    if strictness == "any_order":
        left = _in_the_order_of(right, left)
    ours, theirs = (_compared(lines, strictness) for lines in (left, right))
    # Each state is how many lines of either side are accounted for.
    pending, reached = [(0, 0)], {(0, 0)}
    while pending:
        one, other = pending.pop()
        wanted, found = ours[one : one + 1], theirs[other : other + 1]
        if not (wanted or found):
            return None
        moves = []
        if any(optional for _, optional in wanted):
            moves.append((one + 1, other))
        if any(optional for _, optional in found):
            moves.append((one, other + 1))
        if wanted and found and wanted[0][0] == found[0][0]:
            moves.append((one + 1, other + 1))
        pending += [move for move in moves if move not in reached]
        reached.update(moves)
    return Mismatch(left, right, *max(reached, key=lambda state: (sum(state), state)))


def _in_the_order_of(model: list[Line], lines: list[Line]) -> list[Line]:
    """The lines that the model has, in its order, and then the others."""
    rest, ordered = list(lines), []
    for line in model:
        if twin := next((it for it in rest if it.text.rstrip() == line.text.rstrip()), None):
            rest.remove(twin)
            ordered.append(twin)
    return ordered + rest


def _written(dialogue: Sequence[Turn]) -> list[Line]:
    """All that the program wrote, prompts included."""
    text = "".join(turn.printed + (turn.prompt or "") for turn in dialogue)
    return lines_of([Turn(text + "\n")], False)


def _compared(lines: list[Line], strictness: Strictness) -> list[tuple[str | None, bool]]:
    """What counts of each line, and whether it may be left out."""
    if strictness == "exact":
        return [(line.text, False) for line in lines]
    texts = [
        " ".join(it.text.lower().split()) if strictness == "loose" else it.text.rstrip()
        for it in lines
    ]
    last = max((at for at, text in enumerate(texts) if text and not lines[at].asks), default=-1)
    return [
        (
            None if line.asks else text,
            line.optional or (not text and (at > last or strictness == "loose")),
        )
        for at, (line, text) in enumerate(zip(lines, texts, strict=True))
    ]
