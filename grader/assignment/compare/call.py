"""One observed call, and what a rule says must hold for it."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy as shallow_copy
from typing import Any

from grader.assignment.compare.matching import Matcher, Phrasing
from grader.assignment.compare.odds import OddsDifference, odds_differences, odds_from, stated_odds
from grader.assignment.compare.text import (
    Mismatch,
    Strictness,
    as_data,
    data_mismatch,
    mismatch,
    screen,
)
from grader.core.arguments import Start
from grader.core.cases.case import Given
from grader.core.cases.files import as_content, file_text, is_binary, readable
from grader.core.errors import GraderFault
from grader.core.values import copy, same, with_tables
from grader.sandbox.runner.interface import Observation, Sample, Turn
from grader.sandbox.runner.stops import Stop

_NOTHING: Mapping[int, Any] = {}
_RESULT = -1


class Unmet(Exception):
    """Ends a rule early, because the rest of it would build on something that is not so."""


class Call:
    """One observed call. A rule states its claims with the methods from `returns` to `require`.

    `case` and `seen` are shared with other rules and other students, so nothing may change them. A
    rule gets copies of its own, and its claims are about those.
    """

    expected_errors: tuple[str, ...] = ()
    expected_dialogue: tuple[Sequence[Turn], Strictness] | None = None
    # How else the dialogue may differ: in its lines' order, and in all that a matcher lets pass.
    any_order = False
    matcher: Matcher | None = None
    # Whether empty lines at the end are there only for a last "Press Enter".
    has_a_spare_line = False
    # Whether only some messages count. What the code does after it has printed them then does not.
    is_about_some_lines = False
    # Whether only the choice of words counts, and a line that has other words if so.
    is_about_words = False
    other_words: Mismatch | None = None
    expected_files: tuple[Mapping[str, str | None], Strictness] | None = None
    expected_failure: bool | None = None
    # The odds of a case of chance, as text, and the one way of differing that counts, if not all.
    expected_odds = facet = ""
    # Whether the rule has taken a value of the student's into its own hands.
    inspected = False

    def __init__(
        self,
        parameters: tuple[str, ...],
        case: Given,
        seen: Observation,
        args: Given | None = None,
        phrasing: Phrasing = Phrasing(),  # noqa: B008 - a tuple
    ) -> None:
        """`args` is a copy of the case, if there is one at hand."""
        self.phrasing = phrasing
        self.parameters = parameters[: len(case)]
        self.case = case
        self._args = args
        # The copies that the rule has taken: of the result, and of arguments by position.
        self._taken: dict[int, Any] = {}
        self.seen = seen
        self.expected_results: tuple[Any, ...] = ()
        self.expected_after: Mapping[int, Any] | None = None
        self.unmet: str | None = None
        self._passed: bool | None = None

    @property
    def args(self) -> Given:
        """Return the rule's own copy of the case."""
        if self._args is None:
            self._args = self.case.copy()
        return self._args

    @property
    def result(self) -> Any:
        """Return what the function returned. It may be of any type."""
        return self._take(_RESULT, self._value)

    @property
    def results(self) -> list[Any]:
        """Return what each run of a case of chance returned, in no order."""
        self.inspected = True
        outcomes = self._sample().outcomes
        return [copy(outcome.seen.value) for outcome in outcomes for _ in range(outcome.times)]

    @property
    def status(self) -> int:
        """Return a program's exit status."""
        return self.seen.value if type(self.seen.value) is int else 0

    @property
    def printed(self) -> str:
        """Return what was printed, without prompts and typed lines."""
        self.inspected = True
        return "".join(turn.printed for turn in self._dialogue())

    @property
    def screen(self) -> str:
        """Return the whole dialogue, as the person at the keyboard saw it."""
        self.inspected = True
        return screen(self._dialogue())

    @property
    def typed(self) -> list[str]:
        """Return the lines that were read."""
        self.inspected = True
        return [turn.typed for turn in self._dialogue() if turn.typed is not None]

    @property
    def files(self) -> Mapping[str, str | bytes]:
        """Return each file after the call: its text, or its bytes if they are not UTF-8."""
        self.inspected = True
        return {name: as_content(text) for name, text in self._files_left().items()}

    def after(self, parameter: str) -> Any:
        """Return a copy of an argument as the function left it."""
        position = self.parameters.index(parameter)
        return self._take(position, self.left(position))

    def returns(self, value: Any, *or_else: Any) -> None:
        """The result is one of these values, with exactly their types."""
        self.expected_results = with_tables((value, *or_else))

    def returns_by_chance(self, outcomes: Iterable[Any] | Mapping[Any, float]) -> None:
        """Each of these occurs about equally often, or by its weight, and nothing else does."""
        self._sample()
        self.expected_odds = stated_odds(outcomes)

    def exits(self, status: int) -> None:
        """The program ends with this status. Only whether it is zero counts."""
        self.expected_failure = bool(status)

    def leaves(self, **expected: Any) -> None:
        """The named arguments end up like this, and the others do not change."""
        claims = {self.parameters.index(name): with_tables(expected[name]) for name in expected}
        self.expected_after = {**self.expected_after, **claims} if self.expected_after else claims

    def raises(self, error: type[BaseException] | str, *or_else: type[BaseException] | str) -> None:
        """The call raises one of these, or a class of the student's own below it."""
        names = (cls if isinstance(cls, str) else cls.__name__ for cls in (error, *or_else))
        self.expected_errors = tuple(names)

    def prints(self, text: str | Sequence[Turn], *, strictness: Strictness = "usual") -> None:
        """This is printed, and every typed line is read. Only "exact" text holds the prompts."""
        self._dialogue()
        self.expected_dialogue = [Turn(text)] if isinstance(text, str) else text, strictness

    def writes(
        self, files: Mapping[str, str | bytes | None], *, strictness: Strictness = "usual"
    ) -> None:
        """These files end up like this, or for None are gone. No other given one changes."""
        texts = {
            name: None if content is None else file_text(content) for name, content in files.items()
        }
        self.expected_files = {**self.case.files, **texts}, strictness

    def changes_nothing(self) -> None:
        """No argument changes."""
        self.expected_after = _NOTHING

    def require(self, condition: bool, expected: str) -> None:
        """The condition and all claims so far hold, or the rule ends here.

        `expected` is shown to the student: "a cell that has not been fired at".
        """
        self.unmet = "" if condition else expected
        if not self._holds():
            raise Unmet

    @property
    def _value(self) -> Any:
        """Return the result itself. A program has a status, and no result."""
        return None if self.case.start in Start.PROGRAMS else self.seen.value

    def _dialogue(self) -> Sequence[Turn]:
        if not (self.seen.dialogue or self.seen.stop):
            raise GraderFault("a rule about printing needs a Part with prints=True")
        return self.seen.dialogue

    def _files_left(self) -> dict[str, str]:
        files = {**self.case.files, **self.seen.files}
        return {name: text for name, text in files.items() if name not in self.seen.removed}

    def _sample(self) -> Sample:
        if not (self.seen.sample or self.seen.stop):
            raise GraderFault("a rule about chance needs cases like Given(runs=3000)")
        return self.seen.sample or Sample([], 0, 0)

    def _take(self, key: int, value: Any) -> Any:
        self.inspected = True
        if key not in self._taken:
            self._taken[key] = copy(value)
        return self._taken[key]

    def left(self, position: int) -> Any:
        """Return an argument as the function left it, to be read only."""
        return self.seen.changed.get(position, self.case[position])

    def wanted(self, position: int) -> Any:
        """Return an argument as it should have been left."""
        return (self.expected_after or _NOTHING).get(position, self.case[position])

    @property
    def claimed(self) -> bool:
        others = (self.unmet, self.expected_after, self.expected_dialogue, self.expected_files)
        stated = self.expected_results or self.expected_errors or self.expected_odds
        return (
            bool(stated or self.is_about_words) or (*others, self.expected_failure) != (None,) * 5
        )

    @property
    def passed(self) -> bool:
        """Tell whether the call met every claim. Ask only once the rule has made them all."""
        if self._passed is None:
            self._passed = self._holds()
        return self._passed

    def excused(self) -> "Call":
        """Return a copy that counts as passed."""
        call = shallow_copy(self)
        call._passed = True
        return call

    def _holds(self) -> bool:
        if self.is_about_words:
            return not self.other_words
        if self.is_about_some_lines and not (self.crash and self.crash.ends_run):
            return not (self.wrong_dialogue or self.wrong_files or self.wrong_status)
        if self.crash or self.unmet or self.wrong_result or self.wrong_arguments:
            return False
        if self.wrong_status or self.wrong_odds:
            return False
        if self.expected_dialogue and (self.unread or self.wrong_dialogue):
            return False
        return not (self.expected_files and self.wrong_files)

    @property
    def crash(self) -> Stop | None:
        """Say why the call did not return, unless that is what the rule asks for."""
        stop = self.seen.stop
        if self.is_about_words or (stop and set(stop.errors).intersection(self.expected_errors)):
            return None
        return stop

    @property
    def lines_to_read(self) -> list[str]:
        """Return the typed lines, without a last one that is only there for "Press Enter"."""
        lines = self.case.lines
        return lines[:-1] if self.has_a_spare_line and lines[-1:] == [""] else lines

    @property
    def unread(self) -> int:
        """Count the lines that were there to be typed, and never asked for."""
        left = self.case.lines[sum(turn.typed is not None for turn in self.seen.dialogue) :]
        return 0 if self.has_a_spare_line and not any(left) else len(left)

    @property
    def wrong_dialogue(self) -> Mismatch | None:
        if not self.expected_dialogue:
            return None
        turns, strictness = self.expected_dialogue
        ways = (strictness, self.any_order, self.matcher)
        found = mismatch(turns, self.seen.dialogue, *ways)
        # Where the status is not graded, the message that comes with it need not be either.
        may_be_silent = self.case.start in Start.PROGRAMS and self.expected_failure is None
        if found and may_be_silent and self.status:
            return mismatch(turns, self.seen.dialogue[:-1], *ways) and found
        return found

    @property
    def wrong_status(self) -> bool:
        return self.expected_failure not in (None, bool(self.status))

    @property
    def wrong_odds(self) -> OddsDifference | None:
        if not (self.expected_odds and self.seen.sample) or self.crash:
            return None
        sample = self.seen.sample
        if self.expected_odds not in sample.judged:  # several checks share one sample
            found = odds_differences(odds_from(self.expected_odds), self.case, sample, self.matcher)
            sample.judged[self.expected_odds] = list(found)
        known: list[OddsDifference] = sample.judged[self.expected_odds]
        return next(
            (difference for difference in known if self.facet in ("", difference.facet)), None
        )

    @property
    def wrong_files(self) -> dict[str, Mismatch | None]:
        """Return how each wrong file differs. None stands for one that is missing, or that should
        have been removed.
        """
        expected, strictness = self.expected_files or ({}, "usual")
        found = self._files_left()
        wrong: dict[str, Mismatch | None] = {}
        for name, text in expected.items():
            left = found.get(name)
            if text == left:
                continue
            if text is None or left is None:
                wrong[name] = None
                continue
            turns = [Turn(readable(text))], [Turn(readable(left))]
            if is_binary(text):
                difference = mismatch(*turns, "exact")
            elif strictness != "exact" and (both := as_data(readable(text), readable(left))):
                difference = data_mismatch(*both)
            else:
                difference = mismatch(*turns, strictness, False, self.matcher)
            if difference:
                wrong[name] = difference
        return wrong

    @property
    def wrong_result(self) -> bool:
        if self.expected_errors and self.seen.stop:
            return False
        for expected in self.expected_results:
            if same(expected, self._taken.get(_RESULT, self._value)):
                return False
        return bool(self.expected_results or self.expected_errors)

    @property
    def wrong_arguments(self) -> list[int]:
        """Return the positions of the arguments that did not end up as claimed."""
        expected, changed = self.expected_after, self.seen.changed
        if expected is None or not (expected or changed):
            return []
        return [
            at
            for at, before in enumerate(self.case)
            if (at in expected or at in changed)
            and not same(expected.get(at, before), self._taken.get(at, changed.get(at, before)))
        ]

    @property
    def changed_something(self) -> bool:
        changed = self.seen.changed
        return any(not same(old, changed.get(at, old)) for at, old in enumerate(self.case))
