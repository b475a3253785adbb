"""What the rest of the grader may ask of a runner, and what it gets back."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from grader.cases.batch import Batch
from grader.cases.case import Given
from grader.runner import limits
from grader.runner.stops import Frame, Stop

# A file's text, or its top-level statements. Statements always have their steps counted.
Source = str | tuple[ast.stmt, ...]


@dataclass(frozen=True, eq=False)
class Setup:
    """What a runner needs to know of an assignment.

    `modules` are those that students write beside their file, and `given` has the text of those
    that are handed out.
    """

    file_name: str
    support_name: str
    support_source: str
    classes: Mapping[str, type]
    modules: Sequence[str] = ()
    given: Mapping[str, str] = field(default_factory=dict)
    packages: tuple[str, ...] = ()

    @property
    def own_modules(self) -> list[str]:
        return [self.support_name, *self.modules, *self.given]

    @property
    def texts(self) -> tuple[str, str, str, dict[str, str]]:
        return self.file_name, self.support_name, self.support_source, dict(self.given)


class Function(NamedTuple):
    """A function to call, and its CPU limit for one call.

    With `prints`, each call's dialogue is kept.
    `steps` lowers that limit for statements. With `trace`, the last call of a batch notes what it
    printed, and the steps that its code reports: the first ones, and a stretch from this one on.
    """

    source: Source
    name: str
    seconds: float
    prints: bool = False
    steps: int = 0
    trace: int | None = None

    @property
    def room(self) -> int:
        return limits.PROGRAM_OUTPUT_BYTES if self.prints else 0

    @property
    def step_limit(self) -> int:
        return self.steps or int(self.seconds * limits.STEPS_PER_SECOND)


class Loaded(NamedTuple):
    stop: Stop | None
    callables: tuple[str, ...] = ()


class Turn(NamedTuple):
    """What was printed, then a question if `prompt` is set, then the answer if there was one."""

    printed: str
    prompt: str | None = None
    typed: str | None = None


class Step(NamedTuple):
    """A line that ran, and the state after it. `kind` is empty if it never finished.

    `values` are those of the expressions on it; `changed` has the arguments that it changed.
    """

    number: int
    line: int
    function: str
    depth: int
    kind: str
    values: Mapping[str, Any]
    outcome: Any
    variables: Mapping[str, Any]
    changed: Mapping[int, Any]
    printed: str


class Trace(NamedTuple):
    """`length` counts all steps, and `lines` has every line that ran, with its function."""

    length: int = 0
    lines: Sequence[Frame] = ()
    steps: Sequence[Step] = ()


class Observation(NamedTuple):
    """What one call did. `changed` maps an argument's position to its state afterwards.

    Of a case of chance, it is the first run that stopped, or else the first; `sample` has them all.
    """

    value: Any = None
    changed: Mapping[int, Any] = {}
    stop: Stop | None = None
    printed: str = ""
    trace: Trace = Trace()
    dialogue: Sequence[Turn] = ()
    files: Mapping[str, str] = {}
    sample: "Sample | None" = None

    @property
    def entered(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(frame.function for frame in self.trace.lines))


class Outcome(NamedTuple):
    """What `times` runs of a case of chance did. `run` is the number of the first of them."""

    times: int
    run: int
    seen: Observation


@dataclass(frozen=True, eq=False)
class Sample:
    """`draws` and `steps` are those of all its runs together."""

    outcomes: Sequence[Outcome]
    draws: int
    steps: int
    # The judge's own notes on it.
    judged: dict[str, Any] = field(default_factory=dict)

    @property
    def runs(self) -> int:
        return sum(it.times for it in self.outcomes)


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
    def load(self, source: Source) -> Loaded:
        """Run the file afresh, as an imported module."""

    @abstractmethod
    def run(self, jobs: Sequence[tuple[Function, Batch]]) -> Iterator[Run]:
        """For each job, load afresh and call for each case, up to a call that ends the run.

        Use the runner for nothing else until the last run is taken.
        """

    @abstractmethod
    def begin(self, function: Function, *, again: bool = False) -> Stop | None:
        """Load afresh for a series of single calls; `again` within one, on the same clock."""

    @abstractmethod
    def call(self, function: Function, case: Given) -> Observation:
        """One more call of a series."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the student's code. The runner can still be used."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
