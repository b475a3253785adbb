"""Read from the trace of a failed test which of the student's lines decided it."""

import ast
import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from grader.core.printable import printable
from grader.core.record import StepRecord
from grader.core.syntax import last_line
from grader.core.values import same
from grader.feedback.explaining.contrasts import contrast_in, text_difference
from grader.feedback.explaining.failed_test_runs import OuterCall, Printed, TracedRun, call_at_fault
from grader.feedback.explaining.lines import MAX_STEPS, Locator, Pointer
from grader.feedback.explaining.talk import in_plain_words
from grader.sandbox.runner.interface import Step
from grader.sandbox.runner.sessions import Result


class FailedTestLocator(Locator):
    """A locator whose sentences are facts of a test's trace, whichever line is truly at fault."""

    def pointers(self, run: TracedRun | None, result: Result) -> Iterator[Pointer]:
        """Yield the lines to look at, the likeliest first."""
        steps, stop = run.steps if run else [], result.stop
        if stop and stop.kind in ("timeout", "memory"):
            yield from self._looping(steps, stop)
        if stop and stop.frames and stop.kind != "timeout":
            line = stop.frames[-1].line
            step = next(
                (earlier for earlier in reversed(steps) if self._holds(earlier.line, line)), None
            )
            is_named = stop.error in in_plain_words(result, self._source)
            what = f"raised {'it' if is_named else printable(stop.error)}"
            what = what if stop.kind == "exception" else "was running"
            yield line, "raised", f"Line {self._at(line)} {what}{self._with(step)}."
            yield from self._assigned(steps, step)
            yield from self._decided([other for other in steps if step and _is_beside(other, step)])
        if not run or (stop and stop.frames):
            return
        contrast = contrast_in(run, result)
        # A command's message is its own output, which quotes the right lines too.
        lines = run.printed if result.expected or not run.traced.is_cut else ()
        if printed := (contrast and contrast.printed) or _wrong_line(lines, result):
            yield from self._printing(run, printed, contrast.wanted if contrast else "")
        if call := call_at_fault(run, result):
            yield from self._answering(run, call)
        yield from self._ending(run)
        if run.traced.is_cut:
            yield from self._named_in_message(run, result.message)

    def steps_of(self, run: TracedRun, result: Result) -> list[StepRecord]:
        """Return the last steps, or those of the call at fault."""
        call = None if result.stop else call_at_fault(run, result)
        steps = list(call.steps if call and call.steps else run.steps)
        steps[MAX_STEPS // 4 : max(MAX_STEPS // 4, len(steps) - 3 * MAX_STEPS // 4)] = []
        numbers = [steps[0].number - 1, *(step.number for step in steps)] if steps else []
        return [
            self._record(step, before, {}) for step, before in zip(steps, numbers, strict=False)
        ]

    def _printing(self, run: TracedRun, printed: Printed, wanted: str) -> Iterator[Pointer]:
        step, difference = printed.step, text_difference(wanted, printed.text.strip())
        is_a_number = difference.startswith("in a number")
        is_another_message = bool(wanted) and any(wanted in code for code in self._lines)
        verb = "asked" if printed.is_a_prompt else "printed"
        text = (
            f'Line {self._at(step.line)} {verb} "{printable(printed.text, 70)}"{self._with(step)}.'
        )
        wrote: Pointer = (step.line, "wrote", text)
        before = [earlier for earlier in run.steps if earlier.number < step.number]
        decided = self._decided(before)
        assigned = self._assigned([*before, step], step)
        if is_another_message and not step.values:  # the choice of a fixed text is at fault
            yield from (*decided, wrote)
        elif is_a_number:  # it was worked out before it was printed
            yield from (*assigned, wrote, *decided)
        else:
            yield from (wrote, *assigned, *decided)

    def _answering(self, run: TracedRun, call: OuterCall) -> Iterator[Pointer]:
        own = [step for step in call.steps if step.depth == 0]
        if not own:
            return
        last = own[-1]
        if last.kind != "return":
            definition = run.statement_at(call.start.line)
            end = last_line(definition) if isinstance(definition, ast.FunctionDef) else last.line
            if call.returned is None:
                yield self._without_a_return(call.start.function, end)
            yield from self._decided(own)
            return
        value = self._painter.brief(last.outcome)
        returned: Pointer = (
            last.line,
            "returned",
            f"Line {self._at(last.line)} returned {value}{self._with(last)}.",
        )
        statement = run.statement_at(last.line)
        match statement.value if isinstance(statement, ast.Return) else None:
            case ast.Name():  # the line that made the value says more
                yield from (*self._assigned(call.steps, last), *self._decided(own), returned)
            case ast.Constant():
                yield from (*self._decided(own), returned)
            case _:
                yield from (returned, *self._inner_answer(call.steps), *self._decided(own))

    def _inner_answer(self, steps: Sequence[Step]) -> Iterator[Pointer]:
        for step in steps[-2:-1]:
            if step.kind == "return" and step.depth:
                value = self._painter.brief(step.outcome)
                yield step.line, "returned", f"Line {self._at(step.line)} returned {value}."

    def _named_in_message(self, run: TracedRun, message: str) -> Iterator[Pointer]:
        """Point to the function that the message names: a long trace may lack the call at fault."""
        counts = {
            node: len(re.findall(rf"(?<![^\W_]){node.name}\(", message))
            for node in self._statements
            if isinstance(node, ast.FunctionDef) and run.ran & {own.lineno for own in node.body}
        }
        if any(counts.values()):
            node = max(counts, key=counts.__getitem__)
            text = f"The test's message names {node.name}, which starts on line"
            yield node.lineno, "returned", printable(f"{text} {self._at(node.lineno)}.")

    def _ending(self, run: TracedRun) -> Iterator[Pointer]:
        """Point to the last things that the code did, for when nothing ties the test to a line."""
        if run.traced.is_cut:
            return
        calls = [call for call in run.calls if call.steps]
        steps = calls[-1].steps if calls else run.steps
        if calls and calls[-1].start.function == "<module>" and not run.printed:
            return  # the file was only imported
        # What a program does after its last output bears on nothing that a test sees.
        if calls and calls[-1].start.function == "<module>":
            steps = [step for step in steps if step.number <= run.printed[-1].step.number]
        if raising := _raising_step(run, steps):
            text = f"Line {self._at(raising.line)} raised an exception{self._with(raising)}."
            yield raising.line, "raised", text
            yield from self._decided([step for step in steps if _is_beside(step, raising)])
            return
        for before, step in reversed(list(pairwise(steps))[-3:]):
            for name, value in step.variables.items():
                is_new = name not in before.variables or not same(value, before.variables[name])
                if "." in name and is_new and step.depth == before.depth:
                    made = f"{printable(name, 80)} {self._painter.brief(value)}"
                    yield step.line, "wrote", f"Line {self._at(step.line)} made {made}."
        for step in steps[-1:]:
            if step.kind == "return":
                value = self._painter.brief(step.outcome)
                text = f"Line {self._at(step.line)} returned {value}{self._with(step)}."
            else:
                text = f"Your code ended with line {self._at(step.line)}{self._with(step)}."
            yield step.line, "returned", text
        yield from self._decided(steps)


def _raising_step(run: TracedRun, steps: Sequence[Step]) -> Step | None:
    """Return the `raise` statement whose exception ended these steps, if one did."""
    unfinished = takewhile(lambda step: not step.kind, reversed(steps))
    raising = (step for step in unfinished if isinstance(run.statement_at(step.line), ast.Raise))
    return next(raising, None)


def _is_beside(one: Step, other: Step) -> bool:
    return (one.depth, one.function) == (other.depth, other.function)


def _wrong_line(printed: Sequence[Printed], result: Result) -> Printed | None:
    """Return the printed line that is most like the expected text without being in it."""
    lines = [line for line in printed if line.text.strip()]
    expected = [line.strip() for line in result.expected.splitlines() if line.strip()]
    if not expected:  # then the message may quote it. If it does so twice, it is wanted too
        said = result.message
        quoted = (
            line for line in lines if said.count(line.text.strip()) == 1 or repr(line.text) in said
        )
        return next((line for line in quoted if not line.is_a_prompt and line.text[5:]), None)
    whole = "\n".join(expected)
    others = [line for line in lines if not _fits(line, expected, whole)]
    missing = [text for text in expected if not any(text in line.text for line in lines)]

    def likeness(line: Printed) -> float:
        pairs = (difflib.SequenceMatcher(None, line.text[:200], text[:200]) for text in missing[:1])
        return max((round(pair.ratio(), 1) for pair in pairs), default=0)

    answers = [line for line in others if not line.is_a_prompt or likeness(line) > 0.6]
    return max(answers[:100], key=likeness, default=None)


def _fits(line: Printed, expected: Sequence[str], whole: str) -> bool:
    text = line.text.strip()
    return text in whole if line.is_a_prompt else any(wanted.endswith(text) for wanted in expected)
