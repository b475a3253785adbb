"""Puts one call that shows a behaviour, with both answers, in few words."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from grader.assignment.assignment import Assignment
from grader.assignment.compare.call import Call
from grader.assignment.compare.differences import Difference, differences
from grader.assignment.compare.text import Line, Mismatch
from grader.assignment.part import Check
from grader.core.arguments import Start
from grader.core.cases.notation import circumstances, is_inline, statements
from grader.core.printable import counted, printable
from grader.core.values import Raised, is_object, same
from grader.feedback.explaining.pictures import LONGEST, Painter, shortened
from grader.sandbox.runner.sessions import Result
from grader.scoring.verdicts import Verdict

_ENDINGS = {"timeout": "too long", "memory": "out of memory", "exit": "into an exit"}
_IRREGULAR = {"have": "has", "pass": "passes"}
_BRIEF_CALL, _BRIEF_ANSWER = 40, 24
_ODDS = {
    "possible": ("{} never", "{}"),
    "complete": ("{} sometimes", "{} never"),
    "often": ("{} with the right odds", "{} with other odds"),
}


class Action(NamedTuple):
    """Says what code does: a verb as it follows "they", and the rest."""

    verb: str
    rest: str

    @property
    def of_many(self) -> str:
        return f"{self.verb} {self.rest}"

    @property
    def of_one(self) -> str:
        return f"{_IRREGULAR.get(self.verb, self.verb + 's')} {self.rest}"

    @property
    def answer(self) -> str:
        """Return it for a table, where a result stands alone, and so does what a test said."""
        return self.rest if self.verb in ("return", "get") else self.of_one


class Witness(NamedTuple):
    call: str
    expected: Action
    got: Action

    @property
    def brief(self) -> "Witness":
        """Shorten it to fit one short line. Of a story, only the last call is kept."""
        call = self.call
        if len(call) > _BRIEF_CALL:
            story, *rest = re.split(r"(?=, (?:where|typing) )", call, maxsplit=1)
            earlier, _, last = story.rpartition("; ")
            omitted = "...; " if earlier else ""
            call = printable(f"{omitted}{last}{''.join(rest)}", _BRIEF_CALL)
        one, other = shortened(self.expected.rest, self.got.rest, _BRIEF_ANSWER)
        return Witness(call, Action(self.expected.verb, one), Action(self.got.verb, other))

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Witness":
        return cls(fields[0], Action(*fields[1]), Action(*fields[2]))


def witness(assignment: Assignment, check: Check, verdict: Verdict) -> Witness:
    flaw, part = verdict.flaw, check.part
    assert flaw
    if flaw.kind != "call" or not flaw.call:
        return Witness(part.signature, Action("meet", repr(check.title)), Action("fail", "that"))
    return witness_of_a_call(assignment, check, flaw.call)


def witness_of_a_call(assignment: Assignment, check: Check, call: Call) -> Witness:
    case, part, painter = call.case, check.part, Painter(assignment.symbols)
    step, expected, got = _actions(call, painter)
    start = f"python {assignment.file_name}" if case.start in Start.PROGRAMS else part.function
    text = "; ".join(statements(start, case.but(then=case.then[: step + 1]), call.parameters))
    for name, value in zip(call.parameters, case, strict=True):
        if not is_inline(value):
            text += f", where {name} is {_outline(value, painter)}"
    if typed := call.lines_to_read:
        text += f", typing {', '.join(line or 'Enter' for line in typed)}"
    text += circumstances(case)
    for name, content in case.files.items():
        text += f", where {name} holds {printable(painter.text(content), 80)}"
    one, other = shortened(expected.rest, got.rest)
    return Witness(
        printable(text, 2 * LONGEST),
        Action(expected.verb, printable(one)),
        Action(got.verb, printable(other)),
    )


def witness_of_a_test(check: Check, result: Result) -> Witness:
    """Return the witness of a test whose own calls do not show why it failed."""
    if result.stop and result.stop.kind != "exception":
        got = Action("run", "too long" if result.stop.kind == "timeout" else "into a limit")
    elif result.stop:
        got = Action("raise", result.stop.error)
    else:
        said = re.sub(r" at 0x[0-9a-fA-F]+", "", result.got or result.message)
        got = Action(
            "give" if result.got else "get", printable(" ".join(said.split()) or "a failure", 300)
        )
    expected = " ".join(result.expected.split())
    should = Action("give", printable(expected, 300)) if expected else Action("pass", "it")
    return Witness(printable(result.call, 300) or check.title, should, got)


def _outline(value: Any, painter: Painter) -> str:
    """Return a value on one line. An object with a grid is shown as that grid."""
    grid = painter.picture(value)["grid"]
    return " / ".join(map(" ".join, grid)) if grid else painter.text(value)


def _actions(call: Call, painter: Painter) -> tuple[int, Action, Action]:
    """Return the index of the first later call that is wrong, what should happen, and what did."""
    last, found = len(call.case.then), differences(call)[0]
    should = _result(next(iter(call.expected_results), None), painter)
    if call.expected_errors:
        should = Action("raise", call.expected_errors[0])
    elif last or not (call.expected_results or call.unmet):
        should = Action("run", "to the end")
    elif call.unmet:
        should = Action("return", call.unmet)
    match found:
        case Difference("stop", actual=stop) if stop.ran_out_of_lines and call.seen.dialogue:
            return last, Action("stop", "asking"), Action("ask", "for one more line")
        case Difference("stop", actual=stop) if stop.kind == "exception":
            return last, should, Action("raise", stop.error)
        case Difference("stop", actual=stop):
            return last, should, Action("run", _ENDINGS[stop.kind])
        case Difference("odds", actual=odds):
            return last, *_both("give", (side.format(odds.phrase) for side in _ODDS[odds.facet]))
        case Difference("status", actual=status):
            endings = ["with an error status", "normally"]
            return last, *_both("end", endings[::-1] if status else endings)
        case Difference("result", expected, actual, at=step):
            should = _result(expected[0], painter) if step < last else should
            return step, should, _result(actual, painter)
        case Difference("argument", expected, actual, name):
            return last, *_both("leave", _as_left(name, expected, actual, painter))
        case Difference("unread", expected, actual):
            return last, *_both("read", (counted(count, "line") for count in (expected, actual)))
        case Difference("screen" | "words", actual=mismatch):
            return last, *_both("print", _lines(mismatch))
    texts = _lines(found.actual) if found.actual else ("something", "nothing")
    return last, *_both("write", (f"{text} to {found.name}" for text in texts))


def _result(value: Any, painter: Painter) -> Action:
    if type(value) is Raised:
        return Action("raise", value.names[0])
    if isinstance(value, type):
        return Action("raise", value.__name__)
    return Action("return", painter.text(value))


def _as_left(name: str, expected: Any, actual: Any, painter: Painter) -> list[str]:
    """Say how an argument should be left, and how it was: of an object, the first wrong field."""
    if is_object(expected) and type(expected) is type(actual):
        fields = vars(actual)
        field = next(
            key for key, wanted in vars(expected).items() if not same(wanted, fields.get(key, ...))
        )
        name, expected, actual = f"{name}.{field}", vars(expected)[field], fields.get(field)
    return [f"{name} as {painter.text(value)}" for value in (expected, actual)]


def _both(verb: str, rests: Iterable[str]) -> tuple[Action, Action]:
    expected, got = rests
    return Action(verb, expected), Action(verb, got)


def _lines(difference: Mismatch) -> tuple[str, str]:
    def line(lines: Sequence[Line], at: int) -> str:
        return repr(lines[at].text) if at < len(lines) else "nothing more" if lines else "nothing"

    expected, actual, expected_at, actual_at = difference
    return line(expected, expected_at), line(actual, actual_at)
