"""Describes what a file does where it differs from the assignment, Part by Part.

A slip is one wrong outcome on one case, as two short digests. Files with the same slips behave
alike, and the digest of those slips is their group's id, so it does not depend on the class.
"""

import functools
import math
import sys
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from grader.assignment.compare.call import Call
from grader.assignment.compare.differences import Difference, differences
from grader.assignment.compare.text import Mismatch
from grader.assignment.part import WORDING, Check, Part
from grader.assignment.suite import Suite
from grader.classroom.groups.witness import (
    Action,
    Witness,
    witness,
    witness_of_a_call,
    witness_of_a_test,
)
from grader.core.cases.digest import DIGEST_BYTES, digest, digest_of
from grader.core.record import Record, checks_of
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
from grader.sandbox.runner.sessions import Result
from grader.scoring.stubs import stub_call
from grader.scoring.verdicts import RecordedVerdict, Verdict


def outcome(call: Call, classes: Container[str]) -> list[object]:
    """Return what is wrong with a call, without whatever two files with the same bug may differ in.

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


# A stub's right answers are luck, so an accepted behaviour earns it nothing.
# What is "untested" passes a course's tests, and fails the added check. A student's own
# tests are grouped by the bugs that each file "misses".
Kind = Literal["differs", "untested", "misses", "open", "stub", "unwritten", "unloaded"]
# About how many calls are kept of each behaviour.
_WITNESSES = 24


class Behaviour(NamedTuple):
    """Describes how one file differs from the assignment on one Part.

    `slips` has those of each failed check that is worth points, with spaces between them. `shown`
    is the witness's slip. `wording` names the check of the wording alone, if others fail too; it
    does not decide the group. `unfinished` checks may have slips that were not seen. `questions`
    has a witness for each open question that the file answers differently. `credit` has the points
    of each failed test that gives or takes some, less its bonus. `others` has witnesses of some
    more slips, to tell this behaviour from one that has the first. A behaviour that `is_second` is
    an "untested" one, of a file that fails other tests of the Part.
    """

    part: int
    group: str
    kind: Kind
    witness: Witness
    shown: str = ""
    slips: Mapping[str, str] = {}
    wording: str = ""
    unfinished: Sequence[str] = ()
    questions: Mapping[str, Witness] = {}
    credit: Mapping[str, float] = {}
    others: Mapping[str, Witness] = {}
    is_second: bool = False

    @property
    def whole_group(self) -> str:
        """Return the group's id. A file that does not load is in one group for all its Parts."""
        return f"load-{digest(self.shown)}" if self.kind == "unloaded" else self.group

    @property
    def defining(self) -> set[str]:
        """Return the slips that all members of the group share."""
        own = (slips for check, slips in self.slips.items() if check != self.wording)
        return {slip for slips in own for slip in slips.split()}

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Behaviour":
        stored = cls(*fields)
        return stored._replace(
            witness=Witness.from_json(stored.witness),
            slips={check: sys.intern(slips) for check, slips in stored.slips.items()},
            questions={
                check: Witness.from_json(fields_of_witness)
                for check, fields_of_witness in stored.questions.items()
            },
            others={
                slip: Witness.from_json(fields_of_witness)
                for slip, fields_of_witness in stored.others.items()
            },
        )


def case_of(slip: str) -> str:
    return slip[: 2 * DIGEST_BYTES]


def behaviours(suite: Suite, verdicts: Mapping[Check, Verdict]) -> Iterator[Behaviour]:
    for part in dict.fromkeys(check.part for check, verdict in verdicts.items() if verdict.flaw):
        own = {check: verdicts[check] for check in part.checks if check in verdicts}
        if not suite.assignment.tests:
            yield _behaviour(suite, part, own)
        elif any(
            verdict.flaw and (verdict.result or verdict.shown_by or check.points)
            for check, verdict in own.items()
        ):
            yield _under_tests(part, own)
            if added := _beside_failed_tests(own):
                yield _under_tests(part, added)._replace(is_second=True)


def without_calls(checks: Sequence[Check], kind: Kind, got: Action) -> Behaviour:
    """Return the behaviour of a Part that fails all of these checks, its own, for one reason."""
    part, slip = checks[0].part, digest(kind) + digest(got)
    slips = {check.id: slip for check in checks if check.points}
    shown = Witness(part.signature, Action("have", "it"), got)
    return Behaviour(part.number, _group_id(part, [slip]), kind, shown, slip, slips)


def missed_bugs(part: Part, record: Record) -> Iterator[Behaviour]:
    """Yield the behaviour on the Part for the student's own tests, if they miss any bug."""
    failed = {check["id"] for check in checks_of(record) if check["outcome"] == "failed"}
    numbers = [at for at, check in enumerate(part.checks) if check.points and check.id in failed]
    if numbers:
        slips = {part.checks[at].id: digest(at) + digest("missed") for at in numbers}
        bugs = f"{'bugs' if numbers[1:] else 'bug'} {', '.join(map(str, numbers))}"
        bugs = "every bug" if len(numbers) == len(part.checks) - 1 else bugs
        shown = Witness("their tests", Action("find", bugs), Action("overlook", bugs))
        yield Behaviour(part.number, _group_id(part, slips.values()), "misses", shown, "", slips)


def _behaviour(suite: Suite, part: Part, verdicts: Mapping[Check, Verdict]) -> Behaviour:
    scored = {check: verdict for check, verdict in verdicts.items() if check.points}
    flaws = {check: verdict.flaw for check, verdict in verdicts.items() if verdict.flaw}
    lost = [check for check in scored if check in flaws]
    kinds = {flaws[check].kind for check in lost}
    if kinds & {"missing", "not_started"}:
        return without_calls(list(scored), "unwritten", Action("lack", "it"))
    kind: Kind = "differs" if lost else "open"
    if kinds & {"constant", "by_rote"} or (len(lost) == len(scored) > 1 and stub_call(scored)):
        kind = "stub"

    slips = {check: _slips(suite, check, verdicts[check]) for check in lost or flaws}
    deciding = [check for check in slips if check.group != WORDING] or list(slips)
    witnesses = {check: witness(suite.assignment, check, verdicts[check]) for check in flaws}
    smallest = min(
        deciding, key=lambda check: (flaws[check].kind != "call", len(witnesses[check].call))
    )
    judged = [(RecordedVerdict(suite, check, verdicts[check]), slips[check]) for check in deciding]
    return Behaviour(
        part=part.number,
        group=_group_id(part, (slip for check in deciding for slip in slips[check])),
        kind=kind,
        witness=witnesses[smallest],
        shown=slips[smallest][0],
        slips={check.id: " ".join(slips[check]) for check in lost},
        wording=next((check.id for check in lost if check not in deciding), ""),
        unfinished=[check.id for check in lost if not _is_whole(suite, check, verdicts[check])],
        questions={check.id: example for check, example in witnesses.items() if not check.points},
        others=_other_witnesses(judged) if kind == "differs" else {},
    )


def _under_tests(part: Part, verdicts: Mapping[Check, Verdict]) -> Behaviour:
    """Describe a Part under a course's tests. The added check decides only if those all pass."""
    flawed = {check: verdict for check, verdict in verdicts.items() if verdict.flaw}
    failed = {check: verdict for check, verdict in flawed.items() if check.kind == "test"}
    slips, witnesses = {}, {}
    for check, verdict in flawed.items():
        shown, result = verdict.shown_by, verdict.result or Result(False)
        if shown and shown.verdict.flaw and shown.verdict.flaw.kind == "call":
            slips[check] = _slips(*shown)
            witnesses[check] = witness(shown.suite.assignment, shown.check, shown.verdict)
        else:
            witnesses[check] = witness_of_a_test(check, result)
            slips[check] = [digest(check.id) + digest(witnesses[check].got)]
    deciding = list(failed or flawed)
    first = min(
        deciding, key=lambda check: (not flawed[check].shown_by, len(witnesses[check].call))
    )
    named = (f"{check.id} {slip}" for check in deciding for slip in slips[check])
    credit = {check.id: (own.score or 0) - own.bonus for check, own in failed.items()}
    costly = [check for check in flawed if check.points or credit.get(check.id) or not failed]
    return Behaviour(
        part=part.number,
        group=_group_id(part, named),
        kind="differs" if failed else "untested",
        witness=witnesses[first],
        shown=slips[first][0],
        slips={check.id: " ".join(slips[check]) for check in costly},
        credit={check: points for check, points in credit.items() if points},
        others={slips[check][0]: witnesses[check] for check in deciding}
        | _other_witnesses(
            [(recorded, slips[check]) for check in deciding if (recorded := flawed[check].shown_by)]
        ),
    )


def _beside_failed_tests(verdicts: Mapping[Check, Verdict]) -> dict[Check, Verdict]:
    """Return the added check, if it finds a bug in another function than those that fail tests."""
    tests = [verdict for check, verdict in verdicts.items() if check.kind == "test"]
    failed = [verdict for verdict in tests if verdict.flaw]
    if len(failed) in (0, len(tests)):
        return {}
    at_fault = {verdict.shown_by.check.part.function for verdict in failed if verdict.shown_by}
    return {
        check: verdict
        for check, verdict in verdicts.items()
        if check.kind == "added" and verdict.shown_by
        if verdict.shown_by.check.part.function not in at_fault
    }


def _other_witnesses(judged: Sequence[tuple[RecordedVerdict, list[str]]]) -> dict[str, Witness]:
    """Return witnesses of each check's wrong calls, spread evenly over its cases."""
    found = {}
    for (suite, check, verdict), slips in judged:
        wrong = [call for call in verdict.calls if not call.passed]
        if verdict.flaw and verdict.flaw.kind == "call" and len(wrong) == len(slips):
            step = math.ceil(len(wrong) * len(judged) / _WITNESSES)
            for slip, call in list(zip(slips, wrong, strict=True))[::step]:
                found[slip] = witness_of_a_call(suite.assignment, check, call)
    return found


def _slips(suite: Suite, check: Check, verdict: Verdict) -> list[str]:
    flaw = verdict.flaw
    assert flaw
    wrong = [(at, call) for at, call in enumerate(verdict.calls) if not call.passed]
    # Where a whole check runs out of time, the call at which it does so is chance.
    if not wrong or not all(map(_is_repeatable, verdict.calls[-1:])):
        return [digest(check.id) + digest(flaw.kind)]
    classes = suite.assignment.classes
    return [_case(suite, check.id, at) + digest(outcome(call, classes)) for at, call in wrong]


def _is_repeatable(call: Call) -> bool:
    return not call.seen.stop or call.seen.stop.is_repeatable


def _is_whole(suite: Suite, check: Check, verdict: Verdict) -> bool:
    if not check.cases:
        return not check.is_series
    is_cut_short = len(verdict.calls) < suite.batches[check.id].count
    return not is_cut_short and all(map(_is_repeatable, verdict.calls[-1:]))


@functools.lru_cache(maxsize=100_000)
def _case(suite: Suite, check: str, index: int) -> str:
    return digest_of(suite.batches[check].cases[index], suite.assignment.classes)


def _group_id(part: Part, slips: Iterable[str]) -> str:
    """Return a group's id, which no spreadsheet takes for a number or a date."""
    return f"p{part.number}-{digest([part.function, *sorted(set(slips))])}"
