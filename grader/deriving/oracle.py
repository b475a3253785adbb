"""Ask the solution, in the confined child, what it makes of each case."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

from grader.authoring.answers import Answer, claim
from grader.authoring.call import Call
from grader.authoring.comparing import TOLERANCE, same
from grader.child.values import Foreign, Raised, encode
from grader.deriving.solution import Unit, runnable
from grader.deriving.values import atoms
from grader.errors import InputError
from grader.explaining.reproduction import statements
from grader.runner import limits
from grader.runner.interface import NO_MORE_LINES, Function, Observation, Runner, Stop
from grader.runner.packing import Batch, Given
from grader.syntax import last_line

# A case is used only if the solution needs no more steps, so that slower right answers pass too.
STEPS = 20_000
_PATIENT_STEPS = 5_000_000
_BATCH = 150
_MAX_DEATHS = 8
_WOBBLE = "def __wobble__(value):\n    return value * {} if type(value) is float else value"


class Oracle:
    def __init__(self, runner: Runner, source: str, unit: Unit, beside_a_program: bool) -> None:
        self._runner, self._unit, self._source = runner, unit, source
        self._beside_a_program = beside_a_program
        self._promised = {at for it in unit.promises for at in range(it.lineno, last_line(it) + 1)}
        self._raises = {it.lineno for it in unit.nodes if isinstance(it, ast.Raise)}
        self._slow: list[Given] = []
        self._deaths = self.broke_a_promise = 0

    def observe(
        self, tree: ast.Module, cases: Sequence[Given], steps: int = STEPS
    ) -> Iterator[Observation]:
        source = runnable(tree, self._unit, self._beside_a_program)
        function = Function(source, self._unit.name, 4 * limits.CALL_SECONDS, True, steps)
        done = 0
        while done < len(cases):
            (run,) = self._runner.run([(function, Batch(cases[done : done + _BATCH], {}))])
            done += len(run.seen)
            yield from run.seen

    def ask(self, cases: Sequence[Given], guessed: bool) -> list[tuple[Given, Observation]]:
        """The cases that keep the promises, with what came of each.

        Typed lines and files that were `guessed` may be nonsense, so a crash only drops those.
        """
        usable = []
        for case, seen in zip(cases, self.observe(ast.parse(self._source), cases), strict=True):
            lines = self._lines_that_raised(case, seen)
            if self._promised.intersection(lines):
                self.broke_a_promise += 1
            elif seen.stop and seen.stop.ends_run:
                self._slow.append(case)
                self._deaths += seen.stop.is_costly
                if self._deaths > _MAX_DEATHS:
                    raise self._endless(case, seen.stop)
            elif crashed := [it for it in lines if it not in self._raises]:
                if not (guessed and (case.lines or case.files)):
                    raise self._crash(case, seen, crashed[0])
            elif self._is_comparable(case, seen):
                read = sum(turn.typed is not None for turn in seen.dialogue)
                usable.append((case.but(typed=case.lines[:read]), seen))
        return usable

    def confirm_it_ends(self) -> None:
        """A case that is merely long is dropped. One that never ends is the author's to know of."""
        slow = sorted(self._slow, key=lambda case: len(self.describe(case)))[:3]
        for case, seen in zip(
            slow, self.observe(ast.parse(self._source), slow, _PATIENT_STEPS), strict=True
        ):
            numbers = [abs(it) for _, it in atoms(case) if type(it) is int]
            if (
                seen.stop
                and seen.stop.ends_run
                and max(numbers, default=0) < 900
                and not case.lines
            ):
                raise self._endless(case, seen.stop)

    def _endless(self, case: Given, stop: Stop) -> InputError:
        return InputError(
            f"{self.describe(case)} {stop.message}: it loops, or is too slow. Mend"
            f" {self._unit.name}, or open it with an `assert` that rules such input out."
        )

    def confirm_it_repeats(self, cases: Sequence[Given]) -> None:
        if case := self.first_difference(ast.parse(self._source), cases[::-1]):
            raise InputError(
                f"{self.describe(case)} gave two different answers. Make {self._unit.name} depend"
                " on its arguments alone, and not on chance or on earlier calls."
            )

    def first_difference(self, tree: ast.Module, cases: Sequence[Given]) -> Given | None:
        """The first case on which this version of the solution would lose points."""
        seen = self.observe(tree, cases, 10 * STEPS)
        return next(
            (it for it, found in zip(cases, seen, strict=False) if not self._passes(it, found)),
            None,
        )

    def steady(self, cases: Sequence[Given]) -> list[Given]:
        """Without those whose answer would flip with the last digit of a float."""
        kept = list(cases)
        for factor in ("(1 + 1e-13)", "(1 - 1e-13)"):
            tree = _Wobbling().visit(ast.parse(self._source))
            opening = (it for it in tree.body if isinstance(it, ast.Expr | ast.ImportFrom))
            future = [it for it in opening if getattr(it, "module", "") == "__future__"]
            tree.body.insert(
                tree.body.index(future[-1]) + 1 if future else 0,
                ast.parse(_WOBBLE.format(factor)).body[0],
            )
            seen = self.observe(ast.fix_missing_locations(tree), kept, 10 * STEPS)
            kept = [it for it, found in zip(kept, seen, strict=True) if self._passes(it, found)]
        return kept if 2 * len(kept) > len(cases) else list(cases)

    def describe(self, case: Given) -> str:
        signature = self._unit.signature
        text = "; ".join(statements(signature.name, [repr(it) for it in case], case))
        text = text.removesuffix("()") if self._unit.id != signature.name else text
        return text + f" with {case.lines} typed" * bool(case.lines)

    def _passes(self, case: Given, seen: Observation) -> bool:
        call = Call(self._unit.signature.parameters, case, seen)
        claim(call, False, "usual", TOLERANCE)
        return call.passed

    def _lines_that_raised(self, case: Given, seen: Observation) -> list[int]:
        if seen.stop:
            own = [line for line, _ in seen.stop.frames]
            return [it for it in own if it in self._promised] or own[-1:] or [0]
        return [it.line for it in seen.value if type(it) is Raised] if case.then else []

    def _crash(self, case: Given, seen: Observation, line: int) -> InputError:
        remedy = (
            "Mend it, open it with an `assert` that rules such input out, or `raise` on purpose."
        )
        if seen.stop and seen.stop.error in NO_MORE_LINES:
            return InputError(
                f"{self.describe(case)} asked for more lines. Add them to the --typed file."
            )
        if seen.stop and seen.stop.error == "FileNotFoundError":
            remedy = "Put a sample of that file beside the solution."
        if case.then and not seen.stop:
            at = next(
                at for at, it in enumerate(seen.value) if type(it) is Raised and it.line == line
            )
            case, what = case.but(then=case.then[: at + 1]), f"raised {seen.value[at].names[0]}"
        else:
            what = seen.stop.message if seen.stop else ""
        return InputError(
            f"{self._unit.name} crashes at line {line}: {self.describe(case)} {what}. {remedy}"
        )

    def _is_comparable(self, case: Given, seen: Observation) -> bool:
        for _, atom in atoms([seen.value, *seen.changed.values()]):
            if type(atom) is Foreign and "too large" not in atom.description:
                raise InputError(
                    f"{self.describe(case)} gives {atom.description}, which cannot be compared."
                    f" Let {self._unit.name} return plain values, such as a list."
                )
        # A right answer by recursion or by counting may take as many steps as the result is large.
        largest = max((abs(it) for it in case if type(it) is int), default=0)
        explodes = type(seen.value) is int and largest > 20 and seen.value > max(5000, 10 * largest)
        text = encode([seen.value, *seen.changed.values(), list(seen.dialogue)], ())
        return not explodes and len(text) < 4000 and '{"foreign"' not in text


def answered(observed: Sequence[tuple[Given, Observation]]) -> list[Given]:
    """Each case with its answer. What the solution never does, a student is free to do."""
    prints = any(
        turn.printed or turn.prompt is not None for _, it in observed for turn in it.dialogue
    )
    changed = {
        at for case, it in observed for at in it.changed if not same(case[at], it.changed[at])
    }

    def results(case: Given, seen: Observation) -> list[tuple[str, Any]]:
        if seen.stop:
            return []
        return (
            list(zip([it.name for it in case.then], seen.value, strict=True))
            if case.then
            else [("", seen.value)]
        )

    returning = {
        name
        for pair in observed
        for name, it in results(*pair)
        if it is not None and type(it) is not Raised
    }
    cases = []
    for case, seen in observed:
        graded = {
            at: it
            for at, (name, it) in enumerate(results(case, seen))
            if name in returning or type(it) is Raised
        }
        after = {at: seen.changed.get(at, case[at]) for at in changed if at < len(case)}
        error = seen.stop.error if seen.stop else ""
        dialogue = seen.dialogue if prints else None
        cases.append(case.but(answer=Answer(graded, error, after, dialogue, seen.files)))
    return cases


class _Wobbling(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.BitOr):  # as in a type hint
            return node
        return ast.Call(ast.Name("__wobble__", ast.Load()), [node], [])
