"""Gather a unit's cases with their answers: the author's own, new ones, and open questions."""

import ast
import itertools
import posixpath
import random
import shlex
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from grader.cases.case import Given
from grader.child.arguments import Start
from grader.deriving.answering import Answerer, Observed
from grader.deriving.chance import Lottery
from grader.deriving.clocks import with_clocks
from grader.deriving.clues import Clues
from grader.deriving.drafts import Draft, distinct, draft, size, spread
from grader.deriving.examples import examples
from grader.deriving.growing import Grower
from grader.deriving.oracle import STEPS, Oracle
from grader.deriving.palette import LARGE, SMALL, TINY
from grader.deriving.phrases import Phrases
from grader.deriving.samples import Samples
from grader.deriving.situations import Situations
from grader.deriving.solution import Unit
from grader.deriving.topics import Topics
from grader.errors import InputError
from grader.runner.interface import Observation
from grader.uses import DEFINITIONS, nodes_in
from grader.values import Do, Raised, Table, inside

_FROM_HINTS = {TINY: 200, SMALL: 700, LARGE: 300}
_GROWN, _GROWN_WHEN_HEAVY = 450, 25
_PRIVATE = 60
_CUT = 25
# A call of pandas takes as long as a hundred others.
_WITH_PACKAGES = 150
# The sizes of all grown cases together, so that there are fewer where each is large.
_ROOM = 12_000


class Gathered(NamedTuple):
    """`drawn` follow from the seed, and `pool` does not. `asked` are the open questions."""

    known: list[Draft]
    pool: list[Draft]
    drawn: list[Draft]
    asked: list[Draft]
    by_chance: Sequence[Draft] = ()


def gather(
    tree: ast.Module, unit: Unit, oracle: Oracle, samples: Samples, said: Phrases, seed: int
) -> Gathered:
    recording = samples.recording
    lottery, rng = Lottery(unit, oracle, recording), random.Random(unit.name)
    own = with_clocks(unit, _with_its_files(unit, samples, _seeds(unit, samples)), rng, edges=False)
    known = oracle.ask_about_seeds(lottery.without_draws(own, are_seeds=True))
    models = [*known, *lottery.seeds]
    has_tables = any(type(it) is Table for case in own for it in inside(list(case)))
    made: tuple[list[Draft], list[Draft]]
    if unit.id in samples.settled:
        made = [], []
    elif not (recording or unit.lack or unit.asks or unit.reads_argv or has_tables):
        made = _from_hints(unit, [case for case, _ in models], samples.files, seed)
    else:
        made = _grown(unit, oracle, models, seed, bool(samples.packages))
    pool, drawn = (_with_its_files(unit, samples, filter(said.allow, own)) for own in made)
    if samples.packages:
        pool, drawn = spread(list(distinct(pool)), _WITH_PACKAGES), drawn[: _WITH_PACKAGES // 10]
    pool = lottery.without_draws(with_clocks(unit, pool, rng))
    drawn = lottery.without_draws(with_clocks(unit, drawn, random.Random(f"{seed} {unit.name}")))
    if (unit.methods or unit.start == Start.IMPORT) and unit.id not in samples.settled:
        topics = Topics(tree, unit)
        whole = [
            *spread([case for case, _ in known], _CUT),
            *spread([it for it in pool if not it.question], _CUT),
        ]
        pool = [*topics.cut([it for it in whole if not it.heavy]), *pool]
    seeds = [case for case, _ in known]
    fresh = [list(distinct(pool, seeds)), list(distinct(drawn, seeds))]
    observed = [known, *(oracle.ask(_as_meant(oracle, own)) for own in fresh)]

    if not recording:
        observed[1] = list(map(_meant_if_refused, observed[1]))
    answerer = Answerer(unit, [*known, *observed[1]], recording, said)
    if recording:
        observed[1:] = [_with_new_outcomes_asked(answerer, known, own) for own in observed[1:]]
    seeds, pool, drawn = (
        oracle.without_set_order([answerer.answered(*pair) for pair in own]) for own in observed
    )
    light = [it for it in seeds if not it.heavy]
    if recording:
        settling = light + spread([it for it in seeds if it.heavy], 6)
        kinds = oracle.unsettled(settling, [*pool, *drawn])
        pool, drawn = (
            [draft(it, question=it.question or kinds.get(id(it), "")) for it in own]
            for own in (pool, drawn)
        )

    def is_open(case: Draft) -> bool:
        # Without tests, the solution's own `lower` or `float` shows that such input is meant.
        is_shown = not recording and case.question in ("capitals", "decimals")
        return bool(case.question) and not (said.names(case.question) or is_shown)

    asked = sorted(filter(is_open, pool), key=size)
    pool, drawn = (
        oracle.steady(sorted(distinct(itertools.filterfalse(is_open, own), seeds), key=size))
        for own in (pool, drawn)
    )
    oracle.confirm_it_repeats([*light, *pool[:100]])
    return Gathered(seeds, pool, drawn, asked, lottery.answered(said, seed))


def _with_its_files(unit: Unit, samples: Samples, cases: Iterable[Draft]) -> list[Draft]:
    """What the solution reads when it is imported, a student may read in any call."""
    loose = [it for it in unit.code if not isinstance(it, DEFINITIONS)]
    is_imported = unit.start not in Start.PROGRAMS and any(
        isinstance(node, ast.Call) for node in nodes_in(loose)
    )
    own = files_named(unit, samples.files) if is_imported else {}
    return [draft(it, files={**own, **it.files}) if own else it for it in cases]


def files_named(unit: Unit, files: Mapping[str, str]) -> dict[str, str]:
    named = {posixpath.basename(text) for text in unit.texts}
    return {name: text for name, text in files.items() if posixpath.basename(name) in named}


def _meant_if_refused(observed: Observed) -> Observed:
    """A program that turns a command line away with an error status has thought of it."""
    case, seen = observed
    return (
        (draft(case, question=""), seen)
        if case.question == "arguments" and seen.value
        else observed
    )


def _seeds(unit: Unit, samples: Samples) -> list[Draft]:
    """The tests' cases; else the docstring's examples and the typed samples, with their files."""
    if samples.recording:
        return list(unit.seeds)
    cases = [it.case for it in examples(unit)]
    if not cases and unit.lack:
        raise InputError(
            f"{unit.lack}. Give --tests, or add a `>>>` example, or a hint such as `int` or"
            " `list[str]`. If it is only a helper, start its name with _."
        )
    if unit.asks:
        first = cases or Situations(unit, [], {}).enumerated()[:1]
        typed = [[it.rstrip() for it in sample.splitlines()] for sample in samples.typed]
        cases = [it.but(typed=lines) for it, lines in zip(itertools.cycle(first), typed)]
    elif not (cases or unit.methods or unit.signature.parameters):
        cases = [Given()]
    if unit.reads_argv:
        count = max(len(cases), len(samples.args))
        pairs = zip(itertools.cycle(cases or [Given()]), itertools.cycle(samples.args))
        cases = [it.but(argv=shlex.split(words)) for it, words in itertools.islice(pairs, count)]

    def files_of(case: Given) -> dict[str, str]:
        named = {*map(str, case), *case.lines, *case.argv, *files_named(unit, samples.files)}
        return {name: text for name, text in samples.files.items() if name in named}

    return [_started(unit, it.but(files=files_of(it))) for it in cases]


def _started(unit: Unit, case: Given) -> Draft:
    then = [Do("__iter__")] if unit.yields and unit.start == Start.CALL else case.then
    return draft(case, start=unit.start, then=then)


def _from_hints(
    unit: Unit, known: Sequence[Given], files: Mapping[str, str], seed: int
) -> tuple[list[Draft], list[Draft]]:
    situations, pick = Situations(unit, known, files), random.Random(unit.name).choice
    pool = situations.enumerated()
    for scale, count in _FROM_HINTS.items():
        pool += _within_room(situations.some(pick, scale) for _ in range(count))
    private = random.Random(f"{seed} {unit.name}").choice
    drawn = _within_room(situations.some(private, LARGE) for _ in range(2 * _PRIVATE))
    return [_started(unit, it) for it in pool], [_started(unit, it) for it in drawn]


def _within_room(cases: Iterable[Given]) -> list[Given]:
    kept, room = [], 2.0 * _ROOM
    for case in cases:
        kept.append(case)
        if (room := room - size(case)) < 0:
            break
    return kept


def _grown(
    unit: Unit, oracle: Oracle, known: Sequence[Observed], seed: int, has_labels: bool
) -> tuple[list[Draft], list[Draft]]:
    if not known:
        return [], []
    seeds = [case for case, _ in known]
    if any(it.lines for it in seeds):
        pairs = zip(seeds, oracle.sites(seeds), strict=False)
        seeds = [draft(it, sites=own) for it, own in pairs if len(own) == len(it.lines)]
    # Input that the solution turns away says little about the rest.
    accepted = [
        case
        for case, (_, seen) in zip(seeds, known, strict=False)
        if not (seen.stop or (case.start in Start.PROGRAMS and seen.value))
    ]
    names = {name for case, seen in known for name in (*case.files, *seen.files)}
    if not seeds:
        return [], []
    growers = [Grower(seeds, Clues(unit), names, has_labels)]
    if 0 < len(accepted) < len(seeds):
        growers[:0] = [Grower(accepted, Clues(unit), names, has_labels)] * 2
    weight = statistics.mean(min(size(it.but(files={})), _ROOM / 10) for it in seeds)
    count = min(_GROWN, max(_GROWN // 5, int(_ROOM / (1 + weight))))
    count = count if oracle.steps == STEPS else _GROWN_WHEN_HEAVY
    rng, private = random.Random(unit.name), random.Random(f"{seed} {unit.name}")
    pool = [rng.choice(growers).grown(rng) for _ in range(count)]
    drawn = [growers[0].grown(private) for _ in range(min(count // 3, _PRIVATE))]
    return [*pool, *itertools.islice(growers[-1].odd(), count // 3)], drawn


def _as_meant(oracle: Oracle, cases: Sequence[Draft]) -> list[Draft]:
    """Without those in which a line would answer another question than it was made for."""
    if not any(it.sites for it in cases):
        return list(cases)
    pairs = zip(cases, oracle.sites(cases), strict=False)
    return [case for case, sites in pairs if sites == list(case.sites[: len(sites)])]


def _with_new_outcomes_asked(
    answerer: Answerer, known: Sequence[Observed], observed: Sequence[Observed]
) -> list[Observed]:
    """An exception or a None that no test has met is this solution's own idea."""

    def outcomes(case: Draft, seen: Observation) -> set[tuple[str, str]]:
        if seen.stop:
            return {("raises", seen.stop.error)}
        if answerer.fails(case, seen):
            return {("fails", "")}
        results = answerer.results(case, seen)
        raised = {("raises", name) for name, it in results if type(it) is Raised}
        nothing = {("nothing", name) for name, it in results if it is None}
        gaps = {
            ("nothing", f"{name}[]")
            for name, it in results
            if type(it) is tuple and any(item is None for item in it)
        }
        return raised | nothing | gaps

    met = {outcome for pair in known for outcome in outcomes(*pair)}
    asked = []
    for case, seen in observed:
        new = sorted(outcomes(case, seen) - met)
        asked.append((draft(case, question=case.question or new[0][0]) if new else case, seen))
    return asked
