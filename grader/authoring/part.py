"""A Part: one function, with the examples and rules that earn its points."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from grader.authoring.call import ANY, Call
from grader.errors import InputError
from grader.runner import limits
from grader.runner.packing import Case

Claims = Callable[..., None]
# Takes Hypothesis's `draw` and its `strategies` module, so that grading imports neither.
Drawing = Callable[[Any, Any], Case]
# Takes a failing call and all of the Part's judged calls.
Hint = Callable[[Call, Sequence[Call]], str | None]
F = TypeVar("F", bound=Claims)


class Student(Hashable, Protocol):
    """The student's function, for a rule that chooses each call from the answers so far.

    All series of one Part get the same object for one file, so it can be a cache's key.
    """

    def restart(self) -> None:
        """Load the student's file afresh."""

    def call(self, *args: Any) -> Call:
        """Call the function. The rule ends here if it crashes or overruns."""

    def require(self, condition: bool, message: str) -> None:
        """Fail the rule with this sentence unless the condition holds."""


class Check(NamedTuple):
    """An example or a rule. One without `cases` is a series: `claims` takes a Student."""

    part: "Part"
    id: str
    kind: Literal["example", "rule"]
    title: str
    points: int
    claims: Claims
    cases: Callable[[], Iterable[Case]] | None
    drawn: Drawing | None = None


class Part:
    def __init__(
        self,
        title: str,
        signature: str,
        *,
        also_named: Sequence[str] = (),
        seconds: float = limits.CALL_SECONDS,
        hints: Sequence[Hint] = (),
    ) -> None:
        """`signature` is like "median(numbers)"; `seconds` is the CPU limit for one call."""
        name, bracket, rest = signature.replace(" ", "").partition("(")
        self.title = title
        self.names = (name, *also_named)
        self.parameters = tuple(filter(None, rest.removesuffix(")").split(",")))
        self.seconds = seconds
        self.hints = hints
        self.checks: list[Check] = []
        self.number = 0  # set when the assignment loads
        words = (*self.names, *self.parameters)
        if not (bracket and rest.endswith(")") and all(map(str.isidentifier, words))):
            raise InputError(f"{signature!r} is not a signature like 'median(numbers)'")
        if not seconds > 0:
            raise InputError(f"{name}: seconds must be above 0")

    @property
    def function(self) -> str:
        return self.names[0]

    @property
    def signature(self) -> str:
        return f"{self.function}({', '.join(self.parameters)})"

    @property
    def points(self) -> int:
        return sum(check.points for check in self.checks)

    def example(
        self,
        *args: Any,
        points: int,
        returns: Any = ANY,
        leaves: Mapping[str, Any] | None = None,
        claims: Claims | None = None,
    ) -> None:
        """One call that students are shown. Arguments not in `leaves` must not change.

        Where many results are right, give `claims`, a function like a rule's.
        """

        def stated(call: Call, *args: Any) -> None:
            if returns is not ANY:
                call.returns(returns)
            call.leaves(**leaves or {})
            if claims:
                claims(call, *args)

        number = 1 + sum(check.kind == "example" for check in self.checks)
        name = f"{self.function}.example_{number}"
        if returns is ANY and not leaves and not claims:
            raise InputError(f"{name} needs returns=, leaves= or claims=")
        if unknown := set(leaves or ()) - set(self.parameters):
            raise InputError(f"{name} leaves {min(unknown)!r}, which is not a parameter")
        title = f"Example {number} must come out as in the expected output."
        self._add(Check(self, name, "example", title, points, stated, lambda: [args]))

    def rule(
        self, *, points: int, cases: Callable[[], Iterable[Case]], drawn: Drawing | None = None
    ) -> Callable[[F], F]:
        """Decorate `def name(call, *arguments)`, whose docstring is the student's sentence.

        `cases` yields argument tuples, smallest first. `drawn` draws a large one.
        """
        if not callable(cases):
            raise InputError(f"{self.function}: cases= takes a function, such as lambda: [...]")
        return lambda claims: self._add_rule(claims, points, cases, drawn)

    def series(self, *, points: int) -> Callable[[F], F]:
        """Decorate `def name(student)`: a rule that makes its own calls, one after another."""
        return lambda claims: self._add_rule(claims, points, None, None)

    def _add_rule(
        self,
        claims: F,
        points: int,
        cases: Callable[[], Iterable[Case]] | None,
        drawn: Drawing | None,
    ) -> F:
        name = f"{self.function}.{claims.__name__}"
        if not (title := " ".join((claims.__doc__ or "").split())):
            raise InputError(f"{name} needs a docstring: the rule in a sentence")
        self._add(Check(self, name, "rule", title, points, claims, cases, drawn))
        return claims

    def _add(self, check: Check) -> None:
        if type(check.points) is not int or check.points < 1:
            raise InputError(f"{check.id} needs a whole number of points, at least 1")
        if any(other.id == check.id for other in self.checks):
            raise InputError(f"{check.id} is defined twice")
        self.checks.append(check)
