"""Show dialogues and files in the record, with the first difference marked."""

from collections.abc import Iterator, Sequence

from grader.assignment.compare.call import Call
from grader.assignment.compare.text import Line, Mismatch, lines_of
from grader.core.cases.files import readable
from grader.core.printable import printable
from grader.core.record import Text, TextLine
from grader.sandbox.runner.interface import Turn

_BEFORE, _AFTER = 14, 4
_MOST_SHOWN = 20_000
_VISIBLE = str.maketrans({" ": "\u00b7", "\t": "\u2192"})


def asked_too_much(call: Call) -> bool:
    return bool(call.crash and call.crash.ran_out_of_lines and call.seen.dialogue)


def texts(call: Call) -> Iterator[Text]:
    for name, text in call.case.files.items():
        yield excerpt(f"{name} holds", lines_of([Turn(readable(text[:_MOST_SHOWN]))], False))
    found = None if call.crash and not asked_too_much(call) else call.wrong_dialogue
    if call.other_words:
        yield from _both("The words that are asked for", "Your words", call.other_words)
        return
    if found:
        yield from _both("The screen should show", "Your code showed", found)
    elif lines := lines_of(call.seen.dialogue, False):
        yield excerpt("Your code showed", lines[-_BEFORE:])
    if (
        call.unread > 0
        and not (call.case.runs or call.is_about_some_lines)
        and (call.crash or not call.expected_dialogue or not found)
    ):
        yield excerpt(
            "Still to be typed",
            lines_of([Turn("\n".join(call.case.lines[-call.unread :]))], False),
        )
    for name, found in call.wrong_files.items() if not call.crash else ():
        if found:
            yield from _both(f"{name} should hold", "Your code left in it", found)


def _both(wanted: str, got: str, found: Mismatch) -> Iterator[Text]:
    yield excerpt(wanted, found.expected, found.expected_at)
    yield excerpt(got, found.actual, found.actual_at)


def excerpt(title: str, lines: Sequence[Line], differs: int = -1) -> Text:
    first, last = max(0, differs - _BEFORE), differs + _AFTER if differs >= 0 else _BEFORE
    shown = [
        TextLine(
            text=printable(
                line.text.translate(_VISIBLE) if at == differs else line.text.expandtabs(), 200
            ),
            typed=None if line.typed is None else printable(line.typed, 200),
            differs=at == differs,
        )
        for at, line in enumerate(lines[first:last], first)
    ]
    more = TextLine(text="...", typed=None, differs=False)
    end = TextLine(
        text="(nothing more)" if lines else "(nothing)", typed=None, differs=differs >= 0
    )
    if first:
        shown.insert(0, more)
    if differs >= len(lines) or not lines:
        shown.append(end)
    elif last < len(lines):
        shown.append(more)
    return Text(title=printable(title, 100), lines=shown)
