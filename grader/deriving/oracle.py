"""Ask the solution, in the confined child, what it makes of each case."""

import ast
import contextlib
from collections.abc import Iterator, Sequence

from grader.authoring.answers import claim
from grader.authoring.call import Call
from grader.cases.batch import Batch
from grader.cases.case import Given
from grader.cases.notation import statements
from grader.deriving import twins
from grader.deriving.answering import Observed, in_any_order
from grader.deriving.palette import atoms
from grader.deriving.solution import Unit, runnable
from grader.errors import InputError
from grader.runner import limits
from grader.runner.interface import Function, Observation, Runner
from grader.runner.stops import Stop
from grader.syntax import last_line
from grader.values import TOLERANCE, Foreign, Raised, inside, pack

# A case is used only if the solution needs no more steps, so that slower right answers pass too.
STEPS = 20_000
_PATIENT_STEPS = 5_000_000
_BATCH = 150
_MAX_DEATHS = 8
_LONGEST_ANSWER = 4000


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
        cases = [self._started(case) for case in cases]
        function = Function(source, self._unit.name, 4 * limits.CALL_SECONDS, True, steps)
        done = 0
        while done < len(cases):
            (run,) = self._runner.run([(function, Batch(cases[done : done + _BATCH], {}))])
            done += len(run.seen)
            yield from run.seen

    def _started(self, case: Given) -> Given:
        start = self._unit.start
        return case if start == case.start else case.but(start=start)

    def ask(self, cases: Sequence[Given], guessed: bool) -> list[Observed]:
        """The cases that keep the promises, with what came of each.

        Typed lines and files that were `guessed` may be nonsense, so a crash only drops those.
        """
        usable = []
        cases = [self._started(case) for case in cases]
        for case, seen in zip(cases, self.observe(ast.parse(self._source), cases), strict=True):
            lines = self._lines_that_raised(case, seen)
            if self._promised.intersection(lines):
                self.broke_a_promise += 1
            elif seen.stop and seen.stop.ends_run:
                self._slow.append(case)
                if seen.stop.is_costly:
                    self._deaths += 1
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
                " on its arguments and on earlier calls alone."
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
        for tree in twins.with_other_last_digits(self._source):
            seen = self.observe(tree, kept, 10 * STEPS)
            kept = [it for it, found in zip(kept, seen, strict=True) if self._passes(it, found)]
        return kept if 2 * len(kept) > len(cases) else list(cases)

    def without_set_order(self, cases: Sequence[Given]) -> list[Given]:
        """With no answer that rests on the order of a set: it is left open, or the case goes."""
        tree = twins.with_sets_reversed(self._source)
        kept = []
        for case, seen in zip(cases, self.observe(tree, cases, 10 * STEPS), strict=True):
            if self._passes(case, seen):
                kept.append(case)
                continue
            with contextlib.suppress(twins.Different):
                if self._passes(loosened := in_any_order(case, seen), seen):
                    kept.append(loosened)
        return kept

    def describe(self, case: Given) -> str:
        text = "; ".join(statements(self._unit.name, self._started(case)))
        return f"{text} with {case.lines} typed" if case.lines else text

    def _passes(self, case: Given, seen: Observation) -> bool:
        call = Call(self._unit.signature.parameters, case, seen)
        claim(call, False, "usual", TOLERANCE)
        return call.passed

    def _lines_that_raised(self, case: Given, seen: Observation) -> list[int]:
        if seen.stop:
            own = [frame.line for frame in seen.stop.frames]
            return [it for it in own if it in self._promised] or own[-1:] or [0]
        return [it.line for it in seen.value if type(it) is Raised] if case.then else []

    def _crash(self, case: Given, seen: Observation, line: int) -> InputError:
        remedy = (
            "Mend it, open it with an `assert` that rules such input out, or `raise` on purpose."
        )
        if seen.stop and seen.stop.ran_out_of_lines:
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
        outcome = [seen.value, *seen.changed.values()]
        if foreign := [it for it in inside(outcome) if type(it) is Foreign]:
            if not foreign[0].type_name:  # it is merely too large
                return False
            raise InputError(
                f"{self.describe(case)} gives {foreign[0]}, which cannot be compared."
                f" Let {self._unit.name} return plain values, such as a list."
            )
        # A right answer by recursion or by counting may take as many steps as the result is large.
        largest = max((abs(it) for it in case if type(it) is int), default=0)
        explodes = type(seen.value) is int and largest > 20 and seen.value > max(5000, 10 * largest)
        size = len(pack([*outcome, list(seen.dialogue)], room=10**7))
        return not explodes and size < _LONGEST_ANSWER
