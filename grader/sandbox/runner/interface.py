"""What the rest of the grader may ask of a runner, and what it gets back."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.sources import Edited, Sources
from grader.sandbox.harness.clocks import MEMORY_FOR_ALL
from grader.sandbox.harness.request import Request
from grader.sandbox.runner import limits
from grader.sandbox.runner.stops import Frame, Stop

# An edited version always has its steps counted.
Source = Sources | Edited


@dataclass(frozen=True, eq=False)
class Setup:
    """Holds what a runner needs to know of an assignment.

    `modules` are the files that students write beside the one that is run, and `homes` has the file
    of each graded name. `given` has the text of those that are handed out, `support` among them.
    `imports` are modules inside the `packages` that are worth importing in advance.
    """

    file_name: str
    support: str = ""
    classes: Mapping[str, type] = field(default_factory=dict)
    modules: Sequence[str] = ()
    given: Mapping[str, str] = field(default_factory=dict)
    homes: Mapping[str, str] = field(default_factory=dict)
    packages: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()
    # The bytes that all processes of a course's tests may hold.
    memory_for_tests: int = MEMORY_FOR_ALL

    @property
    def own_modules(self) -> list[str]:
        return [name.removesuffix(".py") for name in (self.file_name, *self.modules, *self.given)]

    @property
    def texts(self) -> tuple[str, dict[str, str], dict[str, str]]:
        return self.support.removesuffix(".py"), dict(self.given), dict(self.homes)

    def home_of(self, name: str) -> str:
        return self.homes.get(name, self.file_name)


class Function(NamedTuple):
    """A function to call, and its CPU limit for one call.

    With `prints`, each call's dialogue is kept; with `notes_errors`, the exceptions that it meets.
    `steps` lowers that limit for an edited version. With `trace`, the last call of a batch notes
    what it printed, and the steps that its code reports: the first ones, and a stretch from this
    one on.
    """

    source: Source
    name: str
    seconds: float
    prints: bool = False
    steps: int = 0
    trace: int | None = None
    notes_errors: bool = False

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
    """Holds what was printed, then a question if `prompt` is set, then the answer if one came."""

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
    """Holds a call's steps. `length` counts all, and `lines` has each line that ran, and where."""

    length: int = 0
    lines: Sequence[Frame] = ()
    steps: Sequence[Step] = ()


class Observation(NamedTuple):
    """Holds what one call did. `changed` maps an argument's position to its state afterwards.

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
    # Those of the case's files that are gone.
    removed: Sequence[str] = ()
    # The class and message of each exception of Python's own that it met, if they were noted.
    caught: Sequence[tuple[str, str]] = ()
    # What a version of the solution has passed to `__note__`, each once.
    notes: Sequence[str] = ()

    @property
    def entered(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(frame.function for frame in self.trace.lines))


class Repeats(NamedTuple):
    """Holds what `times` runs of a case of chance did. `run` is the number of the first of them."""

    times: int
    run: int
    seen: Observation


@dataclass(frozen=True, eq=False)
class Sample:
    """Holds all runs of a case of chance. `draws` and `steps` are their totals."""

    outcomes: Sequence[Repeats]
    draws: int
    steps: int
    # The judge's own notes on it.
    judged: dict[str, Any] = field(default_factory=dict)

    @property
    def runs(self) -> int:
        return sum(outcome.times for outcome in self.outcomes)


@dataclass(frozen=True, eq=False)
class Run:
    """Holds a batch's observations. The very same answers may give the very same Run."""

    seen: list[Observation]


class Allowance(NamedTuple):
    """Holds the seconds of CPU time, and on the clock, for one step of a course's tests.

    `spare_bytes` are those of the files that were laid out, which the folder's limit leaves out.
    """

    cpu: float
    wall: float
    spare_bytes: int


class Runner(ABC):
    """Runs a student's code. It holds no expected result and gives no verdict."""

    @property
    @abstractmethod
    def protections(self) -> list[str]:
        """Return the names of the protections in force."""

    @abstractmethod
    def load(self, source: Source, file: str = "") -> Loaded:
        """Import one of its files afresh: the main one, unless another is named."""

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
        """Make one more call of a series."""

    @abstractmethod
    def run_tests(self, request: Request, allowance: Allowance) -> bytes:
        """Run a course's tests in one process, and give what it reported. See `sessions.py`."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the student's code. The runner can still be used."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
