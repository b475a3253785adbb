"""Find the cases on which the solution draws at random, and measure their odds."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from grader.assignment.compare.answers import Answer, given_words
from grader.assignment.compare.matching import Matcher
from grader.assignment.compare.messages import messages_from
from grader.assignment.compare.odds import Odds, measured
from grader.authoring.deriving.answers import Answerer, Observed
from grader.authoring.deriving.drafts import Draft, atoms, distinct, draft, size, spread
from grader.authoring.deriving.oracle import HEAVY_STEPS, STEPS, Oracle
from grader.authoring.deriving.task import Unit
from grader.authoring.recording.variants import Variant
from grader.core.values import Instance, Let, pack
from grader.sandbox.runner.interface import Observation, Sample

MOST_RUNS, FEWEST_RUNS = 3000, 16
# For all runs of one case: the solution's steps and draws, and the characters of its outcomes.
_WORK, _CHARACTERS = 100_000, 300_000
# The solution is run this many times as often as a student's file.
_MORE = 4
_MOST_CASES, _MOST_TRIED = 6, 200
_LIGHT_STEPS = 1000
_RUNS_TO_TRY, _RUNS_TO_CHOOSE = 3, 300
_OUTCOMES_HEARD = 60


class ChanceCases:
    """Takes the cases of chance aside, so that the others go the ordinary way."""

    def __init__(self, unit: Unit, oracle: Oracle) -> None:
        self._unit, self._oracle = unit, oracle
        self.samples: list[Observed] = []
        self._others: list[Observed] = []

    def without_draws(self, cases: Sequence[Draft], are_samples: bool = False) -> list[Draft]:
        if not self._unit.may_draw:
            return list(cases)
        cases = list(distinct(cases))
        tried = [draft(case, runs=_RUNS_TO_TRY) for case in spread(cases, _MOST_TRIED)]
        plain = []
        for case, seen in self._oracle.repeated(
            tried, HEAVY_STEPS if are_samples else _LIGHT_STEPS
        ):
            case = draft(case, runs=0)
            if seen.sample and seen.sample.draws:
                (self.samples if are_samples else self._others).append((case, seen))
            else:
                plain.append(case)
        if len(plain) == len(tried):
            return cases
        if are_samples:
            return plain
        return [case for case in plain if not _is_degenerate(case)]

    def answered(self, seed: int) -> list[Draft]:
        chosen = self._chosen()
        larger = (draft(case, runs=_MORE * case.runs, seed=-1 - abs(seed)) for case in chosen)
        observed = [
            (draft(case, runs=case.runs // _MORE, seed=abs(seed)), seen.sample)
            for one in larger
            for case, seen in self._oracle.repeated([one], HEAVY_STEPS)
            if seen.sample and not seen.stop
        ]
        heard = [(case, run) for case, sample in observed for run in _some_runs(sample)]
        answerer = Answerer(self._unit, heard)
        cases = [self._with_odds(case, sample, answerer) for case, sample in observed]
        # Where it uses up all that it can draw from, that looks like a shuffle and is none.
        return [case for case in cases if " made of " not in case.answer.odds] or cases

    def _chosen(self) -> list[Draft]:
        """Choose a few cases with different outcomes and settings, the author's own first."""
        fresh = [pair for pair in self._others if not (pair[0].question or _is_degenerate(pair[0]))]
        light = [pair for pair in (*self.samples, *fresh) if _runs_for(pair[1]) >= _RUNS_TO_CHOOSE]
        by_setting: dict[str, list[Observed]] = {}
        for pair in light:
            by_setting.setdefault(_setting(pair[0]), []).append(pair)
        smaller = sorted(light, key=lambda pair: size(pair[0]))[: len(light) // 2 + 1]
        candidates = [own[0] for own in by_setting.values()][: _MOST_CASES - 1]
        candidates += smaller[len(smaller) // 4 :: len(smaller) // 8 + 1]
        varied = self._varied([case for case, _ in candidates])
        if varied:
            return list(distinct([*self._at_the_ends(varied[0]), *varied]))[:_MOST_CASES]
        cheapest = sorted(self.samples or self._others, key=lambda pair: -_runs_for(pair[1]))
        return [draft(case, runs=_runs_for(seen), heavy=not light) for case, seen in cheapest[:2]]

    def _varied(self, cases: Sequence[Draft]) -> list[Draft]:
        """Return the cases with more than one outcome, each with as many runs as it can afford."""
        tried = (draft(case, runs=_RUNS_TO_CHOOSE) for case in distinct(cases))
        return [
            draft(case, runs=_runs_for(seen))
            for one in tried
            for case, seen in self._oracle.repeated([one], STEPS)
            if seen.sample and seen.sample.outcomes[1:]
        ]

    def _at_the_ends(self, case: Draft) -> list[Draft]:
        """Where a number is typed, find the least and the greatest for which chance decides."""
        numbers = sorted({value for value in self._unit.constants if isinstance(value, int)})[-12:]
        near = sorted({number + step for number in numbers for step in (-1, 0, 1)})
        for at, line in enumerate(case.lines):
            if re.fullmatch(r"-?\d+", line):
                typed = ([*case.lines[:at], str(number)] for number in near)
                varied = self._varied([draft(case, typed=lines, sites=()) for lines in typed])
                # If it varies for every number, then the number is no guess.
                return varied[:1] + varied[-1:] if len(varied) < len(near) else []
        return []

    def _with_odds(self, case: Draft, sample: Sample, answerer: Answerer) -> Draft:
        answers: list[Answer] = [answerer.answered(case, run).answer for run in _some_runs(sample)]
        results = {at: result for answer in answers for at, result in answer.results.items()}
        made = [at for at, step in enumerate(case.then) if type(step) is Let]
        steps = [
            at for at, result in results.items() if not (at in made and type(result) is Instance)
        ]
        graded = [*(["results"] if steps else []), *(f"step {at}" for at in steps)]
        messages, parameters = answers[0].messages, self._unit.signature.parameters
        if messages and answers[0].dialogue is not None:
            graded.append("output")
        changed = {parameters[at]: at for at in answers[0].after}
        frame = Odds(0, {}, (), self._free(sample), graded, changed)
        matcher = Matcher(messages_from(messages), given_words(case)) if messages else None
        odds = measured(frame, case, sample, matcher).dumps()
        return draft(case, answer=Answer(messages=messages, odds=odds))

    def _free(self, sample: Sample) -> list[str]:
        demands, name = self._unit.demands, self._unit.name
        ways = (Variant.SEQUENCE, Variant.NUMBER, Variant.REPEATS)
        free = [way for way in ways if demands.frees(name, way)]
        if not (demands.tests and demands.forbids([name], Variant.REPEATS)):
            free.append("letters")
        values = [
            [outcome.seen.value, *outcome.seen.changed.values()] for outcome in sample.outcomes
        ]
        is_a_shuffle = len(values) > 1 == len({_contents(own) for own in values[:200]})
        is_unordered = demands.any_order or any(
            demands.frees(name, way) for way in (Variant.ORDER, Variant.BACKWARDS)
        )
        return [*free, "order"] if is_unordered and not is_a_shuffle else free


def _contents(values: Sequence[Any]) -> str:
    are_sequences = (value if type(value) in (list, tuple, str) else [value] for value in values)
    return repr([sorted(map(repr, items)) for items in are_sequences])


def _some_runs(sample: Sample) -> Iterator[Observation]:
    """A run for which the typed lines ran out is an outcome like any other."""
    for outcome in sample.outcomes[:_OUTCOMES_HEARD]:
        yield outcome.seen._replace(stop=None)


def _runs_for(seen: Observation) -> int:
    assert seen.sample
    sample, runs = seen.sample, seen.sample.runs
    outcome = [seen.value, *seen.changed.values(), list(seen.dialogue)]
    characters = (30 + len(pack(outcome))) * len(sample.outcomes) / runs
    affordable = min(_WORK * runs / (sample.draws + sample.steps), _CHARACTERS / characters)
    return max(FEWEST_RUNS, min(MOST_RUNS, int(affordable)))


def _setting(case: Draft) -> str:
    """Return the case's switches and choices, without its numbers."""
    values = atoms([*case, *case.then])
    return repr(
        [
            value
            for value in values
            if type(value) is bool or (type(value) is str and len(value) < 3)
        ][:6]
    )


def _is_degenerate(case: Draft) -> bool:
    """Nobody means to draw nothing, or to draw from nothing."""
    return any(
        (type(value) is int and value <= 0) or (isinstance(value, list | tuple | str) and not value)
        for value in case
    )
