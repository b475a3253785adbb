"""Write the record's account of one failure: the call, its differences in words, and pictures."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from grader.assignment.compare.call import Call
from grader.assignment.compare.differences import Difference, differences
from grader.assignment.compare.text import Mismatch
from grader.assignment.part import Check, Part
from grader.core.arguments import Start
from grader.core.cases.notation import circumstances, is_inline, statements
from grader.core.printable import printable, shown_line
from grader.core.record import Argument, Failure, Text, TracebackLine, bare_failure
from grader.core.values import ANY, Instance, Raised, Table, Var, is_object, same
from grader.feedback.explaining import reproduction, texts
from grader.feedback.explaining.contrasts import text_difference
from grader.feedback.explaining.inquiry import Inquiry
from grader.feedback.explaining.narrowing import Narrowed
from grader.feedback.explaining.pictures import Painter, is_grid, shortened
from grader.feedback.explaining.reasons.cases import for_missing
from grader.feedback.explaining.reasons.scene import error_in
from grader.sandbox.runner.stops import Stop, StopReason
from grader.scoring.verdicts import Flaw
from grader.submission.intake import count_definitions

_MAX_EARLIER_SHOWN = 12
_CALLS_SAMPLED = 5
_LONGEST_BRIEF = 50


class Narrator:
    def __init__(self, inquiry: Inquiry) -> None:
        self.assignment = inquiry.suite.assignment
        self.program = inquiry.program
        self.painter = Painter(self.assignment.symbols)
        self.changing = functools.cache(self._changing)
        self.verdicts = inquiry.verdicts_of
        self._inquiry = inquiry
        self._causes: dict[Part, list[tuple[str, str | None]]] = {}

    def _changing(self, part: Part) -> set[str]:
        """Return the fields that some call of the Part should change."""
        return {
            field
            for verdict in self.verdicts(part).values()
            for call in verdict.calls[:_CALLS_SAMPLED]
            for position, after in (call.expected_after or {}).items()
            if is_object(after) and is_object(call.case[position])
            for field, value in vars(after).items()
            if not same(value, vars(call.case[position]).get(field))
        }

    def without_a_call(self, check: Check, flaw: Flaw) -> Failure | None:
        """Return the account of a flaw that no single call shows, if this is one."""
        part, function = check.part, self._inquiry.verdicts[check].function
        if function is None:
            return self._missing(part)
        if flaw.kind == "not_started" or self._is_not_started(part, function.name):
            return bare_failure("not_started", f"{function.name} is not started.", part.function)
        if flaw.call is None:
            return bare_failure(flaw.kind, printable(flaw.message), check.id)
        if flaw.kind in ("constant", "by_rote"):
            message = (
                f"{function.name} always {self._stub_does(part, flaw.call)} and changes nothing,"
                " so it earns nothing even where that happens to be right."
            )
            message = f"Apart from the examples, {message}" if flaw.kind == "by_rote" else message
            return bare_failure("constant", message, part.function)
        return None

    def _missing(self, part: Part) -> Failure:
        program, home = self.program, self.assignment.setup.home_of(part.function)
        subject = home if self.assignment.settings.modules else "Your file"
        failure = bare_failure(
            "missing", f"{subject} does not define {part.signature}.", part.function
        )
        if reason := for_missing(part, program, home, self.assignment.functions):
            failure["hint"] = reason.as_record()
        return failure

    def _stub_does(self, part: Part, call: Call) -> str:
        """Say what a stub always does."""
        if stop := call.seen.stop:
            return "raises an exception" if stop.kind == "exception" else "fails to return"
        if call.case.then:
            return "gives the same answers"
        if part.prints and (call.case.start in Start.PROGRAMS or call.seen.value is None):
            return "prints the same"
        return f"returns {printable(self.painter.text(call.seen.value), 60)}"

    def _is_not_started(self, part: Part, name: str) -> bool:
        calls = (call.seen for verdict in self.verdicts(part).values() for call in verdict.calls)
        text = self.program.source_of(name).text_of(self.assignment.setup.home_of(name))
        written, defined = count_definitions(text, [name])
        # A program has no heading of its own to find.
        return (
            not written
            and (defined > 0 or part.start == Start.RUN)
            and all(
                seen.stop.error == "NotImplementedError"
                if seen.stop
                else not any(turn.printed for turn in seen.dialogue)
                for seen in calls
            )
        )

    def describe(self, check: Check, name: str, narrowed: Narrowed, remedy: str | None) -> Failure:
        """Give the account of a failing call. `remedy` is the kind of its hint."""
        part, call, stop = check.part, narrowed.call, narrowed.call.crash
        wanted, result = _last_results(call)
        options = [
            *map(self.painter.text, wanted),
            *(f"raises {error}" for error in call.expected_errors),
        ]
        expected, returned = shortened(
            call.unmet or texts.outline(next(iter(wanted), None)) or " or ".join(options),
            texts.outline(result) or self.painter.text(result),
        )
        wrong = [] if stop else call.wrong_arguments
        aspects = [aspect for position in wrong for aspect in _wrong_fields(call, position)]
        is_run = call.case.start in Start.PROGRAMS

        if stop and not texts.asked_too_much(call):
            message = f"Your code {printable(stop.message)}."
            # The same line failing in the same way is one cause, whichever Part reached it.
            failure = bare_failure(
                stop.kind, message, stop.error, stop.frames[-1:] or part.function
            )
            failure["error"] = printable(stop.error) if stop.kind == "exception" else None
        else:
            found = _one_of_each(differences(call))
            # Which cells are wrong varies with the case; a wrong answer names a cause by itself.
            if found[0].kind == "result":
                symptom = _symptom(call, returned)
            else:
                symptom = aspects or found[0].kind
            subject = "The program" if is_run else "The call"
            wording = " and ".join(in_words(call, difference) for difference in found)
            message = printable(f"{subject} {wording}.", 500)
            failure = bare_failure(
                "wrong", message, part.function, self._cause_number(part, ascii(symptom), remedy)
            )
            silent = is_run or (result is None and not (wanted or call.expected_errors))
            silent = silent or call.is_about_words or type(result) is Raised
            failure["returned"] = None if call.seen.stop or silent else returned
            failure["error"] = printable(result.names[0]) if type(result) is Raised else None

        earlier = narrowed.earlier or ()
        start = f"python {self.assignment.file_name}" if is_run else name
        *before, last = [
            text
            for case in (*earlier[-_MAX_EARLIER_SHOWN:], call.case)
            for text in statements(start, case, part.parameters)
        ]
        failure["call"] = last + circumstances(call.case)
        # An object that a story makes is only known by what the later calls do with it.
        made = [
            value.name for value in wanted if type(value) is Instance and type(value.origin) is Var
        ]
        failure["expected"] = f"an object of the class {made[0]}" if made else expected or None
        failure["summary"] = _summary(failure)
        failure["arguments"] = self._arguments(part, call, wrong)
        failure["traceback"] = [
            TracebackLine(
                file=self._inquiry.file,
                line=frame.line,
                function=printable(frame.function),
                code=shown_line(self.program.source_of(name).line(frame.line)).strip(),
            )
            for frame in (stop.frames if stop else ())
        ]
        if not call.seen.dialogue:
            failure["printed"] = "\n".join(map(printable, call.seen.printed.splitlines()[:10]))
        failure["texts"] = [*texts.texts(call), *_tables(call, wanted, result, wrong)]
        failure["earlier_calls"] = before
        failure["through_part"] = self._faulty_part_entered(part, call)
        if len(earlier) <= _MAX_EARLIER_SHOWN and not (is_run or call.case.now or call.case.argv):
            failure["reproduce"] = reproduction.script(
                self.assignment, name, call, earlier, aspects
            )
        return failure

    def _cause_number(self, part: Part, symptom: str, remedy: str | None) -> int:
        """Number a failure's cause. Two hints tell if it is a known one; else the symptoms do."""
        known = self._causes.setdefault(part, [])
        for number, (its_symptom, its_remedy) in enumerate(known):
            if remedy == its_remedy if remedy and its_remedy else symptom == its_symptom:
                known[number] = (its_symptom, its_remedy or remedy)
                return number
        known.append((symptom, remedy))
        return len(known) - 1

    def _arguments(self, part: Part, call: Call, wrong: list[int]) -> list[Argument]:
        arguments = []
        for position, (name, before) in enumerate(zip(call.parameters, call.case, strict=True)):
            if type(before) is Table or (is_inline(before) and position not in wrong):
                continue
            expected = actual = None
            if position in wrong:
                expected, actual = self.painter.compare(call.wanted(position), call.left(position))
            fields = self.changing(part) | reproduction.unusual_fields(before)
            if position in wrong:
                fields |= {aspect.rpartition(".")[2] for aspect in _wrong_fields(call, position)}
            picture = self.painter.picture(before, fields)
            arguments.append(Argument(name=name, before=picture, expected=expected, actual=actual))
        return arguments

    def _faulty_part_entered(self, part: Part, call: Call) -> int | None:
        frames = call.seen.stop.frames if call.seen.stop else ()
        entered = {*call.seen.entered, *(frame.function for frame in frames)}
        for earlier in self.assignment.parts[: part.number - 1]:
            for verdict in self.verdicts(earlier).values() if entered & set(earlier.names) else ():
                if verdict.flaw and verdict.function and verdict.function.name in entered:
                    return earlier.number
        return None


def _last_results(call: Call) -> tuple[Sequence[Any], Any]:
    """Return what was expected and what came; of a list of method calls, those of the last one."""
    wanted, result, count = call.expected_results, call.seen.value, len(call.case.then)
    lists = [value for value in (*wanted, result) if type(value) is list and len(value) == count]
    if count and wanted and len(lists) == len(wanted) + 1:
        return [answers[-1] for answers in wanted if answers[-1] is not ANY], result[-1]
    return wanted, result


def _tables(call: Call, wanted: Sequence[Any], result: Any, wrong: Sequence[int]) -> Iterator[Text]:
    for name, value in zip(call.parameters, call.case, strict=True):
        yield from texts.table_text(f"{name} holds", value)
    if wanted and call.wrong_result and not call.crash:
        yield from texts.compared_tables(
            ("It should return", "Your code returned"), wanted[0], result
        )
    for at in wrong:
        titles = (f"{call.parameters[at]} should be", "Your code left it as")
        yield from texts.compared_tables(titles, call.wanted(at), call.left(at))


def _one_of_each(found: Sequence[Difference]) -> list[Difference]:
    """Keep only the last call's result. Unread lines explain missing ones, so drop the screen."""
    results = [difference for difference in found if difference.kind == "result"]
    others = [difference for difference in found if difference.kind != "result"]
    if any(difference.kind == "unread" for difference in found):
        others = [difference for difference in others if difference.kind != "screen"]
    return [*results[-1:], *others]


def _summary(failure: Failure) -> str:
    """Return the failure in one sentence."""
    call, expected, returned = failure["call"], failure["expected"], failure["returned"]
    if expected and returned and expected != returned and len(expected + returned) < _LONGEST_BRIEF:
        return f"{call} returned {returned}, not {expected}."
    wording = re.sub(r"^(The call|The program|Your code) ", "", failure["message"])
    return failure["message"] if str(call).startswith("python ") else f"{call} {wording}"


def _symptom(call: Call, returned: str) -> object:
    if (error := error_in(call)).name:
        return error
    simple = type(call.seen.value) in (bool, type(None))
    return returned if simple else (type(call.seen.value).__name__, call.unmet)


def _wrong_fields(call: Call, position: int) -> list[str]:
    """Return expressions that show what is wrong with an argument."""
    name = call.parameters[position]
    wanted, found = call.wanted(position), call.left(position)
    if not (is_object(wanted) and is_object(found)):
        return [name]
    return [
        name if is_grid(value) else f"{name}.{field}"
        for field, value in vars(wanted).items()
        if not same(value, vars(found).get(field))
    ]


def in_words(call: Call, difference: Difference) -> str:
    """Return the words that complete "The call ..." or "The program ..."."""
    match difference:
        case Difference("stop"):
            typed = len(call.lines_to_read)
            return f"asked for one line too many: it called input() again after the last of {typed}"
        case Difference("odds", actual=odds):
            return str(odds.words)
        case Difference("status", actual=0):
            return "ended with status 0, where it should have ended with an error status"
        case Difference("status", actual=status):
            return f"ended with the error status {status}, where it should have ended normally"
        case Difference("result", expected, actual):
            return _wrong_value(call, expected, actual)
        case Difference("argument", name=name):
            return f"left {name} wrong"
        case Difference("unread", expected, actual):
            return f"asked for too few lines: it read {actual} of the {expected} typed"
        case Difference("screen", actual=mismatch):
            return _wrong_screen(call, mismatch)
        case Difference("words", actual=mismatch):
            wanted = _quoted(mismatch.expected[mismatch.expected_at].text)
            found = mismatch.actual[mismatch.actual_at : mismatch.actual_at + 1]
            if (
                found
                and call.matcher
                and call.matcher.agree(mismatch.expected[mismatch.expected_at].text, found[0].text)
            ):
                return f"said {_quoted(found[0].text)}, where the task asks for the words {wanted}"
            return f"left out the line {wanted}"
    name = difference.name
    if difference.actual:
        return f"left the wrong text in {name}"
    if name in call.seen.removed:
        return f"removed {name}"
    return f"did not remove {name}" if name in call.case.files else f"did not write {name}"


def _quoted(text: str) -> str:
    return f'"{printable(text.strip(), 70)}"'


def _wrong_screen(call: Call, mismatch: Mismatch) -> str:
    expected, actual = (
        mismatch.expected[mismatch.expected_at :],
        mismatch.actual[mismatch.actual_at :],
    )
    # The comparison may have passed over the expected line, as one that may be left out.
    shown = {line.text.strip() for line in mismatch.actual}
    unseen = [line for line in mismatch.expected if line.text.strip() not in {"", *shown}]
    found = next((line.text.strip() for line in actual if line.text.strip() and not line.asks), "")
    wanted = [line.text.strip() for line in (*expected[:1], *unseen) if not line.asks]
    for text in wanted if found else ():
        if (difference := text_difference(text, found)).startswith("in a number"):
            return f"printed a wrong value: {_quoted(found)}, where {_quoted(text)} is expected"
        if difference.startswith(("only", "in how", "in the rounding")):
            return f"printed a line that differs from {_quoted(text)} {difference}"
    if not expected:
        have_values = all(re.search(r"\d", text) for text in (found, " ".join(wanted)))
        return f"printed a wrong value: {_quoted(found)}" if have_values else "printed too much"
    if not mismatch.actual:
        return "printed nothing"
    if not actual:
        return (
            f"never printed the line {_quoted(expected[0].text)}"
            if not expected[0].asks
            else "printed too little"
        )
    is_exact = call.expected_dialogue and call.expected_dialogue[1] == "wording"
    return "printed a line that is not exactly as asked" if is_exact else "printed a wrong line"


def _wrong_value(call: Call, expected: tuple[Any, ...], result: Any) -> str:
    wanted, found = {type(value) for value in expected}, type(result)
    if found is Raised:
        return Stop(StopReason.RAISED, result.message, errors=tuple(result.names)).message
    if call.expected_errors or wanted & {Raised, type}:
        return "returned, where it should have raised an exception"
    return "returned the wrong value" if expected or result is not None else "broke its rule"
