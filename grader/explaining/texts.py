"""Dialogues and files as the record shows them, with the first difference marked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.authoring.call import Call
from grader.authoring.console import Line, Mismatch, lines_of
from grader.cases.files import readable
from grader.printable import printable
from grader.record import Text, TextLine
from grader.runner.interface import Turn

_BEFORE, _AFTER = 14, 4
_MOST_SHOWN = 20_000
_VISIBLE = str.maketrans({" ": "\u00b7", "\t": "\u2192"})


class Fault(NamedTuple):
    """`words` complete "The call ..." or "The program ..."."""

    kind: str
    words: str


def faults(call: Call) -> Iterator[Fault]:
    typed = len(call.case.lines)
    if asked_too_much(call):
        words = f"asked for one line too many: it called input() again after the last of {typed}"
        yield Fault("asks_more", words)
    elif call.expected_dialogue and call.unread > 0:
        words = f"asked for too few lines: it read {typed - call.unread} of the {typed} typed"
        yield Fault("asks_less", words)
    elif found := call.wrong_dialogue:
        if found.actual_at >= len(found.actual):
            yield Fault("prints_less", "printed too little" if found.actual else "printed nothing")
        elif found.expected_at >= len(found.expected):
            yield Fault("prints_more", "printed too much")
        else:
            yield Fault("prints_other", "printed a wrong line")
    for name, found in call.wrong_files.items():
        if found:
            yield Fault("writes_other", f"left the wrong text in {name}")
        elif name in call.seen.removed:
            yield Fault("removes", f"removed {name}")
        elif name in call.case.files:
            yield Fault("keeps", f"did not remove {name}")
        else:
            yield Fault("writes_nothing", f"did not write {name}")


def asked_too_much(call: Call) -> bool:
    return bool(call.crash and call.crash.ran_out_of_lines and call.seen.dialogue)


def texts(call: Call) -> Iterator[Text]:
    for name, text in call.case.files.items():
        yield excerpt(f"{name} holds", lines_of([Turn(readable(text[:_MOST_SHOWN]))], False))
    found = None if call.crash and not asked_too_much(call) else call.wrong_dialogue
    if found:
        yield from _both("The screen should show", "Your code showed", found)
    elif lines := lines_of(call.seen.dialogue, False):
        yield excerpt("Your code showed", lines[-_BEFORE:])
    if (
        call.unread > 0
        and not call.case.runs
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
