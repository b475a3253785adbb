"""A Part: one function, with the examples and rules that earn its points."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from grader.assignment.compare.answers import claim
from grader.assignment.compare.call import Call
from grader.assignment.compare.text import Strictness
from grader.assignment.constructs import Construct
from grader.core.arguments import Start
from grader.core.cases.case import Case, Given
from grader.core.errors import InputError
from grader.core.record import Kind, total
from grader.core.uses import PROGRAM
from grader.core.values import ANY, TOLERANCE
from grader.sandbox.runner import limits

# The groups that judge the choice of words, and then every character, of what is printed.
WORDS, WORDING = "words", "wording"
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
    """An example or a rule has `cases`, or a `construct`, or else is a series.

    A series' `claims` take a Student. The cases of a `group` are frozen with their answers.
    A course's test and an added check have only a name, points and a `visibility`.
    """

    part: "Part"
    id: str
    kind: Kind
    title: str
    points: float
    claims: Claims
    cases: Callable[[], Iterable[Case]] | None
    drawn: Drawing | None = None
    construct: Construct | None = None
    group: str = ""
    visibility: str = "visible"

    @property
    def is_about_wording(self) -> bool:
        return self.group in (WORDS, WORDING)

    @property
    def is_series(self) -> bool:
        return self.kind == "rule" and not (self.cases or self.construct)


class Part:
    def __init__(
        self,
        title: str,
        signature: str | None = None,
        *,
        prints: bool = False,
        also_named: Sequence[str] = (),
        seconds: float = limits.CALL_SECONDS,
        hints: Sequence[Hint] = (),
    ) -> None:
        """`signature` is like "median(numbers)" or "Stack()"; without one, the whole program.

        `prints` keeps what each call prints, and `seconds` is the CPU limit for one call.
        """
        name, bracket, rest = (signature or "program()").replace(" ", "").partition("(")
        self.id = name
        self.prints = prints or signature is None
        self.title = title
        self.names = (name, *also_named) if signature else (PROGRAM,)
        self.start = Start.CALL if signature else Start.RUN
        self.parameters = tuple(filter(None, rest.removesuffix(")").split(",")))
        self.signature = f"{name}({', '.join(self.parameters)})" if signature else PROGRAM
        self.seconds = seconds
        self.hints = hints
        self.checks: list[Check] = []
        self.number = 0  # set when the assignment loads
        words = (name, *also_named, *self.parameters)
        if not (bracket and rest.endswith(")") and all(map(str.isidentifier, words))):
            raise InputError(f"{signature!r} is not a signature like 'median(numbers)'")
        if not seconds > 0:
            raise InputError(f"{name}: seconds must be above 0")

    @property
    def function(self) -> str:
        return self.names[0]

    @property
    def points(self) -> float:
        return total(check.points for check in self.checks)

    def example(
        self,
        *args: Any,
        points: float,
        returns: Any = ANY,
        leaves: Mapping[str, Any] | None = None,
        raises: type[BaseException] | None = None,
        prints: str | None = None,
        claims: Claims | None = None,
    ) -> None:
        """Add one call that students are shown. Arguments not in `leaves` must not change.

        Where many results are right, give `claims`, a function like a rule's. One `Given` can stand
        for the arguments.
        """
        case = args[0] if len(args) == 1 and type(args[0]) is Given else args
        self.prints |= prints is not None

        def stated(call: Call, *args: Any) -> None:
            if returns is not ANY:
                call.returns(returns)
            if raises:
                call.raises(raises)
            if prints is not None:
                call.prints(prints)
            call.leaves(**leaves or {})
            if claims:
                claims(call, *args)

        number = 1 + sum(check.kind == "example" for check in self.checks)
        name = f"{self.id}.example_{number}"
        if returns is ANY and prints is None and not (leaves or raises or claims):
            raise InputError(f"{name} needs returns=, leaves=, raises=, prints= or claims=")
        if unknown := set(leaves or ()) - set(self.parameters):
            raise InputError(f"{name} leaves {min(unknown)!r}, which is not a parameter")
        title = f"Example {number} must come out as in the expected output."
        self._add(Check(self, name, "example", title, points, stated, lambda: [case]))

    def rule(
        self, *, points: float, cases: Callable[[], Iterable[Case]], drawn: Drawing | None = None
    ) -> Callable[[F], F]:
        """Decorate `def name(call, *arguments)`, whose docstring is the student's sentence.

        `cases` yields argument tuples, smallest first. `drawn` draws a large one.
        """
        if not callable(cases):
            raise InputError(f"{self.function}: cases= takes a function, such as lambda: [...]")
        return lambda claims: self._add_rule(claims, points, cases, drawn)

    def series(self, *, points: float) -> Callable[[F], F]:
        """Decorate `def name(student)`: a rule that makes its own calls, one after another."""
        return lambda claims: self._add_rule(claims, points, None, None)

    def like_solution(
        self,
        group: str,
        title: str,
        *,
        points: float,
        unchanged: bool = False,
        strictness: Strictness = "usual",
        tolerance: float = TOLERANCE,
    ) -> None:
        """Add a group of cases that `grade freeze` finds, with the solution's answers.

        With `unchanged`, an argument that the solution leaves alone must not change. With 0 points
        it is an open question: it is run, and costs nothing.
        """

        def claims(call: Call) -> None:
            claim(call, unchanged, strictness, tolerance)

        kind: Kind = "example" if group.startswith("example") else "rule"
        self._add(Check(self, f"{self.id}.{group}", kind, title, points, claims, list, group=group))

    def forbids(self, *words: str, points: float) -> None:
        """None of these is used by the function or its helpers: "sorted", "while", "import"."""
        title = f"Do not use {' or '.join(words)}."
        if words == ("test_code",):
            title = "Keep the code that tries things out under the main block."
        self._add_construct(title, words, False, points)

    def requires(self, *words: str, points: float) -> None:
        """One of these is used by the function or its helpers: "recursion", "for"."""
        self._add_construct(f"Use {' or '.join(words)}.", words, True, points)

    def _add_construct(
        self, title: str, words: Sequence[str], required: bool, points: float
    ) -> None:
        if not words or not all(type(word) is str and word.isidentifier() for word in words):
            raise InputError(f'{self.id}: name each construct by one word, like "sorted"')
        name = f"{self.id}.{'uses' if required else 'no'}_{words[0]}"
        construct = Construct(words, required, self.names)
        self._add(Check(self, name, "rule", title, points, _no_claims, None, construct=construct))

    def _add_rule(
        self,
        claims: F,
        points: float,
        cases: Callable[[], Iterable[Case]] | None,
        drawn: Drawing | None,
    ) -> F:
        name = f"{self.id}.{claims.__name__}"
        if not (title := " ".join((claims.__doc__ or "").split())):
            raise InputError(f"{name} needs a docstring: the rule in a sentence")
        self._add(Check(self, name, "rule", title, points, claims, cases, drawn))
        return claims

    def _add(self, check: Check) -> None:
        is_open_question = check.group and check.points == 0
        if type(check.points) not in (int, float) or not (
            0 < check.points < math.inf or is_open_question
        ):
            raise InputError(f"{check.id} needs a number of points above 0")
        if any(other.id == check.id for other in self.checks):
            raise InputError(f"{check.id} is defined twice")
        self.checks.append(check)


class PartOfTests(Part):
    """Some of a course's own tests. It is about no one function, and goes by its title."""

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.id = self.signature = title
        self.names = (title,)

    def take(self, name: str, kind: Kind, title: str, points: float, visibility: str) -> None:
        check = Check(self, name, kind, title, points, _no_claims, None, visibility=visibility)
        self.checks.append(check)


def _no_claims() -> None:
    """Claim nothing. A construct is judged by reading the file, a course's test by running it."""
