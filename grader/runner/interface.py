"""What the rest of the grader may ask of a runner, and what it gets back."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

from grader.runner import limits
from grader.runner.packing import Batch, Case

StopKind = Literal["exception", "timeout", "memory", "exit"]
Frames = tuple[tuple[int, str], ...]
# The `error` of a stop that a check's calls caused together, and of a call that only waited.
SLOW, BLOCKED = "slow", "blocked"
# A file's text, or its top-level statements. Statements always have their steps counted.
Source = str | tuple[ast.stmt, ...]


@dataclass(frozen=True, eq=False)
class Setup:
    """What a runner needs to know of an assignment."""

    file_name: str
    support_name: str
    support_source: str
    classes: Mapping[str, type]

    @property
    def texts(self) -> tuple[str, str, str]:
        return self.file_name, self.support_name, self.support_source


class Function(NamedTuple):
    """A function to call, and its CPU limit for one call."""

    source: Source
    name: str
    seconds: float

    @property
    def steps(self) -> int:
        """The same limit, where steps are counted."""
        return int(self.seconds * limits.STEPS_PER_SECOND)


class Stop(NamedTuple):
    """Why code did not return. `frames` are lines and their functions, outermost first."""

    kind: StopKind
    message: str
    frames: Frames = ()
    error: str = ""

    @property
    def ends_run(self) -> bool:
        return self.kind != "exception" or self.error == "RecursionError"


class Loaded(NamedTuple):
    stop: Stop | None
    callables: tuple[str, ...] = ()
    printed: str = ""


class Observation(NamedTuple):
    """What one call did. `changed` maps an argument's position to its state afterwards."""

    value: Any = None
    changed: Mapping[int, Any] = {}
    stop: Stop | None = None
    printed: str = ""
    entered: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Run:
    """A batch's observations. A runner may give the very same Run for the very same answers."""

    seen: list[Observation]


class Runner(ABC):
    """It holds no expected result and gives no verdict."""

    @property
    @abstractmethod
    def protections(self) -> list[str]:
        """The names of those in force."""

    @abstractmethod
    def load(self, source: Source, *, as_main: bool = False) -> Loaded:
        """Run the file afresh: as an imported module, or as a program whose output is kept."""

    @abstractmethod
    def run(self, function: Function, batch: Batch, *, traced: bool = False) -> Run:
        """Load afresh and call for each case, up to the first call that ends the run.

        A traced call also notes what it printed and which functions it entered.
        """

    def run_all(self, jobs: Sequence[tuple[Function, Batch]]) -> Iterator[Run]:
        """Each job's run. Use the runner for nothing else until the last is taken."""
        return (self.run(function, batch) for function, batch in jobs)

    @abstractmethod
    def begin(self, function: Function, *, again: bool = False) -> Stop | None:
        """Load afresh for a series of single calls; `again` within one, on the same clock."""

    @abstractmethod
    def call(self, function: Function, case: Case) -> Observation:
        """One more call of a series."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the student's code. The runner can still be used."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
