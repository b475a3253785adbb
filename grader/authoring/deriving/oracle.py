"""Ask the solution, in the confined child, what it makes of each case.

The work of finding cases is counted, so that its limits are the same on every machine.
"""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from grader.assignment.compare.answers import claim
from grader.assignment.compare.call import Call
from grader.authoring.deriving import variants
from grader.authoring.deriving.answers import Observed, in_any_order
from grader.authoring.deriving.drafts import Draft, draft, size
from grader.authoring.deriving.sources.reach import is_out_of_reach
from grader.authoring.deriving.task import Unit
from grader.core.arguments import Start
from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.cases.notation import circumstances, statements
from grader.core.errors import InputError
from grader.core.printable import printable
from grader.core.sources import Edited, Sources
from grader.core.syntax import last_line
from grader.core.uses import IMPORTS, bound_by, imported, is_main_block, needed
from grader.core.values import TOLERANCE, Foreign, Raised, inside, pack
from grader.sandbox.runner import limits
from grader.sandbox.runner.interface import Function, Observation, Runner

# Work is counted in plain calls of the solution. This is what one added check may take.
FOR_AN_ADDED_CHECK = 36_000
_CALLS_TO_LOAD, _LINES_PER_CALL = 10, 5
_CALLS_PER_FILE, _BYTES_PER_CALL, _STEPS_PER_CALL = 4, 1000, 500
_CALLS_PER_DEATH = 2000
_WITH_PACKAGES = 4


class Effort:
    """Counts the work that one unit has `spent`, of the `allowed`."""

    def __init__(self, allowed: float, lines: int, has_packages: bool) -> None:
        """`lines` are those of the solution, which is loaded anew for each batch."""
        self.allowed, self.spent = allowed, 0.0
        self._to_load = _CALLS_TO_LOAD + lines / _LINES_PER_CALL
        self._factor = _WITH_PACKAGES if has_packages else 1

    @property
    def left(self) -> float:
        return self.allowed - self.spent

    def of(self, case: Given) -> float:
        """Return the work of running this case once."""
        files = sum(_CALLS_PER_FILE + len(text) / _BYTES_PER_CALL for text in case.files.values())
        return self._factor * (1 + (len(case.then) + len(case.lines)) / 2) + files

    def count(self, cases: Sequence[Given], seen: Sequence[Observation], steps: int) -> None:
        """Add a batch in which each case was allowed so many steps."""
        self.spent += self._to_load + sum(map(self.of, cases[: len(seen)]))
        for stop in (one.stop for one in seen if one.stop):
            self.spent += steps / _STEPS_PER_CALL if stop.kind == "timeout" else 0
            self.spent += _CALLS_PER_DEATH if stop.is_costly else 0


# A case is used only if the solution needs no more steps, so that slower right answers pass too.
STEPS = 20_000
# The author's own cases may take this many, and their Part then gets more time.
HEAVY_STEPS = 1_500_000
_HEAVY_BYTES = 50_000
_FIRST_BATCH, _BATCH = 12, 60
_MAX_DEATHS = 4
_LONGEST_ANSWER = 4000
_MOST_OVERRUN = 4


class Oracle:
    """Runs the solution. `dropped` has, for each reason why cases were dropped, the smallest."""

    def __init__(
        self, runner: Runner, source: Sources, unit: Unit, runs_alone: bool, effort: Effort
    ) -> None:
        """`runs_alone` leaves out the code that the unit does not need."""
        self._runner, self._unit, self._source = runner, unit, source
        self._tree = ast.Module(source.body, [])
        self._runs_alone, self.effort = runs_alone, effort
        # The exceptions that the tests name.
        self._errors = unit.demands.tests.words if unit.demands.tests else ()
        self._promised = {
            at for node in unit.asserts for at in range(node.lineno, last_line(node) + 1)
        }
        self._raises = {
            getattr(node, "lineno", 0)
            for node in unit.nodes
            if isinstance(node, ast.Raise) or _exits(node)
        }
        # Only `except ... as error` can bring Python's own words into an answer.
        self._keeps_errors = any(
            isinstance(node, ast.ExceptHandler) and node.name for node in unit.nodes
        )
        self.dropped: dict[str, Given] = {}
        self.broke_a_promise = 0
        self.steps = STEPS
        self._batches: dict[tuple[int, ...], Batch] = {}
        # By a case's id: the case, and an observation that is known to pass it.
        self._passing: dict[int, tuple[Given, Observation]] = {}

    def observe(
        self, tree: ast.Module, cases: Sequence[Given], steps: int
    ) -> Iterator[Observation]:
        """Yield what this version does on each case, until it has killed the child too often."""
        source = runnable(self._source, tree, self._unit, self._runs_alone)
        function = Function(source, self._unit.name, 4 * limits.CALL_SECONDS, True, steps)
        function = function._replace(notes_errors=self._keeps_errors)
        done = deaths = 0
        while done < len(cases) and deaths < _MAX_DEATHS:
            batch = self._batch(cases[done : done + (_BATCH if done else _FIRST_BATCH)])
            (run,) = self._runner.run([(function, batch)])
            self.effort.count(batch.cases, run.seen, steps)
            done += len(run.seen)
            if (stop := run.seen[-1].stop) and stop.is_costly:
                deaths += 1
            yield from run.seen

    def _batch(self, cases: Sequence[Given]) -> Batch:
        """Most versions get the same batches, and give the same replies to them."""
        key = tuple(map(id, cases))
        if key not in self._batches:
            self._batches[key] = Batch(cases, {}, lasting=True)
        return self._batches[key]

    def ask_about_samples(self, cases: Sequence[Draft]) -> list[Observed]:
        """Run the author's own cases. An exception that tests name and provoke is an answer."""
        usable = []
        for case, seen in zip(cases, self.observe(self._tree, cases, STEPS), strict=False):
            is_slow = bool(seen.stop and seen.stop.kind == "timeout")
            if is_slow:
                (seen,) = self.observe(self._tree, [case], HEAVY_STEPS)
            case = draft(case, heavy=is_slow or sum(map(len, case.files.values())) > _HEAVY_BYTES)
            raised = _raised(case, seen)
            self._raises |= {line for error, line in raised if error in self._errors}
            usable += self._usable(case, seen, is_sample=True)
        if usable and all(case.heavy and not case.files for case, _ in usable):
            self.steps = HEAVY_STEPS
        return usable

    def ask(self, cases: Sequence[Draft]) -> list[Observed]:
        """Return the cases that are part of the task, with what came of each."""
        pairs = zip(cases, self.observe(self._tree, cases, self.steps), strict=False)
        return [pair for case, seen in pairs for pair in self._usable(case, seen, is_sample=False)]

    def _usable(self, case: Draft, seen: Observation, is_sample: bool) -> list[Observed]:
        raised, stop = _raised(case, seen), seen.stop
        frames = [frame.line for frame in stop.frames] if stop else []
        outcome = [seen.value, *seen.changed.values()]
        foreign = [value for value in inside(outcome) if type(value) is Foreign]
        if self._promised.intersection([*frames, *(line for _, line in raised)]):
            self.broke_a_promise += 1
        elif stop and stop.ran_out_of_lines:
            if is_sample:
                self._drop(case, "asks for more lines than were typed")
        elif stop and stop.ends_run:
            self._drop(case, "loops, or takes very long")
        elif crashes := [(error, line) for error, line in raised if line not in self._raises]:
            error, line = crashes[0]
            self._drop(case, f"crashes with {error} at line {self._source.numbered(line)}")
        elif foreign and (is_sample or foreign[0].type_name):
            self._drop(case, f"gives {foreign[0]}, which cannot be compared")
        elif not foreign and (is_sample or _is_modest(case, seen)):
            read = sum(turn.typed is not None for turn in seen.dialogue)
            return [(draft(case, typed=case.lines[:read], sites=case.sites[:read]), seen)]
        return []

    def repeated(self, cases: Sequence[Draft], steps: int) -> Iterator[Observed]:
        """Run cases of chance. One that draws, and then crashes in some run, is dropped."""
        for case, seen in zip(cases, self.observe(self._tree, cases, steps), strict=False):
            if seen.stop and seen.sample and seen.sample.draws:
                if seen.stop.error and not seen.stop.ends_run:
                    self._drop(case.but(runs=0), f"crashes with {seen.stop.error}")
            else:
                yield case, seen

    def _drop(self, case: Given, reason: str) -> None:
        self.dropped[reason] = min(self.dropped.get(reason, case), case, key=size)

    def sites(self, cases: Sequence[Given]) -> list[list[str]]:
        """Return, for each line that a case has read, which question it answered."""
        found, code = [], "\n".join(self._source.lines)
        for seen in self.observe(variants.with_questions_marked(self._source), cases, HEAVY_STEPS):
            prompts = (turn.prompt or "" for turn in seen.dialogue if turn.typed is not None)
            marked = (prompt.partition(" ") for prompt in prompts)
            # A helper asks several questions in one place. A prompt with a value in it is one.
            found.append([f"{site} {text}" if text in code else site for site, _, text in marked])
        return found

    def notes(self, version: ast.Module, cases: Sequence[Draft]) -> list[Sequence[str]]:
        """Return, for each case, what this version of the solution has noted on its way."""
        found = [seen.notes for seen in self.observe(version, cases, self._patience(cases))]
        return found + [()] * (len(cases) - len(found))

    def confirm_it_repeats(self, cases: Sequence[Draft]) -> None:
        if (case := self.first_difference(self._tree, cases[::-1])) is not None:
            raise InputError(
                f"{self.describe(case)} gave two different answers. Make {self._unit.name} depend"
                " on its arguments and on earlier calls alone."
            )

    def first_difference(self, tree: ast.Module, cases: Sequence[Draft]) -> Draft | None:
        """Return the first case on which this version of the solution would lose points."""
        return next(self.differences(tree, cases), None)

    def differences(self, tree: ast.Module, cases: Sequence[Draft]) -> Iterator[Draft]:
        pairs = zip(cases, self.observe(tree, cases, self._patience(cases)), strict=False)
        return (case for case, seen in pairs if not self._passes(case, seen))

    def _patience(self, cases: Sequence[Draft]) -> int:
        return 2 * HEAVY_STEPS if any(case.heavy for case in cases) else 3 * self.steps

    def steady(self, cases: Sequence[Draft]) -> list[Draft]:
        """Leave out the cases whose answer would flip with the last digit of a float."""
        if not (self._unit.has_floats or any(_holds(case, float) for case in cases)):
            return list(cases)
        trees = variants.with_other_last_digits(self._source)
        shaky = {id(case) for tree in trees for case in self.differences(tree, cases)}
        return (
            [case for case in cases if id(case) not in shaky]
            if 2 * len(shaky) < len(cases)
            else [*cases]
        )

    def unsettled(self, samples: Sequence[Draft], cases: Sequence[Draft]) -> dict[int, str]:
        """Find the cases on which another solution that fits the samples differs.

        The result has the kind of each, by its id. Where there are far too many such solutions to
        try, no case is settled.
        """
        remembers = self._unit.start != Start.CALL
        others = {
            "unmet": variants.without_a_guard(self._source, remembers),
            "ties": variants.with_ties_broken_otherwise(self._source),
        }
        found: dict[int, str] = {}
        for kind, trees in others.items():
            for tree in filter(self._changes_the_unit, trees if cases else ()):
                if self.effort.spent > _MOST_OVERRUN * self.effort.allowed:
                    return dict.fromkeys(map(id, cases), kind)
                if self.first_difference(tree, samples) is None:
                    found |= {id(case): kind for case in self.differences(tree, cases)}
        return found

    def _changes_the_unit(self, tree: ast.Module) -> bool:
        ours, theirs = set(self._unit.code) - set(tree.body), set(tree.body) - set(self._tree.body)
        return bool(ours) and not set(map(ast.dump, ours)) <= set(map(ast.dump, theirs))

    def without_set_order(self, cases: Sequence[Draft]) -> list[Draft]:
        """Where an answer rests on the order of a set, leave that order open or drop the case."""
        if not (self._unit.has_sets or any(_holds(case, set | frozenset) for case in cases)):
            return list(cases)
        tree = variants.with_sets_reversed(self._source)
        kept = []
        for case, seen in zip(
            cases, self.observe(tree, cases, self._patience(cases)), strict=False
        ):
            if self._passes(case, seen):
                kept.append(case)
                continue
            with contextlib.suppress(variants.Different):
                if self._passes(loosened := in_any_order(case, seen), seen):
                    kept.append(loosened)
        return kept

    def describe(self, case: Given) -> str:
        return described(self._unit, case)

    def _passes(self, case: Given, seen: Observation) -> bool:
        if id(case) in self._passing and self._passing[id(case)][1] is seen:
            return True
        call = Call(self._unit.signature.parameters, case, seen)
        claim(call, False, "meaning", TOLERANCE)
        if call.passed:
            self._passing[id(case)] = case, seen
        return call.passed


def runnable(source: Sources, tree: ast.Module, unit: Unit, beside_a_program: bool) -> Edited:
    """Keep those statements of this version that must run before the unit is called."""
    body = [node for node in tree.body if not is_out_of_reach(node, source.files)]
    if unit.start in Start.PROGRAMS:
        return Edited(source, tuple(body))
    if not beside_a_program:
        return Edited(source, tuple(node for node in body if not is_main_block(node)))
    used = {*needed(body, [name for node in unit.code for name in bound_by(node)]), *imported(body)}
    return Edited(source, tuple(node for node in body if node in used or isinstance(node, IMPORTS)))


def described(unit: Unit, case: Given) -> str:
    text = "; ".join(statements(unit.name, case))
    text = f"{text} with {case.lines} typed" if case.lines else text
    text += circumstances(case)
    return printable(text if len(text) < 160 else f"{text[:60]} ... {text[-90:]}")


def _exits(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) in ("sys.exit", "exit", "quit")


def _holds(case: Given, cls: Any) -> bool:
    return any(isinstance(value, cls) for value in inside([list(case), list(case.then)]))


def _raised(case: Given, seen: Observation) -> list[tuple[str, int]]:
    """Return each exception's class, and its line."""
    if stop := seen.stop:
        return [(stop.error, stop.frames[-1].line if stop.frames else 0)]
    return (
        [(step.names[0], step.line) for step in seen.value if type(step) is Raised]
        if case.then
        else []
    )


def _is_modest(case: Given, seen: Observation) -> bool:
    # A right answer by recursion or by counting may take as many steps as the result is large.
    largest = max((abs(arg) for arg in case if type(arg) is int), default=0)
    explodes = type(seen.value) is int and largest > 20 and seen.value > max(5000, 10 * largest)
    outcome = [seen.value, *seen.changed.values(), list(seen.dialogue)]
    return not explodes and len(pack(outcome, room=10**7)) < _LONGEST_ANSWER
