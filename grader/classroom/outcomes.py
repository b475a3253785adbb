"""What a wrong call did, without whatever two files with the same bug may differ in."""

from collections.abc import Container, Sequence
from typing import Any

from grader.authoring.call import Call
from grader.authoring.console import Mismatch
from grader.values import AnyOrder, Instance, Loosely, Raised, is_object, mapped, pack, same, show


def outcome(call: Call, classes: Container[str]) -> list[object]:
    """Only the aspects that are wrong count."""
    if stop := call.crash:
        return [stop.kind, stop.errors[-1:]]
    if odds := call.wrong_odds:
        return [odds.facet, odds.phrase if odds.facet != "often" else ""]
    found: list[object] = [call.unmet, *(["status"] if call.wrong_status else [])]
    if call.unmet or call.wrong_result:
        wanted = next(iter(call.expected_results), None)
        found += [_level(ours, it, classes) for _, ours, it in wrong_results(call, wanted)]
    for at in call.wrong_arguments:
        found += [at, _level(call.wanted(at), call.left(at), classes)]
    if call.expected_dialogue:
        found += [call.unread, _said(call, call.wrong_dialogue)]
    return found + [(name, _said(call, it)) for name, it in call.wrong_files.items()]


def wrong_results(call: Call, wanted: Any) -> Sequence[tuple[int, Any, Any]]:
    """The index, the expected value and the actual one, of each later call or of the only one."""
    result, count = call.seen.value, len(call.case.then)
    if count and all(type(it) is list and len(it) == count for it in (wanted, result)):
        pairs = enumerate(zip(wanted, result, strict=True))
        return [(at, ours, theirs) for at, (ours, theirs) in pairs if not same(ours, theirs)]
    return [(count, wanted, result)]


def _level(wanted: Any, value: Any, classes: Container[str]) -> str:
    if is_object(wanted) and type(wanted) is type(value):
        fields = {name: vars(value).get(name) for name in vars(wanted)}
        return pack([(it, fields[it]) for it in fields if not same(vars(wanted)[it], fields[it])])
    if type(wanted) is Loosely:
        wanted = wanted.value
        value = mapped(value, lambda it: list(it) if type(it) is tuple else it)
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


def _said(call: Call, difference: Mismatch | None) -> Sequence[object]:
    if difference is None:
        return ()
    expected, actual = (
        [line.text.rstrip() for line in lines if not line.optional]
        for lines in (difference.expected, difference.actual)
    )
    return call.listener.gist(expected, actual) if call.listener else "\n".join(actual).rstrip()
