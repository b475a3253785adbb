"""Sort a Part's cases into a few checks that a student understands, and share out its points."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from grader.authoring.answers import SPEAKING, given_words, plain
from grader.authoring.console import lines_of
from grader.authoring.meaning import reading, voice_from
from grader.cases.stories import call_of
from grader.child.arguments import Start
from grader.deriving.drafts import Draft, draft, size, spread
from grader.deriving.gathering import Gathered
from grader.deriving.palette import atoms
from grader.deriving.solution import Unit
from grader.values import Instance, Raised, inside, show

POINTS = 10
# What a file earns at most by knowing the examples and giving one answer otherwise.
_MOST_BY_ROTE = 4
_MAX_OUTCOMES = 5
_FEW, _FEWEST_NARROW = 5, 4
_CASES_FOR_A_TOPIC, _CASES_FOR_A_QUESTION = 40, 5
_TITLES = {
    "empty": "Empty input",
    "one_item": "A single item",
    "repeats": "Values that are equal or repeat",
    "negative": "Zero and negative numbers",
    "boundaries": "Values at, and next to, a limit in the task",
    "raises": "Input that must raise an exception",
    "dates": "Days around an anniversary, a leap day or the turn of a year",
    "fails": "Runs that must end with an error status",
    "ordinary": "Ordinary cases",
}
QUESTIONS = {
    "empty": "Empty input",
    "negative": "Negative numbers",
    "zero": "Zero",
    "ties": "Ties",
    "unmet": "Something empty or missing, as in no test",
    "longer": "More than one character",
    "capitals": "Other capitals",
    "decimals": "Numbers with decimals",
    "raises": "Input for which the solution raises an exception",
    "fails": "Input for which the solution ends with an error status",
    "arguments": "More or fewer words on the command line",
    "nothing": "Input for which the solution returns None",
}
_FACETS = {
    "possible": ("example_possible", "It gives only outcomes that can occur."),
    "complete": ("complete", "It gives every outcome that can occur."),
    "often": ("often", "It gives each outcome about as often as it should."),
}
_SIZED = (list, tuple, set, frozenset, dict, str)


class Wanted(NamedTuple):
    """The groups that rules.py already has. `is_early` says that its format is 1."""

    names: Collection[str] = ()
    is_early: bool = False


class Group(NamedTuple):
    name: str
    title: str
    cases: list[Draft]
    points: int = 1
    strictness: str = "meaning"


def grouped(
    unit: Unit, gathered: Gathered, limits: Collection[float], total: int, wanted: Wanted
) -> list[Group]:
    """A rare slip fails only the one check that has most of the cases. The others have a few."""
    if gathered.by_chance:
        return _with_chance(gathered, total)
    known, small, large, asked, _ = gathered
    boundaries = {it + step for it in limits if abs(it) > 1 for step in (-1, 0, 1)}
    whole = [it for it in small if not it.topic]
    wording = _wording([*known, *whole])
    by_message, by_topic = _by_message([*known, *small]), _by_topic(small)
    by_shape = _by_shape(whole, boundaries, wanted.names if wanted.is_early else ())
    by_outcome = [it for it in by_shape if it.name not in _TITLES]
    is_split = len(by_message or by_topic or by_outcome) > 1 and not wanted.is_early
    examples = _examples(known, as_one=is_split)
    left = total - len(examples) - len(wording)
    if wanted.is_early:
        groups = [*by_topic, *by_shape]
        groups.append(Group("large", "", large or whole))
    elif is_split and by_message:
        groups = _with_points(by_message, left)
    else:
        narrow = by_topic if len(by_topic) > 1 else by_shape
        given_away = POINTS - total + len(examples) + (0 if by_outcome else len(wording))
        by_rote = max(1, _MOST_BY_ROTE - given_away)
        groups = _few_and_the_rest(narrow, [*small, *large], left - (1 if is_split else 2), by_rote)
        if groups:  # the last takes the points that are left
            groups[-1] = groups[-1]._replace(points=left - sum(it.points for it in groups[:-1]))
    if not groups:
        examples = _with_points(examples, total - len(wording))
    scored = [*examples, *groups]
    # A check that rules.py has, and that these cases would not give, takes any of them.
    missing = set(wanted.names) - {it.name for it in (*scored, *wording)}
    scored += [
        Group(it, "", whole or known) for it in sorted(missing) if not it.startswith("open_")
    ]
    if unit.start in Start.PROGRAMS and wording and not wanted.is_early:
        scored = [it._replace(cases=list(map(with_a_spare_line, it.cases))) for it in scored]
    return [*scored, *wording, *_questions(asked)]


def _with_chance(gathered: Gathered, total: int) -> list[Group]:
    """Three checks on the same cases, and one for those on which the solution draws nothing."""
    known, small, large, asked, by_chance = gathered
    plain = [*known, *spread([*small, *large], _CASES_FOR_A_TOPIC)]
    steady = [Group("steady", "Cases that leave nothing to chance", plain, 2)] if plain else []
    left = total - sum(it.points for it in steady)
    shares = {"possible": (left - 2) // 2, "complete": (left - 1) // 2, "often": 2}
    groups = []
    for facet, (name, title) in _FACETS.items():
        own = [draft(it, answer=it.answer._replace(facet=facet)) for it in by_chance]
        groups.append(Group(name, title, own, shares[facet]))
    return [*groups, *steady, *_questions(asked)]


def _few_and_the_rest(
    groups: list[Group], cases: list[Draft], points: int, by_rote: int
) -> list[Group]:
    """The narrow groups share the `points`, of which one fixed answer earns at most `by_rote`."""
    few = [it._replace(cases=sorted(_typical(it.cases, _FEW), key=size)) for it in groups]
    sets = min(points, _FEWEST_NARROW) - len(few) + 1
    if few and sets > 1:
        widest = max(groups, key=lambda it: (not _only_outcome(it.cases), len(it.cases)))
        few = [it for it in few if it.name != widest.name] + _in_sets(widest, sets)
    # First each gets a point. What is left goes round the ordinary ones, and then round all.
    ordinary = [it for it in few if it.name == "ordinary" or it.name not in _TITLES]
    shares, earned = Counter[str](), Counter[str]()
    for group in [*few, *ordinary, *ordinary, *few * points]:
        answer = _only_outcome(group.cases)
        if shares.total() < points and not (answer and earned[answer] >= by_rote):
            earned[answer] += 1
            shares[group.name] += 1
    kept = [it._replace(points=shares[it.name]) for it in few if shares[it.name]]
    taken = {id(case) for group in kept for case in group.cases}
    rest = [it for it in cases if id(it) not in taken]
    return [*kept, Group("more", "Further and larger cases", rest or cases)] if cases else []


def _typical(cases: Sequence[Draft], count: int) -> list[Draft]:
    """Small ones, with as many different answers as there are."""
    by_outcome: dict[str, list[Draft]] = {}
    for case in cases:
        by_outcome.setdefault(outcome_of(case), []).append(case)
    lists = list(by_outcome.values())
    if len(lists) > count:
        return spread([own[0] for own in lists[: max(count, len(lists) // 2)]], count)
    each = count // len(lists)
    return [it for own in lists for it in spread(own[: max(each, len(own) // 2)], each)]


def _in_sets(group: Group, count: int) -> list[Group]:
    cases = _typical(group.cases, _FEW * count)
    count = max(1, min(count, len(cases) // 3))
    if count == 1:
        return [group._replace(cases=sorted(cases, key=size))]
    return [
        Group(
            f"{group.name}_{at + 1}",
            f"{group.title}, set {at + 1}",
            sorted(cases[at::count], key=size),
        )
        for at in range(count)
    ]


def _examples(known: list[Draft], as_one: bool) -> list[Group]:
    if as_one:
        return [Group("example_1", "The examples, from start to end", known)] if known else []
    first = Group("example_1", "The first example", known[:1])
    return [it for it in (first, Group("example_2", "The other examples", known[1:])) if it.cases]


def _by_topic(cases: Sequence[Draft]) -> list[Group]:
    by_topic: dict[str, list[Draft]] = {}
    for case in cases:
        if case.topic:
            by_topic.setdefault(case.topic, []).append(case)
    groups: dict[str, Group] = {}
    for topic, own in sorted(by_topic.items()):
        name = "after_" + re.sub(r"\W+", "_", topic.replace("=", "_set")).strip("_")
        title = f"The attribute {topic.strip('.=')}" if topic[0] == "." else f"The use of {topic}"
        groups.setdefault(name, Group(name, title, own))
    return list(groups.values())


def _messages(case: Draft) -> dict[str, str]:
    """The frames of the printed lines that tell something, each with such a line."""
    if not (case.answer.voice and case.answer.dialogue):
        return {}
    voice, given = voice_from(case.answer.voice), given_words(case)
    lines = [it.text.strip() for it in lines_of(case.answer.dialogue, False) if not it.optional]
    return {
        reading(it, voice.words, given).frame: it for it in lines if it and it not in voice.idle
    }


def _by_message(cases: Sequence[Draft]) -> list[Group]:
    """A check for each message, where most runs print several."""
    said = [_messages(it) for it in cases]
    frames = list(dict.fromkeys(frame for own in said for frame in own))
    are_words = all(re.search(r"[^\W\d_]{2}", it) for it in frames)
    is_plain = not any(it.then or it.answer.results or it.answer.files for it in cases)
    several = 2 * sum(len(it) > 1 for it in said) > len(said)
    if not (are_words and is_plain and several and len(frames) <= POINTS - 2):
        return []
    groups: list[Group] = []
    for number, frame in enumerate(frames, 1):
        example = next(it[frame] for it in said if frame in it)
        own = [
            draft(
                it,
                answer=it.answer._replace(focus=frame, fails=None if groups else it.answer.fails),
            )
            for it in spread(cases, 3 * _CASES_FOR_A_TOPIC)
        ]
        groups.append(Group(f"message_{number}", f'The message like "{example[:50]}"', own))
    return groups


def _by_shape(
    cases: Sequence[Draft], boundaries: Collection[float], named: Collection[str]
) -> list[Group]:
    outcomes = list(dict.fromkeys(_kind_of_outcome(it) for it in cases if not it.answer.error))
    few = 1 < len(outcomes) <= _MAX_OUTCOMES and all(0 < len(it) < 50 for it in outcomes)
    # Where there are just two fixed answers, a check of one of them is passed by guessing.
    few &= bool(named) or len(set(map(outcome_of, cases))) > 2
    by_outcome = _names_of(outcomes, named)
    titles, sorted_out = dict(_TITLES), dict[str, list[Draft]]()
    for case in cases:
        name = _shape(case, boundaries)
        if not name and few and not (case.answer.after or case.then):
            name = by_outcome[outcome := _kind_of_outcome(case)]
            titles[name] = f"Cases that should give {outcome}"
        sorted_out.setdefault(name or "ordinary", []).append(case)
    order = sorted(sorted_out, key=lambda it: (it == "ordinary", list(titles).index(it)))
    return [Group(name, titles[name], sorted_out[name]) for name in order]


def _with_points(groups: list[Group], total: int) -> list[Group]:
    share, extra = divmod(total, len(groups))
    return [it._replace(points=share + 1 if at < extra else share) for at, it in enumerate(groups)]


def _wording(cases: Sequence[Draft]) -> list[Group]:
    """One check, of the text alone."""
    worded = []
    for case in cases:
        answer = case.answer
        if not answer.voice or case.heavy:
            continue
        names = [call_of(it).name for it in case.then] or [""]
        results = {at: it for at, it in answer.results.items() if _speaks(names[at], it)}
        if results or answer.files or any(it.printed for it in answer.dialogue or ()):
            start = Start.LOAD if case.start == Start.LOAD_OR_RUN else case.start
            text = answer._replace(results=results, after={}, private=True, fails=None)
            worded.append(draft(case, answer=text, start=start))
    # The last digits of a float differ between two right ways to compute it.
    tidy = [it for it in worded if not re.search(r"\.\d{9}", outcome_of(it))]
    cases = spread(tidy or worded[:1], _CASES_FOR_A_TOPIC)
    return [Group("wording", "The exact wording", cases, 1, "wording")] if cases else []


def _speaks(name: str, result: Any) -> bool:
    return name in SPEAKING or any(type(it) is Instance and it.args for it in inside(result))


def with_a_spare_line(case: Draft) -> Draft:
    """For a last "Press Enter", unless the program reads to the end of its input."""
    turns = case.answer.dialogue or ()
    reads_all = any(it.prompt is not None and it.typed is None for it in turns)
    return case if reads_all else draft(case, typed=[*case.lines, ""])


def _questions(asked: Sequence[Draft]) -> Iterator[Group]:
    for kind, title in QUESTIONS.items():
        if own := [it for it in asked if it.question == kind and not it.topic]:
            yield Group(f"open_{kind}", title, own[:_CASES_FOR_A_QUESTION], 0)


def _names_of(outcomes: Sequence[str], named: Collection[str]) -> dict[str, str]:
    """A group's name for each outcome. "A" and "A+" differ, unless rules.py has them as one."""
    names: dict[str, str] = {}
    for outcome in sorted(outcomes, key=len):
        bare = "gives_" + "".join(filter(str.isalnum, outcome.replace("-", "minus"))).lower()
        options = itertools.chain([bare], (f"{bare}_{number}" for number in itertools.count(2)))
        name = next(it for it in options if it not in names.values())
        names[outcome] = bare if bare in named and name not in named else name
    return names


def outcome_of(case: Draft) -> str:
    answer = case.answer
    printed = "".join(turn.printed for turn in answer.dialogue or ())
    effects = [it for it in (answer.error, printed, answer.after, answer.files, answer.fails) if it]
    return ", ".join(map(show, [*map(plain, answer.results.values()), *effects]))


def _kind_of_outcome(case: Draft) -> str:
    """Its result; or, where it only prints, its messages without their values."""
    if case.answer.results or not case.answer.dialogue:
        return outcome_of(case)
    return " and ".join(f'"{frame}"' for frame in _messages(case) if frame)


def _only_outcome(cases: Sequence[Draft]) -> str:
    """The answer, if all cases have the same one; else nothing."""
    first = outcome_of(cases[0])
    return first or "None" if all(outcome_of(it) == first for it in cases[1:]) else ""


def _shape(case: Draft, boundaries: Collection[float]) -> str:
    if case.answer.error or any(type(it) is Raised for it in case.answer.results.values()):
        return "raises"
    if case.answer.fails:
        return "fails"
    if case.is_on_an_edge:
        return "dates"
    if case.then:
        return ""
    values: list[Any] = [it for it in case if str(it) not in case.files]
    values += [text.splitlines() for text in case.files.values()]
    if words := [*case.lines, *case.argv]:
        values += [int(it) for it in words if re.fullmatch(r"-?\d{1,15}", it)]
        return "boundaries" if any(it in boundaries for it in values if type(it) is int) else ""
    sized = [it for it in values if isinstance(it, _SIZED)]
    containers = [it for it in sized if not isinstance(it, str)] or sized
    numbers = [it for it in values if type(it) in (int, float)]
    if not all(containers):
        return "empty"
    within = [[show(it) for _, it in atoms(value)] for value in (*containers, numbers)]
    if any(len(set(own)) < len(own) for own in within):
        return "repeats"
    if containers and all(len(it) == 1 for it in containers):
        return "one_item"
    if any(it in boundaries for it in numbers):
        return "boundaries"
    every = [it for _, it in atoms(values) if type(it) in (int, float)]
    return "negative" if any(it <= 0 for it in every) else ""
