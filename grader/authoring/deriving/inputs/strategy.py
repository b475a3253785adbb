"""Make a Hypothesis strategy for a unit's cases, and draw from it."""

import ast
import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence

from hypothesis import strategies as st

from grader.assignment.drawing import explore, without_near_copies
from grader.authoring.deriving.drafts import Draft, draft
from grader.authoring.deriving.inputs.constants import Constants
from grader.authoring.deriving.inputs.hinted import HintedCases
from grader.authoring.deriving.inputs.hints import RANGES, Range
from grader.authoring.deriving.inputs.shapes import SampleShapes
from grader.authoring.deriving.task import Unit
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.uses import words_in
from grader.core.values import Do, Table, inside


class Inputs:
    """Draws all the input that a unit may get.

    `accepted` are those of its `samples` that the solution does not turn away. `files` are the
    author's data files, and `file_names` are all that the solution has read or written.
    """

    def __init__(
        self,
        unit: Unit,
        samples: Sequence[Draft],
        accepted: Sequence[Draft],
        files: Mapping[str, str],
        file_names: Collection[str],
        has_labels: bool,
    ) -> None:
        self._unit, self._files = unit, files
        # Input that the solution turns away says little about the rest.
        models = [accepted, accepted, samples] if 0 < len(accepted) < len(samples) else [samples]
        if unit.demands.tests:  # only they can say how the task treats other bad input
            del models[1:]
        self._shapes = [
            SampleShapes(own, Constants(unit), file_names, has_labels) for own in models if own
        ]
        self.follows_hints = follows_hints(unit)

    def strategy(self, ranges: Sequence[Range] = RANGES) -> st.SearchStrategy[Draft]:
        like_samples = st.one_of([shapes.strategy() for shapes in self._shapes])
        if not self.follows_hints:
            return like_samples
        hinted = from_hints(self._unit, self._files, ranges)
        return st.integers(0, 3).flatmap(
            lambda way: like_samples if way == 3 and self._shapes else hinted
        )

    def drawn(
        self, name: str, seed: int, count: int, ranges: Sequence[Range] = RANGES
    ) -> list[Draft]:
        with contextlib.nullcontext() if self.follows_hints else without_near_copies():
            return drawn(self.strategy(ranges), name, seed, count)

    def edges(self, cases: Sequence[Draft]) -> Iterator[Draft]:
        """Yield the cases that must not be left to chance: empty input, zero, and each limit."""
        if self._shapes:
            yield from self._shapes[-1].unusual()
        if not self.follows_hints or self._unit.start != Start.CALL:
            return
        constants, signature = Constants(self._unit), self._unit.signature
        values: dict[str, Sequence[object]] = {
            "int": [0, 1, -1, 2, *constants.notable_integers],
            "float": [0.0, *constants.notable_floats],
            "str": ["", *sorted(constants.keywords)[:30]],
        }
        for position, hint in enumerate(map(ast.unparse, signature.hints)):
            if position in signature.files or self._unit.reads_the_clock:
                continue
            for case in (case for case in cases if position < len(case)):
                empty = (
                    [type(case[position])()] if type(case[position]) in (list, dict, set) else []
                )
                for value in values.get(hint, empty):
                    yield draft(case, args=[*case[:position], value, *case[position + 1 :]])


def follows_hints(unit: Unit) -> bool:
    """Tell whether type hints say all that there is to say about the unit's input."""
    has_other_input = unit.asks or unit.reads_argv
    return not (unit.demands.tests or unit.lack or has_other_input or _has_a_format(unit))


def _has_a_format(unit: Unit) -> bool:
    """Tell whether the samples show more than a hint can: a table's columns, a record's texts."""
    values = list(inside([list(sample) for sample in unit.samples]))
    records = [value for value in values if type(value) is tuple and str in map(type, value)]
    is_literal = "Literal" in words_in([*unit.signature.hints, *unit.types.values()])
    return Table in map(type, values) or (bool(records) and not is_literal)


def from_hints(
    unit: Unit, files: Mapping[str, str], ranges: Sequence[Range] = RANGES
) -> st.SearchStrategy[Draft]:
    cases = HintedCases(unit, files)

    @st.composite
    def case(draw: st.DrawFn) -> Draft:
        return started(unit, cases.case(draw, ranges))

    return case()


def simplest(unit: Unit) -> Given:
    if unit.start in Start.PROGRAMS:
        return Given()
    return drawn(from_hints(unit, {}), unit.name, 0, 1)[0]


def started(unit: Unit, case: Given) -> Draft:
    then = [Do("__iter__")] if unit.yields and unit.start == Start.CALL else case.then
    return draft(case, start=unit.start, then=then)


def drawn(strategy: st.SearchStrategy[Draft], name: str, seed: int, count: int) -> list[Draft]:
    """Draw up to so many cases, which follow from the name and the seed alone."""
    cases: list[Draft] = []
    if count and not strategy.is_empty:
        explore(name, lambda draw, _: draw(strategy), seed, count, cases.append)
    return cases
