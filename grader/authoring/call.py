"""One observed call, and what a rule says must hold for it."""

import marshal
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from grader.child.values import Foreign

if TYPE_CHECKING:
    from grader.runner.interface import Observation
    from grader.runner.packing import Case


class _Anything:
    """In an expected value, stands for a part that this rule does not grade."""

    def __repr__(self) -> str:
        return "(anything)"


ANY: Any = _Anything()
_ABSENT = Foreign("nothing")
_NOTHING: Mapping[int, Any] = {}


class Unmet(Exception):
    """Ends a rule early, because the rest of it would build on something that is not so."""


class Call:
    """A rule states its claims with `returns`, `leaves`, `changes_nothing` and `require`."""

    def __init__(self, parameters: tuple[str, ...], args: "Case", seen: "Observation") -> None:
        self.parameters = parameters
        self.args = args
        self.seen = seen
        self.expected_results: tuple[Any, ...] = ()
        self.expected_after: Mapping[int, Any] | None = None
        self.unmet: str | None = None
        self._passed: bool | None = None

    @property
    def result(self) -> Any:
        """What the function returned. It may be of any type."""
        return self.seen.value

    def after(self, parameter: str) -> Any:
        """An argument as the function left it."""
        position = self.parameters.index(parameter)
        return self.seen.changed.get(position, self.args[position])

    def returns(self, value: Any, *or_else: Any) -> None:
        """The result is one of these values, with exactly their types."""
        self.expected_results = (value, *or_else)

    def leaves(self, **expected: Any) -> None:
        """The named arguments end up like this, and the others do not change."""
        claims = {self.parameters.index(name): expected[name] for name in expected}
        self.expected_after = {**self.expected_after, **claims} if self.expected_after else claims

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
    def claimed(self) -> bool:
        return not (self.unmet is None and self.expected_after is None) or bool(
            self.expected_results
        )

    @property
    def passed(self) -> bool:
        """Whether the call met every claim. Ask only once the rule has made them all."""
        if self._passed is None:
            self._passed = self._holds()
        return self._passed

    def _holds(self) -> bool:
        return not (self.seen.stop or self.unmet or self.wrong_result or self.wrong_arguments)

    @property
    def wrong_result(self) -> bool:
        for expected in self.expected_results:
            if same(expected, self.seen.value):
                return False
        return bool(self.expected_results)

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


def same(expected: Any, actual: Any) -> bool:
    """Equal in value and in type, all the way down. An object may have gained fields."""
    if expected is actual or expected is ANY:
        return True
    kind = type(expected)
    if kind is not type(actual) or kind is Foreign:
        return False
    if kind is list or kind is tuple:
        try:
            # Version 2 writes values and types, and nothing about which objects are shared.
            if marshal.dumps(expected, 2) == marshal.dumps(actual, 2):
                return True
        except ValueError:
            pass
        return len(expected) == len(actual) and all(map(same, expected, actual))
    if kind is dict:
        return _same_members(expected, actual) and _has_all(expected, actual)
    if kind is set or kind is frozenset:
        return _same_members(expected, actual)
    if hasattr(expected, "__dict__"):
        return _has_all(vars(expected), vars(actual))
    return bool(expected == actual)


def _same_members(expected: Collection[Any], actual: Collection[Any]) -> bool:
    found = {member: member for member in actual}
    return len(expected) == len(found) and all(same(it, found.get(it, _ABSENT)) for it in expected)


def _has_all(expected: dict[Any, Any], actual: dict[Any, Any]) -> bool:
    for key, value in expected.items():
        found = actual.get(key, _ABSENT)
        if value is not found and value is not ANY and not same(value, found):
            return False
    return True
