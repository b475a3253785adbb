"""One call that shows a behaviour, with both answers, in few words."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from grader.authoring.assignment import Assignment
from grader.authoring.call import Call
from grader.authoring.console import Line, Mismatch
from grader.authoring.part import Check
from grader.cases.notation import circumstances, is_inline, statements
from grader.child.arguments import Start
from grader.classroom.outcomes import wrong_results
from grader.explaining.pictures import LONGEST, Painter, shortened
from grader.printable import counted, printable
from grader.runner.sessions import Result
from grader.scoring.verdicts import Verdict
from grader.values import Raised, is_object, same


class Deed(NamedTuple):
    """What code does: a verb as it follows "they", and the rest."""

    verb: str
    rest: str

    @property
    def of_many(self) -> str:
        return f"{self.verb} {self.rest}"

    @property
    def of_one(self) -> str:
        return f"{'has' if self.verb == 'have' else self.verb + 's'} {self.rest}"

    @property
    def answer(self) -> str:
        """A result stands alone."""
        return self.rest if self.verb == "return" else self.of_one


class Witness(NamedTuple):
    call: str
    expected: Deed
    got: Deed

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Witness":
        return cls(fields[0], Deed(*fields[1]), Deed(*fields[2]))


def witness(assignment: Assignment, check: Check, verdict: Verdict) -> Witness:
    flaw, part = verdict.flaw, check.part
    assert flaw
    if flaw.kind != "call" or not flaw.call:
        return Witness(part.signature, Deed("meet", repr(check.title)), Deed("fail", "that"))
    call, painter = flaw.call, Painter(assignment.symbols)
    case = call.case
    step, expected, got = _deeds(call, painter)
    start = f"python {assignment.file_name}" if case.start in Start.PROGRAMS else part.function
    text = "; ".join(statements(start, case.but(then=case.then[: step + 1]), call.parameters))
    for name, value in zip(call.parameters, case, strict=True):
        if not is_inline(value):
            text += f", where {name} is {_outline(value, painter)}"
    typed = case.lines[:-1] if call.has_a_spare_line and case.lines[-1:] == [""] else case.lines
    if typed:
        text += f", typing {', '.join(it or 'Enter' for it in typed)}"
    text += circumstances(case)
    for name, content in case.files.items():
        text += f", where {name} holds {printable(painter.text(content), 80)}"
    one, other = shortened(expected.rest, got.rest)
    return Witness(
        printable(text, 2 * LONGEST),
        Deed(expected.verb, printable(one)),
        Deed(got.verb, printable(other)),
    )


def witness_of_a_test(check: Check, result: Result) -> Witness:
    """For one whose own calls do not show why it failed."""
    if result.stop and result.stop.kind != "exception":
        got = Deed("run", "too long" if result.stop.kind == "timeout" else "into a limit")
    elif result.stop:
        got = Deed("raise", result.stop.error)
    else:
        said = re.sub(r" at 0x[0-9a-fA-F]+", "", result.got or result.message)
        got = Deed(
            "give" if result.got else "get", printable(" ".join(said.split()) or "a failure", 300)
        )
    expected = " ".join(result.expected.split())
    should = Deed("give", printable(expected, 300)) if expected else Deed("pass", "it")
    return Witness(printable(result.call, 300) or check.title, should, got)


def _outline(value: Any, painter: Painter) -> str:
    """An object with a grid is known by that."""
    grid = painter.picture(value)["grid"]
    return " / ".join(map(" ".join, grid)) if grid else painter.text(value)


def _deeds(call: Call, painter: Painter) -> tuple[int, Deed, Deed]:
    """The index of the first later call that is wrong, what should happen, and what did."""
    last, stop = len(call.case.then), call.crash
    wanted = next(iter(call.expected_results), None)

    def result(value: Any) -> Deed:
        if type(value) is Raised:
            return Deed("raise", value.names[0])
        if isinstance(value, type):
            return Deed("raise", value.__name__)
        return Deed("return", painter.text(value))

    should = Deed("return", call.unmet) if call.unmet else result(wanted)
    if call.expected_errors:
        should = Deed("raise", call.expected_errors[0])
    elif not (call.expected_results or call.unmet) or last:
        should = Deed("run", "to the end")
    if stop and stop.ran_out_of_lines and call.seen.dialogue:
        return last, Deed("stop", "asking"), Deed("ask", "for one more line")
    if stop:
        ways = {"timeout": "too long", "memory": "out of memory", "exit": "into an exit"}
        did = (
            Deed("raise", stop.error) if stop.kind == "exception" else Deed("run", ways[stop.kind])
        )
        return last, should, did
    if odds := call.wrong_odds:
        sides = {
            "possible": ("{} never", "{}"),
            "complete": ("{} sometimes", "{} never"),
            "often": ("{} with the right odds", "{} with other odds"),
        }
        return last, *_both("give", (it.format(odds.phrase) for it in sides[odds.facet]))
    if call.wrong_status:
        endings = ["with an error status", "normally"]
        return last, *_both("end", endings[::-1] if call.status else endings)
    if call.unmet or call.wrong_result:
        step, ours, theirs = (wrong_results(call, wanted) or [(last, wanted, call.seen.value)])[0]
        return step, result(ours) if step < last else should, result(theirs)
    for at in call.wrong_arguments:
        name, ours, theirs = call.parameters[at], call.wanted(at), call.left(at)
        if is_object(ours) and type(ours) is type(theirs):
            fields = vars(theirs)
            field = next(
                key for key, it in vars(ours).items() if not same(it, fields.get(key, ...))
            )
            name, ours, theirs = f"{name}.{field}", vars(ours)[field], fields.get(field)
        return last, *_both("leave", (f"{name} as {painter.text(it)}" for it in (ours, theirs)))
    if call.expected_dialogue and call.unread:
        counts = (len(call.case.lines), len(call.case.lines) - call.unread)
        return last, *_both("read", (counted(it, "line") for it in counts))
    if difference := call.wrong_dialogue:
        return last, *_both("print", _lines(difference))
    name, difference = next(iter(call.wrong_files.items()))
    texts = _lines(difference) if difference else ("something", "nothing")
    return last, *_both("write", (f"{it} to {name}" for it in texts))


def _both(verb: str, rests: Iterable[str]) -> tuple[Deed, Deed]:
    expected, got = rests
    return Deed(verb, expected), Deed(verb, got)


def _lines(difference: Mismatch) -> tuple[str, str]:
    def line(lines: Sequence[Line], at: int) -> str:
        return repr(lines[at].text) if at < len(lines) else "nothing more" if lines else "nothing"

    expected, actual, expected_at, actual_at = difference
    return line(expected, expected_at), line(actual, actual_at)
