"""Describes what a wrong call did, without whatever two files with the same bug may differ in."""

from collections.abc import Container, Sequence
from typing import Any

from grader.assignment.compare.call import Call
from grader.assignment.compare.differences import Difference, differences
from grader.assignment.compare.text import Mismatch
from grader.core.values import (
    AnyOrder,
    Instance,
    Loosely,
    Raised,
    is_object,
    mapped,
    pack,
    same,
    show,
)


def outcome(call: Call, classes: Container[str]) -> list[object]:
    """Return only what is wrong with a call.

    Groups' ids, which rulings name, are digests of this.
    """
    found = differences(call)
    match found[:1]:
        case [Difference("stop", actual=stop)]:
            return [stop.kind, stop.errors[-1:]]
        case [Difference("odds", actual=odds)]:
            return [odds.facet, odds.phrase if odds.facet != "often" else ""]
        case [Difference("words", actual=mismatch)]:
            return ["words", _other_words(call, mismatch)]
    pieces: list[object] = [call.unmet]
    for kind, expected, actual, _, at in found:
        if kind == "status":
            pieces.append("status")
        elif kind == "result":
            pieces.append(_level(next(iter(expected), None), actual, classes))
        elif kind == "argument":
            pieces += [at, _level(expected, actual, classes)]
    if call.expected_dialogue:
        unread = call.unread if any(difference.kind == "unread" for difference in found) else 0
        screen = next(
            (difference.actual for difference in found if difference.kind == "screen"), None
        )
        pieces += [unread, _gist_of_output(call, screen)]
    return pieces + [
        (difference.name, _gist_of_output(call, difference.actual))
        for difference in found
        if difference.kind == "file"
    ]


def _other_words(call: Call, mismatch: Mismatch) -> str:
    lines = mismatch.actual[mismatch.actual_at :]
    return call.matcher.theirs(lines[0].text).message if lines and call.matcher else ""


def _level(wanted: Any, value: Any, classes: Container[str]) -> str:
    if is_object(wanted) and type(wanted) is type(value):
        fields = {name: vars(value).get(name) for name in vars(wanted)}
        return pack(
            [
                (field, fields[field])
                for field in fields
                if not same(vars(wanted)[field], fields[field])
            ]
        )
    if type(wanted) is Loosely:
        wanted = wanted.value
        value = mapped(value, lambda item: list(item) if type(item) is tuple else item)
    if type(wanted) is AnyOrder and type(value) in (list, tuple, str):
        value = sorted(value, key=show)
    return pack(mapped(value, _levelled), classes)


def _levelled(value: Any) -> Any:
    if type(value) is float:
        return float(f"{value:.6g}") + 0.0
    if type(value) is dict:
        return dict(sorted(value.items(), key=lambda item: show(item[0])))
    if type(value) is Raised:
        return Raised(value.names[-1:], 0)
    if type(value) is Instance and value.args:
        return Instance(value.name, value.args, {})
    return value


def _gist_of_output(call: Call, difference: Mismatch | None) -> Sequence[object]:
    if difference is None:
        return ()
    expected, actual = (
        [line.text.rstrip() for line in lines if not line.optional]
        for lines in (difference.expected, difference.actual)
    )
    return call.matcher.gist(expected, actual) if call.matcher else "\n".join(actual).rstrip()
