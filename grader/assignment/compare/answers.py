"""What the solution made of a case, and the claims that hold a student to it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from grader.assignment.compare.call import Call
from grader.assignment.compare.matching import Matcher, Phrasing
from grader.assignment.compare.messages import messages_from, words_of
from grader.assignment.compare.phrasing import TextPair
from grader.assignment.compare.python_messages import reworded
from grader.assignment.compare.text import Strictness, lines_of, mismatch, other_words
from grader.core.cases.case import Given
from grader.core.cases.files import is_binary, readable
from grader.core.cases.stories import call_of
from grader.core.values import ANY, AnyOrder, Instance, Like, Loosely, about, inside, mapped
from grader.sandbox.runner.interface import Observation, Turn

# The methods whose result is judged as printed text is.
PRINTING = ("__str__", "__repr__")
_LARGE_FILE = 20_000


class Answer(NamedTuple):
    """What the solution did with one case.

    `results` has the result, or one for each later call, by its index where it is graded. With
    `any_order`, the printed lines may come in any order. `messages` are the solution's, as text. If
    there is a `focus`, only those of them count.
    """

    results: Mapping[int, Any] = {}
    error: str = ""
    after: Mapping[int, Any] = {}
    dialogue: Sequence[Turn] | None = None
    # None for a file that it removes.
    files: Mapping[str, str | None] = {}
    any_order: bool = False
    messages: str = ""
    focus: Sequence[str] = ()
    # Whether it may leave anything in the files that it was given.
    private: bool = False
    # Whether the program ends with a status other than 0, where that is graded.
    fails: bool | None = None
    # Of a case of chance: its odds, as text, and the one way of differing from them that counts.
    odds: str = ""
    facet: str = ""
    # Where it quotes an exception of Python's own: the class and message of each that it met.
    caught: Sequence[Sequence[str]] = ()
    # The calls that it makes to other Parts' functions: each one's name, and its case's digest.
    relies_on: Sequence[Sequence[str]] = ()


def claim(call: Call, unchanged: bool, strictness: Strictness, tolerance: float) -> None:
    case = call.case
    answer: Answer = case.answer
    if answer.caught:
        call.seen = reworded(call.seen, answer.caught)
    if strictness in ("meaning", "words") and answer.messages:
        call.matcher = _matcher(case, call.phrasing, answer.focus)
    if strictness == "words":
        _claim_the_words(call)
        return
    if answer.odds:
        call.expected_odds, call.facet = answer.odds, answer.facet
        if unchanged:
            call.changes_nothing()
        return
    call.expected_failure = answer.fails
    results = [about(answer.results.get(at, ANY), tolerance) for at in range(len(case.then) or 1)]
    if strictness in ("meaning", "wording"):
        results = _as_printed(case, results, strictness, call.matcher)
    call.has_a_spare_line = bool(answer.messages)
    call.any_order = answer.any_order
    call.is_about_some_lines = bool(answer.focus)
    if answer.error:
        call.raises(answer.error)
    elif case.then or answer.results:
        call.returns(results if case.then else results[0])
    after = {} if unchanged else dict.fromkeys(call.parameters, ANY)
    after |= {call.parameters[at]: about(value, tolerance) for at, value in answer.after.items()}
    call.leaves(**after)
    if answer.dialogue is not None:
        call.prints(_expected_turns(case), strictness=strictness)
    if answer.files or (case.files and not answer.private):
        call.writes(answer.files, strictness=strictness)


def _matcher(case: Given, phrasing: Phrasing, focus: Sequence[str] = ()) -> Matcher:
    return Matcher(messages_from(case.answer.messages), given_words(case), phrasing, focus)


def _expected_turns(case: Given) -> Sequence[Turn]:
    """Return the solution's dialogue. Each later call has a turn, so a story can be cut short."""
    turns: Sequence[Turn] = case.answer.dialogue
    asks = any(turn.prompt is not None for turn in turns)
    return turns if asks or not case.then else turns[: len(case.then) + 1]


def _claim_the_words(call: Call) -> None:
    """Judge only the choice of words. Whatever else is wrong is charged to other checks."""
    call.is_about_words = True
    for expected, actual in _texts(call.case, call.seen) if call.matcher else ():
        assert call.matcher
        found = other_words(expected, actual, call.matcher)
        is_cut_short = call.seen.stop and found and found.actual_at >= len(found.actual)
        if found and not is_cut_short:
            call.other_words = found
            return


def _texts(case: Given, seen: Observation) -> Iterator[tuple[Sequence[Turn], Sequence[Turn]]]:
    """Yield both sides of the screen, of each file and of each printed object."""
    answer: Answer = case.answer
    if answer.dialogue is not None:
        yield _expected_turns(case), seen.dialogue
    for name, text in answer.files.items():
        if text and not is_binary(text) and name in seen.files:
            yield [Turn(readable(text))], [Turn(readable(seen.files[name]))]
    results = seen.value if case.then and type(seen.value) is list else [seen.value]
    for at, result in enumerate(results):
        name = call_of(case.then[at]).name if at < len(case.then) else ""
        sides = (printed_in(name, value) for value in (answer.results.get(at), result))
        yield from (([Turn(one)], [Turn(other)]) for one, other in zip(*sides, strict=False))


def printed_in(method: str, result: Any) -> list[str]:
    """Return the texts in a result that say how an object prints."""
    if method.endswith(PRINTING) and type(result) is str:
        return [result]
    return [text for value in inside(result) if type(value) is Instance for text in value.args]


def text_pairs(case: Given, seen: Observation, words: frozenset[str]) -> Iterator[TextPair]:
    """Yield the texts to learn a student's phrasing from. `words` is their vocabulary."""
    if case.answer and case.answer.messages and not case.answer.odds:
        matcher = _matcher(case, Phrasing(words=words))
        for sides in _texts(case, seen):
            expected, actual = (
                [line.text for line in lines_of(turns, False) if not line.optional]
                for turns in sides
            )
            yield TextPair(matcher, expected, actual)


def given_words(case: Given) -> set[str]:
    """Return the words of the case's input."""
    texts = [value for value in inside([list(case), list(case.then)]) if type(value) is str]
    texts += [
        *case.lines,
        *case.argv,
        *(text for text in case.files.values() if len(text) < _LARGE_FILE),
    ]
    return set(words_of("\n".join(texts)))


def _as_printed(
    case: Given, results: list[Any], strictness: Strictness, matcher: Matcher | None
) -> list[Any]:
    """Loosen the results, so that how an object prints is judged as printed text is."""

    def text_pattern(text: str) -> Like:
        def says_it(other: Any) -> bool:
            turns = [Turn(text)], [Turn(other)]
            return type(other) is str and not mismatch(*turns, strictness, False, matcher)

        return Like(text, says_it)

    def loosened(value: Any) -> Any:
        if type(value) is Instance:
            value.args = tuple(map(text_pattern, value.args))
        return value

    names = [call_of(step).name for step in case.then] or [""]
    return [
        text_pattern(result)
        if name in PRINTING and type(result) is str
        else mapped(result, loosened)
        for name, result in zip(names, results, strict=True)
    ]


def plain(value: Any) -> Any:
    """Return an expected value without what loosens it."""
    value = value.value if type(value) is Loosely else value
    return value.items if type(value) is AnyOrder else value
