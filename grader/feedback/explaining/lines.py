"""Read from a failing call's trace which of the student's lines decided it."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

from grader.assignment.compare.call import Call
from grader.core.printable import printable, shown_line
from grader.core.record import Failure, Picture, Place, StepRecord, Why, bare_failure
from grader.core.sources import Sources
from grader.core.syntax import last_line
from grader.core.uses import bound_by, nodes_in
from grader.core.values import Foreign, Raised, is_object, same
from grader.feedback.explaining.pictures import Painter
from grader.feedback.explaining.reasons import Reason
from grader.feedback.explaining.repairs import Repair
from grader.sandbox.runner.interface import Step
from grader.sandbox.runner.stops import Stop

MAX_PLACES = 3
MAX_STEPS = 80
_MOST_VALUES_NAMED = 4
_DRAWING = re.compile(r"\b(rand\w*|choices?|sample|shuffle|uniform|gauss|integers|token_\w+)\(")
_NO_CHOICE = re.compile(r"\s*(if __name__ ==|while True:)")
# A line, the kind of evidence, and that evidence in a sentence.
Pointer = tuple[int, Why, str]
Path = tuple[object, ...]


class Locator:
    def __init__(self, file: str, source: Sources, painter: Painter) -> None:
        self._file = file
        self._source = source
        self._lines = source.lines
        self._painter = painter
        self._at = source.numbered
        self._statements = [node for node in nodes_in(source.body) if isinstance(node, ast.stmt)]

    def places(
        self, name: str, home: str, call: Call | None, repairs: Sequence[Repair]
    ) -> list[Place]:
        """Return up to three lines, the likeliest first. A function in the file always gets one."""
        pointers = list(self._pointers(name, call)) if call else []
        ran = {frame.line for frame in call.seen.trace.lines} if call else set()
        idle = [
            statement.lineno
            for statement in self._statements
            if isinstance(statement, ast.Pass) and statement.lineno in ran
        ]
        pointers[1:1] = [
            (at, "decided", f"Line {self._at(at)} was reached, and does nothing.")
            for at in idle[:1]
        ]
        return self.merged(pointers or self._without_a_trace(name, home, call), repairs)

    def merged(self, pointers: Iterable[Pointer], repairs: Sequence[Repair]) -> list[Place]:
        """Return up to three lines. Those on which a small edit helps come first."""
        mended: list[Pointer] = [(repair.line, "repair", self._mends(repair)) for repair in repairs]
        places: dict[int, Place] = {}
        for line, why, text in (*mended, *pointers):
            if (
                line in places
                and places[line]["why"] == "repair"
                and text not in places[line]["text"]
            ):
                places[line]["text"] += f" {text}"
            elif line not in places and 1 <= line <= len(self._lines):
                places[line] = self.place(line, why, text)
        return list(places.values())[:MAX_PLACES]

    def place(self, line: int, why: Why, text: str) -> Place:
        near = [row for row in (line - 1, line, line + 1) if row in self._source.rows_around(line)]
        around = {
            str(self._source.spot(row).line): shown_line(self._lines[row - 1]) for row in near
        }
        return Place(
            file=self._file,
            line=line,
            code=shown_line(self._lines[line - 1]).strip(),
            why=why,
            text=text,
            around=around,
        )

    def add_reason(self, failure: Failure, reason: Reason | None) -> None:
        """Add the reason, and put its line first, unless a small edit has proved another one."""
        if not reason:
            return
        failure["hint" if reason.is_a_hint else "reason"] = reason.as_record()
        places = failure["where"]
        if reason.line and not (places and places[0]["why"] == "repair"):
            cause = reason.text if reason.is_a_gap else reason.line
            failure["cause"] = bare_failure("line", "", cause)["cause"]
        is_first = places and (places[0]["why"] == "repair" or places[0]["line"] == reason.line)
        if is_first or not reason.line:
            return
        own = self.place(reason.line, "reason", f"The cause is on line {self._at(reason.line)}:")
        others = [
            place for place in places if place["why"] == "raised" and place["line"] != reason.line
        ]
        failure["where"] = [own, *others[:1]]

    def steps(self, call: Call) -> list[StepRecord]:
        steps = _leading_to_the_failure(call, self._statements)
        steps[MAX_STEPS // 4 : max(MAX_STEPS // 4, len(steps) - 3 * MAX_STEPS // 4)] = []
        fields = {
            str(path[0]).removeprefix(".")
            for step in steps
            for at, value in step.changed.items()
            for path in _differences(dict(enumerate(call.case)).get(at), value)
            if path
        }
        records: list[StepRecord] = []
        previous = -1
        for step in steps:
            changed = {**({} if records else dict(enumerate(call.case))), **step.changed}
            pictures = {
                name: self._painter.picture(changed[at], fields)
                for at, name in enumerate(call.parameters)
                if is_object(changed.get(at))
            }
            records.append(self._record(step, previous, pictures))
            previous = step.number
        return records

    def _record(self, step: Step, previous: int, pictures: dict[str, Picture]) -> StepRecord:
        text = self._painter.brief
        return StepRecord(
            line=step.line,
            values={printable(name): text(value) for name, value in _showable(step.values)},
            outcome=text(step.outcome) if step.kind in ("test", "return") else "",
            function=printable(step.function, 80),
            kind=printable(step.kind, 20),
            skipped=max(0, step.number - previous - 1),
            variables={
                printable(name, 80): text(value) for name, value in _showable(step.variables)
            },
            pictures=pictures,
            printed=printable(step.printed.rstrip("\n"), 200),
        )

    def _pointers(self, name: str, call: Call) -> Iterator[Pointer]:
        steps, stop = call.seen.trace.steps, call.crash
        if stop and stop.kind in ("timeout", "memory"):
            yield from self._looping(steps, stop)
        if stop and stop.frames and stop.kind != "timeout":
            line = stop.frames[-1].line
            step = next(
                (earlier for earlier in reversed(steps) if self._holds(earlier.line, line)), None
            )
            yield line, "raised", f"Line {self._at(line)} raised it{self._with(step)}."
            yield from self._decided(steps)
            yield from self._assigned(steps, step)
        if stop or not steps:
            return
        if odds := call.wrong_odds:
            # In a dialogue, what cannot occur more often comes of a decision than of the draw.
            if odds.facet == "possible" and any(turn.printed for turn in call.seen.dialogue):
                yield from self._decided(steps)
            yield from self._drawn(steps)
        wrong_result = bool(call.unmet or call.wrong_result)
        wrote = [*self._wrote(call), *self._printed(call)]
        results = call.seen.value if call.case.then and type(call.seen.value) is list else []
        if results and type(results[-1]) is Raised:
            if line := results[-1].line:  # without one, the story asked for what the object lacks
                step = next(
                    (earlier for earlier in reversed(steps) if self._holds(earlier.line, line)),
                    None,
                )
                error = printable(results[-1].names[0])
                yield line, "raised", f"Line {self._at(line)} raised {error}{self._with(step)}."
                yield from self._decided(steps)
            return
        if not wrong_result:
            yield from wrote
            if call.other_words:
                return
        last = next((step for step in reversed(steps) if step.depth == 0), steps[-1])
        if last.kind != "return":
            own = self._definitions(last.function, self._source.spot(last.line).file)
            ends = [last_line(definition) for definition in own] or [last.line]
            if wrong_result:
                yield self._without_a_return("The function", ends[-1])
            yield from (*wrote, *self._decided(steps))
            if not wrote:
                yield last.line, "returned", f"Line {self._at(last.line)} was the last to run."
            return
        # The answer of a helper that the last condition or `return` relied on.
        returned = [last]
        asked = next(
            (step for step in reversed(steps) if step.kind == "test" and step.depth == 0), last
        )
        for step in (last, asked):
            inner = next((earlier for earlier in steps if earlier.number == step.number - 1), None)
            returned += [inner] if inner and inner.kind == "return" and inner.depth else []
        said: list[Pointer] = [
            (
                step.line,
                "returned",
                f"Line {self._at(step.line)} returned {self._painter.brief(step.outcome)}"
                f"{self._with(step)}.",
            )
            for step in returned
        ]
        if last.values and wrong_result:
            yield from (*said[:2], *wrote, *self._assigned(steps, last), *self._decided(steps))
        else:
            yield from (*self._decided(steps), *wrote[:1], *said[1:2], said[0])

    def _without_a_return(self, name: str, end: int) -> Pointer:
        text = f"{name} came to its end, below line {self._at(end)}, without reaching a `return`."
        return end, "returned", printable(text)

    def _drawn(self, steps: Sequence[Step]) -> Iterator[Pointer]:
        for line in dict.fromkeys(step.line for step in steps):
            if _DRAWING.search(self._lines[line - 1]):
                yield line, "decided", f"Line {self._at(line)} makes a random draw."

    def _decided(self, steps: Sequence[Step]) -> Iterator[Pointer]:
        tests = [step for step in steps if step.kind == "test"]
        tests = [step for step in tests if not _NO_CHOICE.match(self._lines[step.line - 1])]
        if not tests:
            return
        step = tests[-1]
        values = self._values(step)
        because = f"{values}, so " if values else ""
        text = f"Line {self._at(step.line)} decided it: {because}this was {step.outcome is True}."
        branch = next(
            (statement for statement in self._statements if statement.lineno == step.line), None
        )
        if isinstance(branch, ast.If) and (other := branch.orelse if step.outcome else branch.body):
            ran = any(step.line == other[0].lineno for step in steps)
            if not ran and not step.outcome:
                text += f" Line {self._at(other[0].lineno)} was not reached."
        yield step.line, "decided", text

    def _assigned(self, steps: Sequence[Step], user: Step | None) -> Iterator[Pointer]:
        """Point to the line that last changed a variable which `user` reads."""
        own = [
            step
            for step in steps
            if user and step.depth == user.depth and step.number <= user.number
        ]
        own = [step for step in own if user and step.function == user.function]
        for before, step in reversed(list(pairwise(own[:-1]))):
            for name, value in _showable(step.variables):
                new = name not in before.variables or not same(value, before.variables[name])
                if user and name in user.values and new and step.kind == "statement":
                    made = f"{printable(name, 80)} {self._painter.brief(value)}"
                    text = f"Line {self._at(step.line)} made {made}."
                    yield step.line, "wrote", text
                    return

    def _wrote(self, call: Call) -> Iterator[Pointer]:
        for position in call.wrong_arguments:
            name, state = call.parameters[position], call.case[position]
            wrong = list(_differences(call.wanted(position), call.left(position)))
            found = None
            for step in (step for step in call.seen.trace.steps if position in step.changed):
                for path in _differences(state, step.changed[position]):
                    if any(
                        path[: len(wrong_path)] == wrong_path[: len(path)] for wrong_path in wrong
                    ):
                        found = step, path
                state = step.changed[position]
            if found:
                step, path = found
                target = printable(name + "".join(map(str, path)), 80)
                yield (
                    step.line,
                    "wrote",
                    f"Line {self._at(step.line)} wrote {target}{self._with(step)}.",
                )

    def _printed(self, call: Call) -> Iterator[Pointer]:
        steps = call.seen.trace.steps
        found = call.other_words or call.wrong_dialogue
        if found and found.actual_at < len(found.actual):
            ends = accumulate(len(step.printed) for step in steps)
            start = found.actual[found.actual_at].start
            for step in [step for step, end in zip(steps, ends, strict=True) if end > start][:1]:
                yield (
                    step.line,
                    "wrote",
                    f"Line {self._at(step.line)} printed it{self._with(step)}.",
                )
                yield from self._assigned(steps, step)
                yield from self._decided(
                    [earlier for earlier in steps if earlier.number < step.number]
                )
        for step in reversed(steps) if call.wrong_files else ():
            if re.search(r"\.write|file *=", self._lines[step.line - 1]):
                yield (
                    step.line,
                    "wrote",
                    f"Line {self._at(step.line)} last wrote to a file{self._with(step)}.",
                )
                return

    def _looping(self, steps: Sequence[Step], stop: Stop) -> Iterator[Pointer]:
        """Point to the innermost loop that holds all the last steps of their outermost function."""
        tail = [
            recent
            for recent in steps[-40:]
            if recent.depth == min(step.depth for step in steps[-40:])
        ]
        lines = [step.line for step in tail] or [frame.line for frame in stop.frames[-1:]]
        loops = [
            statement
            for statement in self._statements
            if isinstance(statement, ast.While | ast.For)
            and lines
            and all(statement.lineno <= at <= last_line(statement) for at in lines[-20:])
        ]
        if not loops:
            yield from (
                (at, "looping", f"Line {self._at(at)} was running when the time ran out.")
                for at in lines[-1:]
                if stop.kind == "timeout"
            )
            return
        loop = max(loops, key=lambda statement: statement.lineno)
        text = f"The loop at line {self._at(loop.lineno)} never ended."
        rounds = [step for step in tail if step.line == loop.lineno and step.kind]
        if len(rounds) > 2:
            states = [step.values or step.variables for step in rounds[-3:]]
            stuck = [
                f"{printable(name, 80)} stayed {self._painter.brief(value)}"
                for name, value in _showable(states[-1])
                if all(same(value, state.get(name)) for state in states)
            ]
            if stuck:
                text += f" Round after round, {' and '.join(stuck[:_MOST_VALUES_NAMED])}."
        yield loop.lineno, "looping", text
        yield from self._decided([step for step in tail if step.line != loop.lineno])

    def _without_a_trace(self, name: str, home: str, call: Call | None) -> list[Pointer]:
        stop = call.seen.stop if call else None
        for definition in self._definitions(name, home)[-1:] or self._statements[:1]:
            if stop:
                why: Why = "looping" if stop.kind == "timeout" else "raised"
                return [
                    (
                        definition.lineno,
                        why,
                        f"It happened in the call to line {self._at(definition.lineno)}.",
                    )
                ]
            line = last_line(definition)
            return [
                (
                    line,
                    "returned",
                    f"The function's answers come from here, up to line {self._at(line)}.",
                )
            ]
        return []

    def _definitions(self, name: str, file: str) -> list[ast.stmt]:
        named = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.ImportFrom)
        found: list[ast.stmt] = [
            statement for statement in self._statements if isinstance(statement, named)
        ]
        rows = self._source.rows_of(file)
        found = [
            statement
            for statement in found
            if statement.lineno in rows and name in bound_by(statement)
        ]
        return [
            statement for statement in found if not isinstance(statement, ast.ImportFrom)
        ] or found

    def _holds(self, first: int, line: int) -> bool:
        """Tell whether the statement that starts on `first` may be the one on `line`."""
        return first <= line and not any(
            first < statement.lineno <= line for statement in self._statements
        )

    def _values(self, step: Step) -> str:
        brief = self._painter.brief
        said = [f"{printable(name)} is {brief(value)}" for name, value in _showable(step.values)][
            -_MOST_VALUES_NAMED:
        ]
        return " and ".join(filter(None, [", ".join(said[:-1]), *said[-1:]]))

    def _with(self, step: Step | None) -> str:
        return f", where {values}" if step and (values := self._values(step)) else ""

    def _mends(self, repair: Repair) -> str:
        line = self._at(repair.line)
        if repair.partner is None:
            return f"A small change on line {line} makes this pass."
        if repair.partner == repair.line:
            return f"Two small changes on line {line} make this pass."
        other = self._at(repair.partner)
        return f"A small change on line {line}, with one on line {other}, makes this pass."


def _showable(values: Any) -> list[tuple[str, Any]]:
    """Return the values to put in words. Objects are drawn, and some values cannot be shown."""
    return [
        (name, value)
        for name, value in values.items()
        if not is_object(value) and type(value) is not Foreign
    ]


def _differences(one: Any, other: Any, path: Path = ()) -> Iterator[Path]:
    """Yield the places inside two values at which they differ, as `.field` and `[index]`."""
    if same(one, other):
        return
    if is_object(one) and is_object(other):
        for name, value in vars(one).items():
            yield from _differences(value, vars(other).get(name), (*path, f".{name}"))
    elif (
        isinstance(one, list)
        and isinstance(other, list)
        and len(one) == len(other)
        and one != other
    ):
        for at, pair in enumerate(zip(one, other, strict=True)):
            yield from _differences(*pair, (*path, f"[{at}]"))
    else:
        yield path


def _leading_to_the_failure(call: Call, statements: Sequence[ast.stmt]) -> list[Step]:
    """Going backwards, drop each assignment that nothing later reads, and harmless printing."""
    by_line = {statement.lineno: statement for statement in reversed(statements)}
    prints_wrongly = bool(call.other_words or call.wrong_dialogue or call.wrong_odds)
    needed: set[str] = set()
    kept: list[Step] = []
    for step in reversed(call.seen.trace.steps):
        statement = by_line.get(step.line)
        is_last = not kept and (call.crash or prints_wrongly)
        may_go = step.kind == "statement" and not (step.changed or is_last)
        if statement and may_go and _is_idle(statement, needed, prints_wrongly):
            continue
        kept.append(step)
        # Of a loop or an `if`, only its heading has run in this step.
        heading = getattr(statement, "test", None) or getattr(statement, "iter", statement)
        names = ast.walk(heading) if heading else ()
        needed |= {name.id for name in names if isinstance(name, ast.Name)}
    return kept[::-1]


def _is_idle(statement: ast.stmt, needed: set[str], prints_wrongly: bool) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return not prints_wrongly
        case ast.Assign([ast.Name(name)], value) | ast.AugAssign(ast.Name(name), _, value):
            has_effects = any(isinstance(node, ast.Call) for node in ast.walk(value))
            return name not in needed and not has_effects
    return False
