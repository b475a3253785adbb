"""What the solution made of a case, and the claims that hold a student to it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from grader.authoring.call import Call
from grader.authoring.console import Strictness, mismatch
from grader.authoring.meaning import Listener, voice_from, words_of
from grader.authoring.python_messages import reworded
from grader.cases.case import Given
from grader.cases.stories import call_of
from grader.runner.interface import Turn
from grader.values import ANY, AnyOrder, Instance, Like, Loosely, about, inside, mapped

SPEAKING = ("__str__", "__repr__")
_LARGE_FILE = 20_000


class Answer(NamedTuple):
    """`results` has the result, or one for each later call, by its index where it is graded.

    With `any_order`, the printed lines may come in any order. `voice` is the solution's, as text,
    and `focus` the one of its messages that counts.
    """

    results: Mapping[int, Any] = {}
    error: str = ""
    after: Mapping[int, Any] = {}
    dialogue: Sequence[Turn] | None = None
    # None for a file that it removes.
    files: Mapping[str, str | None] = {}
    any_order: bool = False
    voice: str = ""
    focus: str | None = None
    # Whether it may leave anything in the files that it was given.
    private: bool = False
    # Whether the program ends with a status other than 0, where that is graded.
    fails: bool | None = None
    # Of a case of chance: its odds, as text, and the one way of differing from them that counts.
    odds: str = ""
    facet: str = ""
    # Where it quotes an exception of Python's own: the class and message of each that it met.
    caught: Sequence[Sequence[str]] = ()


def claim(call: Call, unchanged: bool, strictness: Strictness, tolerance: float) -> None:
    case = call.case
    answer: Answer = case.answer
    if answer.caught:
        call.seen = reworded(call.seen, answer.caught)
    results = [about(answer.results.get(at, ANY), tolerance) for at in range(len(case.then) or 1)]
    if strictness == "meaning" and answer.voice:
        call.listener = Listener(voice_from(answer.voice), given_words(case), answer.focus)
    if answer.odds:
        call.expected_odds, call.facet = answer.odds, answer.facet
        if unchanged:
            call.changes_nothing()
        return
    call.expected_failure = answer.fails
    if strictness in ("meaning", "wording"):
        results = _as_printed(case, results, strictness, call.listener)
    call.has_a_spare_line = bool(answer.voice)
    call.any_order = answer.any_order
    if answer.error:
        call.raises(answer.error)
    elif case.then or answer.results:
        call.returns(results if case.then else results[0])
    after = {} if unchanged else dict.fromkeys(call.parameters, ANY)
    after |= {call.parameters[at]: about(it, tolerance) for at, it in answer.after.items()}
    call.leaves(**after)
    if answer.dialogue is not None:
        # With later calls there is a turn for each, so the first few can stand alone.
        asks = any(turn.prompt is not None for turn in answer.dialogue)
        turns = answer.dialogue if asks or not case.then else answer.dialogue[: len(case.then) + 1]
        call.prints(turns, strictness=strictness)
    if answer.files or (case.files and not answer.private):
        call.writes(answer.files, strictness=strictness)


def given_words(case: Given) -> set[str]:
    """The words of its input."""
    texts = [it for it in inside([list(case), list(case.then)]) if type(it) is str]
    texts += [*case.lines, *case.argv, *(it for it in case.files.values() if len(it) < _LARGE_FILE)]
    return set(words_of("\n".join(texts)))


def _as_printed(
    case: Given, results: list[Any], strictness: Strictness, listener: Listener | None
) -> list[Any]:
    """How an object prints is judged as printed text is."""

    def like(text: str) -> Like:
        def says_it(other: Any) -> bool:
            turns = [Turn(text)], [Turn(other)]
            return type(other) is str and not mismatch(*turns, strictness, False, listener)

        return Like(text, says_it)

    def loosened(value: Any) -> Any:
        if type(value) is Instance:
            value.args = tuple(map(like, value.args))
        return value

    names = [call_of(step).name for step in case.then] or [""]
    return [
        like(it) if name in SPEAKING and type(it) is str else mapped(it, loosened)
        for name, it in zip(names, results, strict=True)
    ]


def plain(value: Any) -> Any:
    """An expected value without what loosens it."""
    value = value.value if type(value) is Loosely else value
    return value.items if type(value) is AnyOrder else value
