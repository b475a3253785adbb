"""The odds of a case of chance, and how a file's outcomes differ from them.

Each aspect's counts are held to the solution's by a G-test. A right file fails one with a
probability below one in a billion.
"""

import bisect
import functools
import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

from grader.assignment.compare.aspects import LAST_WORD, OUTPUT, Aspect, AspectFinder, in_words
from grader.assignment.compare.matching import Matcher
from grader.core.cases.case import Given
from grader.core.cases.notation import statements
from grader.sandbox.runner.interface import Sample

# A file gives what cannot occur, never gives what can, or gives it too seldom or too often.
Facet = Literal["possible", "complete", "often"]
MOST_OUTCOMES = 130
_RUNS_FOR_AN_OUTCOME = 20
# The logarithm of the odds against a difference: to prove it, and to make a glance not enough.
_PROOF, _DOUBT, _DOUBT_OF_A_GAP = 21.0, 3.5, 2.0
# "About as often" is within this ratio of the odds.
_ABOUT = 1.25
_MOSTLY_SHARED = 0.45
_BINS = 10
_TRUE = "True"


class Expected(NamedTuple):
    """In how many runs an aspect had each value. With `edges`, numbers count by their range.

    Where there are too many values, `counts` is empty and `commonest` has the highest count.
    `ends` are the values for the least and the greatest draw, where one draw decides.
    """

    counts: Mapping[str, int]
    edges: Sequence[float] = ()
    commonest: int = 0
    ends: Sequence[Any] = ()


class Odds(NamedTuple):
    """What `runs` runs of the solution showed. `opened` names the aspects that have further ones.

    `graded` may hold "results" and "output", and `changed` has the arguments that count.
    """

    runs: int
    aspects: Mapping[str, Expected]
    opened: Collection[str] = ()
    free: Collection[str] = ()
    graded: Collection[str] = ("results",)
    changed: Mapping[str, int] = {}

    def dumps(self) -> str:
        return json.dumps(self)


class OddsDifference(NamedTuple):
    """One way that the odds are wrong.

    `words` complete "The call ...", and `outcome` is the index of one that shows it.
    """

    facet: Facet
    phrase: str
    words: str
    outcome: int | None = None


@functools.lru_cache(maxsize=256)
def odds_from(text: str) -> Odds:
    odds = Odds(*json.loads(text))
    return odds._replace(aspects={name: Expected(*fields) for name, fields in odds.aspects.items()})


def stated_odds(outcomes: Iterable[Any] | Mapping[Any, float]) -> str:
    """Return the odds that a rule states: equally likely results, or each with a weight."""
    pairs = list(
        outcomes.items()
        if isinstance(outcomes, Mapping)
        else ((outcome, 1) for outcome in outcomes)
    )
    runs, total, counts = 10**6, sum(weight for _, weight in pairs), Counter[str]()
    (whole,) = AspectFinder((), lambda aspect: False).of_results(
        [outcome for outcome, _ in pairs], ()
    )
    for at, value in whole.rows:
        counts[str(value)] += round(runs * pairs[at][1] / total)
    return Odds(runs, {whole.name: Expected(counts)}).dumps()


def measured(frame: Odds, case: Given, sample: Sample, matcher: Matcher | None) -> Odds:
    """Fill in the `frame`, which says what counts, with the figures of the solution's sample."""
    times, runs, opened = [outcome.times for outcome in sample.outcomes], sample.runs, []

    def looks_inside(whole: Aspect) -> bool:
        values = {value for _, value in whole.rows}
        if _are_few(values, runs) and not _are_spelt_freely(values, frame.free):
            return False
        opened.append(whole.name)
        return True

    aspects = {}
    for aspect in _aspects(frame, case, sample, matcher, looks_inside):
        if expected := _expected(aspect, times, runs, frame.free):
            aspects[aspect.name] = expected._replace(ends=_ends(aspect, sample))
    # A printed password is known by its characters, and any other output by its numbers.
    characters = aspects.get(f"{LAST_WORD}with the item ", Expected({})).counts
    by_its_word = any(re.search("[A-Za-z]", character) for character in characters)
    dropped = ("an output", OUTPUT) if by_its_word else LAST_WORD.strip()
    aspects = {name: kept for name, kept in aspects.items() if not name.startswith(dropped)}
    return frame._replace(runs=runs, aspects=aspects, opened=opened)


def _ends(aspect: Aspect, sample: Sample) -> list[Any]:
    """Return the values of the first and the last run, if the runs sweep one draw from end to end.

    They do so if there was one draw for each, and the runs of each outcome follow one another.
    """
    outcomes = sample.outcomes
    pairs = itertools.pairwise(outcomes)
    is_a_sweep = sample.draws == sample.runs and all(a.run + a.times == b.run for a, b in pairs)
    values = [value for _, value in aspect.rows]
    is_whole = [at for at, _ in aspect.rows] == list(range(len(outcomes)))
    if not (is_a_sweep and is_whole and aspect.how == "often") or float in map(type, values):
        return []
    return [values[0], values[-1]]


def _are_few(values: Collection[Any], runs: int) -> bool:
    return len(values) <= min(MOST_OUTCOMES, max(1, runs // _RUNS_FOR_AN_OUTCOME))


def _are_spelt_freely(values: Collection[Any], free: Collection[str]) -> bool:
    """Tell whether the texts were drawn letter by letter, which may be with or without repeats."""
    if "letters" not in free:
        return False
    texts = {text for value in values for text in re.findall("'([^']*)'", str(value)) if text[1:]}
    starts, ends = ({text[at] for text in texts} for at in (0, -1))
    return len(texts) > len(starts) > 1 and starts == ends


def _expected(
    aspect: Aspect, times: Sequence[int], runs: int, free: Collection[str]
) -> Expected | None:
    values = {value for _, value in aspect.rows}
    if aspect.how in ("fixed", "never"):
        holds = len(values) == 1 and (aspect.how == "fixed" or values == {False})
        return Expected(_counts(aspect, times, ())[0]) if holds and values != {None} else None
    if _are_few(values, runs) and not _are_spelt_freely(values, free):
        return Expected(_counts(aspect, times, ())[0])
    if all(type(value) in (int, float) and abs(value) < 1e300 for value in values):
        ordered = sorted(value for at, value in aspect.rows for _ in range(times[at]))
        edges = sorted({ordered[at * (len(ordered) - 1) // _BINS] for at in range(_BINS + 1)})
        return Expected(_counts(aspect, times, edges)[0], edges)
    if aspect.how == "often":
        return Expected({}, (), max(_counts(aspect, times, ())[0].values()))
    return None


def _aspects(
    odds: Odds,
    case: Given,
    sample: Sample,
    matcher: Matcher | None,
    looks_inside: Callable[[Aspect], bool],
) -> Iterator[Aspect]:
    viewer, seen = (
        AspectFinder(odds.free, looks_inside),
        [outcome.seen for outcome in sample.outcomes],
    )
    if "results" in odds.graded:
        steps = statements("it", case)[-len(case.then) :] if case.then else []
        steps = [
            step.removeprefix("it.") if f"step {at}" in odds.graded else ""
            for at, step in enumerate(steps)
        ]
        is_lazy = [step.name for step in case.then] == ["__iter__"]
        results = [
            run.value[0] if is_lazy and type(run.value) is list else run.value for run in seen
        ]
        yield from viewer.of_results(results, () if is_lazy else steps)
    for name, at in odds.changed.items():
        yield from viewer.of_argument(name, [run.changed.get(at, case[at]) for run in seen])
    if "output" in odds.graded and matcher:
        yield from viewer.of_output(seen, matcher)


def _counts(
    aspect: Aspect, times: Sequence[int], edges: Sequence[float]
) -> tuple[Counter[str], dict[str, int]]:
    """Return in how many runs each value occurs, and the first outcome that has it."""
    counts, first = Counter[str](), dict[str, int]()
    rows = ((at, _text(value, edges)) for at, value in aspect.rows) if edges else aspect.rows
    for at, value in dict.fromkeys(rows):
        counts[text := str(value)] += times[at]
        first.setdefault(text, at)
    return counts, first


def _text(value: Any, edges: Sequence[float]) -> str:
    if type(value) not in (int, float) or not edges:
        return str(value)
    if not edges[0] <= value <= edges[-1]:
        return (
            f"a number below {edges[0]:g}" if value < edges[0] else f"a number above {edges[-1]:g}"
        )
    at = max(1, bisect.bisect_left(edges, value))
    return f"a number from {edges[at - 1]:g} to {edges[at]:g}"


def odds_differences(
    odds: Odds, case: Given, sample: Sample, matcher: Matcher | None
) -> Iterator[OddsDifference]:
    if sample.runs != case.runs:
        yield from (
            OddsDifference(facet, "", "did not finish its runs") for facet in get_args(Facet)
        )
        return
    times = [outcome.times for outcome in sample.outcomes]
    unmet = dict(odds.aspects)
    for aspect in _aspects(odds, case, sample, matcher, lambda whole: whole.name in odds.opened):
        if expected := unmet.pop(aspect.name, None):
            counts, first = _counts(aspect, times, expected.edges)
            comparison = _Comparison(aspect, odds.runs, sample.runs, case.is_a_glance)
            yield from comparison.differences(expected, counts, first)
            yield from comparison.at_the_ends(expected, _ends(aspect, sample))
    # It gave values of another kind altogether.
    for name, expected in unmet.items():
        if sum(expected.counts.values()) >= odds.runs and list(expected.counts) != ["False"]:
            phrase = in_words(name + next(iter(expected.counts)))
            yield OddsDifference("complete", phrase, f"never gave {phrase}")


class _Comparison:
    def __init__(self, aspect: Aspect, our_runs: int, runs: int, is_a_glance: bool) -> None:
        self._aspect, self._our_runs, self._runs = aspect, our_runs, runs
        self._is_a_glance = is_a_glance
        self._needed = _DOUBT if is_a_glance else _PROOF
        self._needed_for_a_gap = _DOUBT_OF_A_GAP if is_a_glance else _PROOF

    def differences(
        self, expected: Expected, counts: Counter[str], first: Mapping[str, int]
    ) -> list[OddsDifference]:
        ours = expected.counts
        if expected.commonest:
            return self._too_alike(expected.commonest, counts, first)
        strange = Counter({text: count for text, count in counts.items() if text not in ours})
        found = []
        # Values that cannot occur count together, since each may be rare.
        if self._evidence(0, min(self._runs, strange.total())) > self._needed_for_a_gap:
            ((text, count),) = strange.most_common(1)
            has_a_tail = expected.edges or min(ours.values()) < _RUNS_FOR_AN_OUTCOME
            verdict = "which is far too often" if has_a_tail else "and never should"
            words = f"gave {self._phrase(text)} in {count:,} of {self._runs:,} runs, {verdict}"
            found.append(OddsDifference("possible", self._phrase(text), words, first[text]))
        if self._aspect.how in ("fixed", "never"):
            return found
        for text in sorted(ours.keys() - counts.keys(), key=lambda value: (-ours[value], value)):
            if self._evidence(ours[text], 0) > self._needed_for_a_gap:
                words = f"never gave {self._phrase(text)} in {self._runs:,} runs"
                found.append(OddsDifference("complete", self._phrase(text), words))
                break
        if self._aspect.how == "often":
            found += self._uneven(ours, counts, is_spoilt=bool(found))
        return found

    def at_the_ends(self, expected: Expected, ends: Sequence[Any]) -> Iterator[OddsDifference]:
        """Compare the ends of a range. They are too rare for odds, but the sweep has tried them."""
        if not (ends and expected.ends and (expected.counts or expected.edges)):
            return
        values = [value for _, value in self._aspect.rows]
        for outcome, end in ((0, ends[0]), (len(values) - 1, ends[1])):
            if _text(end, expected.edges) not in expected.counts:
                phrase = self._phrase(str(end))
                yield OddsDifference(
                    "possible", phrase, f"gave {phrase}, and never should", outcome
                )
        # Of many numbers, the sweep is sure to have met only the least and the greatest.
        in_order = not expected.edges or (
            all(type(value) is int for value in values) and {min(values), max(values)} == set(ends)
        )
        for end in expected.ends if in_order else ():
            is_passed = expected.edges and min(values) < end < max(values)
            if end not in values and not is_passed:
                phrase = self._phrase(str(end))
                yield OddsDifference("complete", phrase, f"never gave {phrase}")

    def _uneven(
        self, ours: Mapping[str, int], counts: Counter[str], is_spoilt: bool
    ) -> list[OddsDifference]:
        """Find the value whose share is most surely wrong.

        One outcome too many or too few is paid for, so the others count by themselves.
        """
        shared = sum(
            min(count / self._our_runs, counts[text] / self._runs) for text, count in ours.items()
        )
        texts, among = list(ours), self
        if is_spoilt and shared > _MOSTLY_SHARED:
            texts = [text for text in ours if counts[text]]
            sizes = (sum(own[text] for text in texts) for own in (ours, counts))
            among = _Comparison(self._aspect, next(sizes), next(sizes), self._is_a_glance)
        uneven = [text for text in texts if among._is_uneven(ours[text], counts[text])]
        if not uneven:
            return []
        text = max(uneven, key=lambda value: self._evidence(ours[value], counts[value]))
        return [self._too_often("often", text, ours[text], counts[text])]

    def _too_alike(
        self, commonest: int, counts: Counter[str], first: Mapping[str, int]
    ) -> list[OddsDifference]:
        facets: tuple[Facet, ...] = ("complete", "often")
        return [
            self._too_often(facet, text, commonest, count)._replace(outcome=first[text])
            for text, count in counts.most_common(1)
            if count / self._runs > 0.2 + commonest / self._our_runs
            and self._is_uneven(commonest, count)
            for facet in facets
        ]

    def _too_often(self, facet: Facet, text: str, ours: int, theirs: int) -> OddsDifference:
        words = (
            f"gave {self._phrase(text)} in {theirs / self._runs:.0%} of {self._runs:,} runs,"
            f" where about {ours / self._our_runs:.0%} is right"
        )
        return OddsDifference(facet, self._phrase(text), words)

    def _is_uneven(self, ours: int, theirs: int) -> bool:
        one, other = ours * (self._runs - theirs), theirs * (self._our_runs - ours)
        is_far = max(one, other) > _ABOUT * min(one, other)
        return is_far and self._evidence(ours, theirs) > self._needed

    def _evidence(self, ours: int, theirs: int) -> float:
        """Return half of the G statistic."""
        share = (ours + theirs) / (self._our_runs + self._runs)
        cells = [
            pair
            for count, runs in ((ours, self._our_runs), (theirs, self._runs))
            for pair in ((count, runs * share), (runs - count, runs * (1 - share)))
        ]
        return sum(seen * math.log(seen / expected) for seen, expected in cells if seen > 0)

    def _phrase(self, text: str) -> str:
        is_a_fact = self._aspect.how == "never" and text == _TRUE
        name = self._aspect.name.rstrip()
        return in_words(name if is_a_fact else f"{name} {text}".lstrip())
