"""Load and call a student's code, with a new child whenever the last one has died."""

import functools
import marshal
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self, TypeVar

from grader.child.main import BATCH, STEP, TRACE
from grader.errors import GraderFault
from grader.sandbox import limits, replies
from grader.sandbox.packing import Case, pack
from grader.sandbox.process import Child
from grader.sandbox.protections import Protections
from grader.sandbox.replies import Damaged, Loaded, Observation, Stop

T = TypeVar("T")


class Program(NamedTuple):
    """What the child needs to know of an assignment."""

    file_name: str
    support_name: str
    support_source: str
    classes: Mapping[str, type]


class Target(NamedTuple):
    """A function to call, and its CPU limit for one call."""

    source: str
    function: str
    seconds: float


class Batch:
    """Cases that share one load, packed once for any number of students."""

    def __init__(self, cases: Sequence[Case], classes: Mapping[str, type]) -> None:
        self.cases = cases
        self.packed = marshal.dumps([pack(case, classes) for case in cases])
        # Most students' replies are the same, byte for byte, and need reading only once.
        self.passing_reply = b""


class Replies(NamedTuple):
    """`line` is the whole reply if it came as one; `read` gives the observations."""

    line: bytes
    read: Callable[[], list[Observation]]


class _Stopped(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Runner:
    def __init__(self, program: Program, protections: Protections) -> None:
        self._program = program
        self._protections = protections
        self._child: Child | None = Child(program[:3], protections)
        self.in_force = self._child.in_force
        # After one death, every call is answered at once, so the next death names its call.
        self._step = not protections.cpu_timer
        self._hung: set[str] = set()
        self._overran: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load(
        self,
        source: str,
        cpu: float = limits.LOAD_SECONDS,
        *,
        as_main: bool = False,
        budget: float | None = None,
    ) -> Loaded:
        """Run the file afresh: as an imported module, or as a program whose output is kept."""
        wall = self._wall(cpu)
        name, room = ("__main__", limits.PROGRAM_OUTPUT_BYTES) if as_main else ("submission", 0)
        self._alive().send(("load", source, name, room, cpu, budget), wall)
        try:
            loaded, _ = self._receive(replies.read_load, "", cpu, wall)
        except _Stopped as stopped:
            return Loaded(stopped.stop)
        if loaded.stop:
            self.close()
        return loaded

    def begin(self, target: Target) -> Stop | None:
        """Load afresh, and start the clocks that limit one check's calls taken together."""
        # A second try gets a new child, in case another check's leftovers spoilt this one.
        for _ in range(1 if self._child is None else 2):
            self._alive().allow_in_all(self._patience(target, target.seconds * limits.CHECK_WALL))
            budget = self._patience(target, target.seconds * limits.CHECK_CPU)
            stop = self.load(target.source, limits.RELOAD_SECONDS, budget=budget).stop
            if not stop:
                break
        return stop

    def run(self, target: Target, batch: Batch) -> Replies:
        """Load afresh and call for each case, up to the first call that ends the process."""
        if not self._step and len(batch.cases) > 1:
            try:
                return self._run_at_once(target, batch)
            except _Stopped:
                self._step = True
                self._hung.discard(target.function)
        seen = self._run_in_steps(target, batch, STEP)
        return Replies(b"", lambda: seen)

    def replay(self, target: Target, cases: Sequence[Case]) -> list[Observation]:
        """As `run`, and note what each call printed and which functions it entered."""
        return self._run_in_steps(target, Batch(cases, self._program.classes), TRACE)

    def call(self, target: Target, case: Case) -> Observation:
        """One more call to the file as it was last loaded."""
        return next(self._steps(target, Batch([case], self._program.classes), STEP))

    def _run_at_once(self, target: Target, batch: Batch) -> Replies:
        if stop := self.begin(target):
            raise _Stopped(stop)
        wall = self._request(target, batch, BATCH)

        def read(line: bytes) -> list[Observation]:
            return replies.read_calls(line, self._program.classes, len(batch.cases))

        def read_if_new(line: bytes) -> list[Observation]:
            return [] if line and line == batch.passing_reply else read(line)

        seen, line = self._receive(read_if_new, target.function, self._cpu(target), wall)
        if seen and seen[-1].stop and seen[-1].stop.ends_process:
            self.close()
        return Replies(line, functools.cache(lambda: seen or read(line)))

    def _run_in_steps(self, target: Target, batch: Batch, mode: int) -> list[Observation]:
        if stop := self.begin(target):
            return [Observation(stop=stop)]
        return list(self._steps(target, batch, mode))

    def _steps(self, target: Target, batch: Batch, mode: int) -> Iterator[Observation]:
        wall = self._request(target, batch, mode)
        read = functools.partial(replies.read_calls, classes=self._program.classes, count=1)
        room = limits.REPLY_BYTES
        for _ in batch.cases:
            try:
                (seen,), line = self._receive(read, target.function, self._cpu(target), wall)
            except _Stopped as stopped:
                if stopped.stop.kind == "timeout" and mode != TRACE:
                    self._overran.add(target.function)
                yield Observation(stop=stopped.stop)
                return
            if (room := room - len(line)) < 0:
                size = f"{limits.REPLY_BYTES // 2**20} MB"
                seen = Observation(stop=Stop("memory", f"gave back over {size} in this check"))
            if seen.stop and seen.stop.ends_process:
                self.close()
                yield seen
                return
            yield seen

    def _request(self, target: Target, batch: Batch, mode: int) -> float:
        wall = self._wall(target.seconds)
        patience = self._patience(target, wall)
        request = ("call", target.function, batch.packed, mode, self._cpu(target))
        self._alive().send(request, wall)
        return patience

    def _receive(
        self, read: Callable[[bytes], T], function: str, cpu: float, wall: float
    ) -> tuple[T, bytes]:
        child = self._alive()
        line = child.receive(wall)
        try:
            return read(line), line
        except Damaged:
            self._child = None
        if line and not line.startswith((b"Stack (", b"Fatal Python", b"Windows fatal", b"<")):
            child.close()
            raise _Stopped(Stop("exit", "garbled the grader's record of the call"))
        status, rest = child.last_words()
        stop = replies.read_death(status, line + rest, self._program.file_name, cpu)
        if child.timed_out and stop.kind != "timeout":
            stop = Stop("timeout", "had not finished when the time on the clock ran out")
        if child.timed_out or stop.error == replies.SLOW:
            self._hung.add(function)
        raise _Stopped(stop)

    def _cpu(self, target: Target) -> float:
        return target.seconds * (limits.AFTER_OVERRUN if target.function in self._overran else 1)

    def _wall(self, cpu: float) -> float:
        timer = self._protections.cpu_timer
        return cpu * (limits.CALL_WALL if timer else limits.CALL_WALL_WITHOUT_CPU_TIMER)

    def _patience(self, target: Target, seconds: float) -> float:
        if target.function in self._hung:
            return max(self._cpu(target), seconds / limits.IMPATIENCE)
        return seconds

    def _alive(self) -> Child:
        if self._child is None:
            self._child = Child(self._program[:3], self._protections)
            if self._child.in_force != self.in_force:
                raise GraderFault("a protection that was in force could not be applied again")
        return self._child

    def close(self) -> None:
        """End the child. Another is started when one is needed."""
        if self._child is not None:
            self._child.close()
            self._child = None
