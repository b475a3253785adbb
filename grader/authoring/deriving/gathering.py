"""Gather a unit's cases with their answers: the author's own, new ones, and open questions."""

import ast
import itertools
import random
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from grader.authoring.deriving import questions
from grader.authoring.deriving.answers import Answerer, Observed
from grader.authoring.deriving.branches import Branches
from grader.authoring.deriving.chance import ChanceCases
from grader.authoring.deriving.drafts import Draft, distinct, draft, size, spread
from grader.authoring.deriving.inputs.clocks import with_clocks
from grader.authoring.deriving.inputs.hints import RANGES
from grader.authoring.deriving.inputs.strategy import Inputs
from grader.authoring.deriving.oracle import STEPS, Oracle
from grader.authoring.deriving.sources.docstrings import keeps_the_promises
from grader.authoring.deriving.sources.samples import with_its_files
from grader.authoring.deriving.stories import Stories
from grader.authoring.deriving.task import Task, Unit
from grader.core.arguments import Start

_DRAWN, _DRAWN_WHEN_HEAVY = 400, 25
_PRIVATE = 50
_FEWEST = 2
_STORIES_CUT = 25
# A call of pandas takes as long as a hundred others.
_WITH_PACKAGES = 120
# The sizes of all new cases together, so that there are fewer where each is large.
_ROOM = 12_000


class Cases(NamedTuple):
    """`private` cases follow from the seed, and `common` ones do not."""

    samples: list[Draft]
    common: list[Draft]
    private: list[Draft]
    questions: list[Draft]
    by_chance: Sequence[Draft] = ()


class Gatherer:
    """Gathers a unit's `cases` when it is made, and can answer further ones."""

    def __init__(self, task: Task, unit: Unit, oracle: Oracle, seed: int) -> None:
        self._task, self._unit, self._oracle, self._seed = task, unit, oracle, seed
        self._chance = ChanceCases(unit, oracle)
        others = [other.name for other in task.units if other.name != unit.name]
        self.branches = Branches(task.source, unit, others)

        own = with_its_files(unit, task.material, unit.samples)
        own = with_clocks(unit, own, random.Random(unit.name), edges=False)
        own = self._affordable(own, 1 / 2)
        known = oracle.ask_about_samples(self._chance.without_draws(own, are_samples=True))
        common, private = self._new_inputs(known)
        common, private = self._affordable(common, 1 / 5), self._affordable(private, 1 / 30)
        observed = [oracle.ask(self._as_meant(cases)) for cases in (common, private)]
        self._answerer = Answerer(unit, [*known, *observed[0]])
        if unit.demands.tests:
            observed = [
                questions.with_new_outcomes_open(self._answerer, known, pairs) for pairs in observed
            ]
        self.cases = self._sorted_out(*map(self._answered, (known, *observed)))

    def answers_for(self, cases: Sequence[Draft]) -> list[Draft]:
        """Answer further cases. Those that are outside the task are left out."""
        allowed = [case for case in cases if keeps_the_promises(self._unit, case)]
        has_time = any(sample.heavy for sample in self.cases.samples)
        ask = self._oracle.ask_about_samples if has_time else self._oracle.ask
        return self._oracle.steady(self._answered(ask(allowed)))

    def _answered(self, observed: Sequence[Observed]) -> list[Draft]:
        cases = self._oracle.without_set_order(
            [self._answerer.answered(*pair) for pair in observed]
        )
        return cases if self._unit.demands.tests else self.branches.noted(self._oracle, cases)

    def _new_inputs(self, known: Sequence[Observed]) -> tuple[list[Draft], list[Draft]]:
        unit, material = self._unit, self._task.material
        if unit.id in material.settled:
            return [], []
        common, private = self._drawn([*known, *self._chance.samples])
        common = self._in_their_surroundings(common, _WITH_PACKAGES, unit.name)
        private = self._in_their_surroundings(private, _WITH_PACKAGES // 10, f"{self._seed}")
        samples = [case for case, _ in known]
        if unit.methods or unit.start == Start.IMPORT:
            usual = [case for case in common if not case.question]
            usual = usual if unit.demands.tests else sorted(usual, key=size)[: 4 * len(usual) // 5]
            whole = [*spread(samples, _STORIES_CUT), *spread(usual, _STORIES_CUT)]
            cutter = Stories(ast.Module(self._task.source.body, []), unit)
            common = [*cutter.cut([case for case in whole if not case.heavy]), *common]
        by_topic = itertools.groupby(common, key=lambda case: case.topic)
        common = [
            case for topic, own in by_topic for case in distinct(own, () if topic else samples)
        ]
        return common, distinct(private, samples)

    def _drawn(self, known: Sequence[Observed]) -> tuple[list[Draft], list[Draft]]:
        unit, material = self._unit, self._task.material
        samples = [case for case, _ in known]
        if any(sample.lines for sample in samples):
            pairs = zip(samples, self._oracle.sites(samples), strict=False)
            samples = [
                draft(sample, sites=sites)
                for sample, sites in pairs
                if len(sites) == len(sample.lines)
            ]
        accepted = [
            case
            for case, (_, seen) in zip(samples, known, strict=False)
            if not (seen.stop or (case.start in Start.PROGRAMS and seen.value))
        ]
        names = {name for case, seen in known for name in (*case.files, *seen.files)}
        inputs = Inputs(unit, samples, accepted, material.files, names, bool(material.packages))
        count = self._how_many(samples)
        common = inputs.drawn(unit.name, 0, count)
        wide = [within for within in RANGES if within.is_wide]
        private = inputs.drawn(f"private {unit.name}", self._seed, min(count // 3, _PRIVATE), wide)
        models = spread(sorted(common, key=size)[: len(common) // 2], 3)
        return [*common, *itertools.islice(inputs.edges(models), max(count // 2, 8))], private

    def _how_many(self, samples: Sequence[Draft]) -> int:
        if self._oracle.steps != STEPS:
            return _DRAWN_WHEN_HEAVY
        if self._task.material.packages:
            return _WITH_PACKAGES
        sizes = [min(size(sample.but(files={})), _ROOM / 10) for sample in samples]
        weight = statistics.mean(sizes or [50 if self._unit.methods else 0])
        return min(_DRAWN, max(_DRAWN // 5, int(_ROOM / (1 + weight))))

    def _affordable(self, cases: Sequence[Draft], share: float) -> list[Draft]:
        """Return as many of them as this share of the unit's effort can run once."""
        effort = self._oracle.effort
        times = sum(map(effort.of, cases)) / (share * effort.allowed)
        return spread(cases, max(_FEWEST, int(len(cases) / times))) if times > 1 else list(cases)

    def _in_their_surroundings(self, cases: Iterable[Draft], most: int, seed: str) -> list[Draft]:
        """Give each its files and its clock. Those that meet chance are taken aside."""
        unit, material = self._unit, self._task.material
        allowed = [case for case in cases if keeps_the_promises(unit, case)]
        allowed = with_its_files(unit, material, allowed)
        if material.packages:
            allowed = spread(distinct(allowed), most)
        return self._chance.without_draws(with_clocks(unit, allowed, random.Random(seed)))

    def _as_meant(self, cases: Sequence[Draft]) -> list[Draft]:
        """Leave out those in which a line would answer another question than it was made for."""
        if not any(case.sites for case in cases):
            return list(cases)
        pairs = zip(cases, self._oracle.sites(cases), strict=False)
        return [case for case, sites in pairs if sites == list(case.sites[: len(sites)])]

    def _sorted_out(self, samples: list[Draft], common: list[Draft], private: list[Draft]) -> Cases:
        unit, oracle = self._unit, self._oracle
        if unit.demands.tests:
            new = questions.beside_tests(oracle, samples, [*common, *private])
        else:
            new = questions.without_tests(unit, self.branches, samples, [*common, *private])
        common, private = new[: len(common)], new[len(common) :]
        open_ones = sorted((case for case in common if case.question), key=size)

        def graded(cases: Sequence[Draft]) -> list[Draft]:
            settled = [case for case in cases if not case.question]
            whole = distinct((case for case in settled if not case.topic), samples)
            return oracle.steady(
                sorted([*whole, *(case for case in settled if case.topic)], key=size)
            )

        common, private = graded(common), graded(private)
        oracle.confirm_it_repeats(
            [*(sample for sample in samples if not sample.heavy), *common[:100]]
        )
        return Cases(samples, common, private, open_ones, self._chance.answered(self._seed))
