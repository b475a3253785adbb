"""The one type of a case. A function, a class and a whole program differ only in its data."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from grader.child.arguments import Start
from grader.values import Do, copy

# What an author may give as a case: a `Given`, or just a tuple of arguments.
Case = tuple[Any, ...]
Typist = Callable[[str], str | None]


class Given(tuple[Any, ...]):
    """A case: arguments, lines to type, text files by name, and calls to make afterwards.

    `typed` may be a function, from the screen so far to the next line, or to None at the end.
    """

    typed: Sequence[str] | Typist = ()
    files: Mapping[str, str] = {}
    # Made on what the start gave: the methods of an object, or the functions of the file.
    then: Sequence[Do] = ()
    start = Start.CALL
    # Whether its objects are the very ones of the case before.
    again = False
    # What the solution made of it, where that was frozen.
    answer: Any = None

    def __new__(
        cls,
        *args: Any,
        typed: Sequence[str] | Typist = (),
        files: Mapping[str, str] = {},
        then: Sequence[Do] = (),
    ) -> Self:
        case = super().__new__(cls, args)
        if typed:
            case.typed = typed.splitlines() if isinstance(typed, str) else typed
        case.files = files  # even none: only a bare tuple of arguments does without a disk
        if then:
            case.then = then
        return case

    @classmethod
    def of(cls, case: Case) -> "Given":
        return case if isinstance(case, Given) else tuple.__new__(Given, case)

    @property
    def lines(self) -> list[str]:
        return [] if callable(self.typed) else list(map(str, self.typed))

    def but(self, **changes: Any) -> "Given":
        """With other data; `args` names the arguments."""
        case = tuple.__new__(type(self), changes.pop("args", self))
        vars(case).update(vars(self), **changes)
        return case

    def copy(self) -> "Given":
        """Shares nothing that a rule could change."""
        own = {name: copy(vars(self)[name]) for name in vars(self).keys() - {"answer"}}
        if callable(self.typed):
            own["typed"] = self.typed
        return self.but(args=map(copy, self), **own)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple.__new__, (type(self), tuple(self)), vars(self)


class Again(Given):
    """A case whose objects are the very ones of the case before it, with these field values.

    It finds functions that remember something about an object between calls.
    """

    again = True

    def __new__(cls, args: Case = ()) -> Self:
        return tuple.__new__(cls, args)
