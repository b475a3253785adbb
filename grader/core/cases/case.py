"""The one type of a case. A function, a class and a whole program differ only in its data."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from grader.core.arguments import Start
from grader.core.cases.files import file_text, inner_path
from grader.core.values import Do, copy, with_tables

if TYPE_CHECKING:
    from datetime import date

# What an author may give as a case: a `Given`, or just a tuple of arguments.
Case = tuple[Any, ...]
Typist = Callable[[str], str | None]


class Given(tuple[Any, ...]):
    """A case: arguments, lines to type, files by name, and calls to make afterwards.

    A file is text or bytes.
    `typed` may be a function, from the screen so far to the next line, or to None at the end.
    `argv` follows the file's name on the command line, and `now` sets the clock. With `runs`, it is
    a case of chance: it is run so many times, on draws that follow from `seed`.
    """

    typed: Sequence[str] | Typist = ()
    # Held as `file_text` gives them.
    files: Mapping[str, str] = {}
    # Made on what the start gave: the methods of an object, or the functions of the file.
    then: Sequence[Do] = ()
    argv: Sequence[str] = ()
    now: "date | None" = None
    runs = seed = 0
    # Whether these are only a few of its runs, after which any doubt calls for all of them.
    is_a_glance = False
    # The one run to make, if not all.
    only: int | None = None
    start = Start.CALL
    # Whether its objects are the very ones of the case before.
    again = False
    # What the solution made of it, where that was frozen.
    answer: Any = None
    # While an assignment is being made: the course's tests that it was recorded from.
    tests: Sequence[str] = ()

    def __new__(
        cls,
        *args: Any,
        typed: Sequence[str] | Typist = (),
        files: Mapping[str, str | bytes] = {},
        then: Sequence[Do] = (),
        argv: Sequence[str] = (),
        now: "date | None" = None,
        runs: int = 0,
    ) -> Self:
        case = super().__new__(cls, args)
        if argv:
            case.argv = shlex.split(argv) if isinstance(argv, str) else list(map(str, argv))
        if now:
            case.now = now
        if runs:
            case.runs = runs
        if typed:
            case.typed = typed.splitlines() if isinstance(typed, str) else typed
        if files:
            case.files = {inner_path(name): file_text(content) for name, content in files.items()}
        if then:
            case.then = then
        return case

    @classmethod
    def of(cls, case: Case) -> "Given":
        """Return the case as a `Given`, with its arrays and frames as the judge holds them."""
        given = case if isinstance(case, Given) else tuple.__new__(Given, case)
        values = [list(given), list(given.then)]
        if (held := with_tables(values)) is values:
            return given
        return given.but(args=held[0], then=held[1])

    @property
    def lines(self) -> list[str]:
        return [] if callable(self.typed) else list(map(str, self.typed))

    def but(self, **changes: Any) -> "Given":
        """Return the case with other data. `args` names the arguments."""
        case = tuple.__new__(type(self), changes.pop("args", self))
        vars(case).update(vars(self), **changes)
        return case

    def copy(self) -> "Given":
        """Return a copy that shares nothing that a rule could change."""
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
