"""One observed call, and what a rule says must hold for it."""

from collections.abc import Mapping, Sequence
from typing import Any

from grader.authoring.comparing import same
from grader.authoring.console import Mismatch, Strictness, mismatch, screen
from grader.errors import GraderFault
from grader.runner.interface import Observation, Stop, Turn
from grader.runner.packing import Case, Given

_NOTHING: Mapping[int, Any] = {}
_NO_MORE = Given()


class Unmet(Exception):
    """Ends a rule early, because the rest of it would build on something that is not so."""


class Call:
    """A rule states its claims with the methods from `returns` to `require`."""

    expected_errors: tuple[str, ...] = ()
    expected_dialogue: tuple[Sequence[Turn], Strictness] | None = None
    expected_files: tuple[Mapping[str, str], Strictness] | None = None
    # Whether the rule has taken a value of the student's into its own hands.
    inspected = False

    def __init__(self, parameters: tuple[str, ...], args: Case, seen: Observation) -> None:
        self.parameters = parameters[: len(args)]
        self.args = args
        self.seen = seen
        self.expected_results: tuple[Any, ...] = ()
        self.expected_after: Mapping[int, Any] | None = None
        self.unmet: str | None = None
        self._passed: bool | None = None

    @property
    def result(self) -> Any:
        """What the function returned. It may be of any type."""
        self.inspected = True
        return self.seen.value

    @property
    def printed(self) -> str:
        """What was printed, without prompts and typed lines."""
        self.inspected = True
        return "".join(turn.printed for turn in self._dialogue())

    @property
    def screen(self) -> str:
        """The whole dialogue, as the person at the keyboard saw it."""
        self.inspected = True
        return screen(self._dialogue())

    @property
    def typed(self) -> list[str]:
        """The lines that were read."""
        self.inspected = True
        return [turn.typed for turn in self._dialogue() if turn.typed is not None]

    @property
    def files(self) -> Mapping[str, str]:
        """The text of each file after the call."""
        self.inspected = True
        return {**self.given.files, **self.seen.files}

    def after(self, parameter: str) -> Any:
        """An argument as the function left it."""
        position, self.inspected = self.parameters.index(parameter), True
        return self.seen.changed.get(position, self.args[position])

    def returns(self, value: Any, *or_else: Any) -> None:
        """The result is one of these values, with exactly their types."""
        self.expected_results = (value, *or_else)

    def leaves(self, **expected: Any) -> None:
        """The named arguments end up like this, and the others do not change."""
        claims = {self.parameters.index(name): expected[name] for name in expected}
        self.expected_after = {**self.expected_after, **claims} if self.expected_after else claims

    def raises(self, error: type[BaseException] | str, *or_else: type[BaseException] | str) -> None:
        """The call raises one of these, or a class of the student's own below it."""
        names = (it if isinstance(it, str) else it.__name__ for it in (error, *or_else))
        self.expected_errors = tuple(names)

    def prints(self, text: str | Sequence[Turn], *, strictness: Strictness = "usual") -> None:
        """This is printed, and every typed line is read. Only "exact" text holds the prompts."""
        self._dialogue()
        self.expected_dialogue = [Turn(text)] if isinstance(text, str) else text, strictness

    def writes(self, files: Mapping[str, str], *, strictness: Strictness = "usual") -> None:
        """These files end up with this text, and the others that were given do not change."""
        self.expected_files = {**self.given.files, **files}, strictness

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

    def _dialogue(self) -> Sequence[Turn]:
        if not (self.seen.dialogue or self.seen.stop):
            raise GraderFault("a rule about printing needs a Part with prints=True")
        return self.seen.dialogue

    @property
    def given(self) -> Given:
        return self.args if isinstance(self.args, Given) else _NO_MORE

    @property
    def claimed(self) -> bool:
        others = (self.unmet, self.expected_after, self.expected_dialogue, self.expected_files)
        return bool(self.expected_results or self.expected_errors) or others != (None,) * 4

    @property
    def passed(self) -> bool:
        """Whether the call met every claim. Ask only once the rule has made them all."""
        if self._passed is None:
            self._passed = self._holds()
        return self._passed

    def _holds(self) -> bool:
        if self.crash or self.unmet or self.wrong_result or self.wrong_arguments:
            return False
        if self.expected_dialogue and (self.unread or self.wrong_dialogue):
            return False
        return not (self.expected_files and self.wrong_files)

    @property
    def crash(self) -> Stop | None:
        """Why the call did not return, unless that is what the rule asks for."""
        stop = self.seen.stop
        if stop and {stop.error, *stop.parents}.intersection(self.expected_errors):
            return None
        return stop

    @property
    def unread(self) -> int:
        """How many lines were there to be typed, and never asked for."""
        return len(self.given.lines) - sum(it.typed is not None for it in self.seen.dialogue)

    @property
    def wrong_dialogue(self) -> Mismatch | None:
        expected = self.expected_dialogue
        return mismatch(expected[0], self.seen.dialogue, expected[1]) if expected else None

    @property
    def wrong_files(self) -> dict[str, Mismatch | None]:
        """None stands for a file that was never written."""
        expected, strictness = self.expected_files or ({}, "usual")
        found = {**self.given.files, **self.seen.files}
        return {
            name: mismatch([Turn(text)], [Turn(found[name])], strictness) if name in found else None
            for name, text in expected.items()
            if name not in found or mismatch([Turn(text)], [Turn(found[name])], strictness)
        }

    @property
    def wrong_result(self) -> bool:
        if self.expected_errors and self.seen.stop:
            return False
        for expected in self.expected_results:
            if same(expected, self.seen.value):
                return False
        return bool(self.expected_results or self.expected_errors)

    @property
    def wrong_arguments(self) -> list[int]:
        """The positions of the arguments that did not end up as claimed."""
        expected, changed = self.expected_after, self.seen.changed
        if expected is None or not (expected or changed):
            return []
        return [
            at
            for at, before in enumerate(self.args)
            if (at in expected or at in changed)
            and not same(expected.get(at, before), changed.get(at, before))
        ]

    @property
    def changed_something(self) -> bool:
        changed = self.seen.changed
        return any(not same(old, changed.get(at, old)) for at, old in enumerate(self.args))
