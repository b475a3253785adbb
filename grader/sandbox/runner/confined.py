"""The runner of every grade that counts: a confined child, and a new one when it has died."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.errors import GraderFault
from grader.core.sources import Sources, sources_of
from grader.sandbox.harness.request import Request as TestRequest
from grader.sandbox.runner import limits, metering, protections, replies
from grader.sandbox.runner.interface import (
    Allowance,
    Function,
    Loaded,
    Observation,
    Run,
    Runner,
    Setup,
    Source,
)
from grader.sandbox.runner.process import Child
from grader.sandbox.runner.starting import for_calls, warmed
from grader.sandbox.runner.stops import Stop, StopReason

T = TypeVar("T")
Request = tuple[object, ...]


class _Stopped(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class ConfinedRunner(Runner):
    def __init__(self, setup: Setup, user: int | None = None) -> None:
        """`user` is the account to run as, where Landlock is missing and the judge is root."""
        self._setup = setup
        self._offered = protections.available(setup.packages)._replace(user=user)
        if self._offered.cpu_timer:
            warmed(for_calls(setup.packages, setup.imports))
        self._child: Child | None = None
        self._in_force: list[str] = []
        self._loaded = Sources(())
        self._overran: set[str] = set()
        self._hung = self._out_of_time = False

    @property
    def protections(self) -> list[str]:
        return self._in_force or self._alive().in_force

    def load(self, source: Source, file: str = "") -> Loaded:
        return self._load(Function(source, "", 0), limits.LOAD_SECONDS, [], file=file)

    def run(self, jobs: Sequence[tuple[Function, Batch]]) -> Iterator[Run]:
        done, at_once = 0, self._offered.cpu_timer
        while done < len(jobs):
            for run in self._run_at_once(jobs[done:]) if at_once else [None]:
                # Once a batch has died, each call is answered at once, so a death names its call.
                at_once = run is not None
                yield run or self._run_in_steps(*jobs[done])
                done += 1

    def begin(self, function: Function, *, again: bool = False) -> Stop | None:
        if again:
            return self._load(function, limits.RELOAD_SECONDS, []).stop
        cpu = function.seconds * limits.SERIES_CPU
        return self._begin(function, [0, cpu / limits.IMPATIENCE if self._out_of_time else cpu])

    def call(self, function: Function, case: Given) -> Observation:
        return next(self._steps(function, Batch([case], self._setup.classes)))

    def run_tests(self, request: TestRequest, allowance: Allowance) -> bytes:
        from grader.sandbox.runner.confined_tests import run_once

        return run_once(self._setup, self._offered.user, request, allowance)

    def close(self) -> None:
        if self._child is not None:
            self._child.close()
            self._child = None

    def _load(
        self,
        function: Function,
        cpu: float,
        budget: list[float],
        imported: bool = True,
        file: str = "",
    ) -> Loaded:
        self._loaded = sources_of(function.source)
        request = self._loading(function, cpu, budget, imported, file)
        self._alive().send([request], self._wall(cpu))
        try:
            loaded, _ = self._receive(replies.read_load, cpu, self._wall(cpu), cpu)
        except _Stopped as stopped:
            return Loaded(stopped.stop)
        if loaded.stop:
            self.close()
        return loaded

    def _begin(self, function: Function, budget: list[float], imported: bool = True) -> Stop | None:
        """Load afresh, and start the clocks that limit one check's calls taken together."""
        # A second try gets a new child, in case another check's leftovers spoilt this one.
        for _ in range(1 if self._child is None else 2):
            self._alive().allow_in_all(self._patience(function.seconds * limits.CHECK_WALL))
            if not (stop := self._load(function, limits.RELOAD_SECONDS, budget, imported).stop):
                break
        return stop

    def _budget(self, function: Function) -> list[float]:
        overran = self._out_of_time and function.name in self._overran
        least = limits.LEAST_CPU_AFTER_OVERRUN if overran else limits.LEAST_CPU
        return [
            function.seconds * multiple
            for multiple in (0 if self._out_of_time else limits.FILE_CPU, least)
        ]

    def _run_at_once(self, jobs: Sequence[tuple[Function, Batch]]) -> Iterator[Run | None]:
        """Yield each job's run, while the child works ahead and answers each batch in one line.

        It stops when the child ends.
        """
        child, reload = self._alive(), limits.RELOAD_SECONDS
        requests = []
        for function, batch in jobs:
            requests.append(
                self._loading(function, reload, self._budget(function), batch.needs_load)
            )
            requests.append(self._calling(function, batch, at_once=True))
        child.allow_in_all(math.inf)
        child.send(requests, self._wall(reload))
        read_load = functools.lru_cache(maxsize=1)(replies.read_load)

        @functools.lru_cache(maxsize=16)  # most edited versions of a program answer alike
        def read_calls(line: bytes, batch: Batch) -> Run:
            return replies.read_calls(line, self._setup, batch.count, batch.lasting)

        for function, batch in jobs:
            try:
                if read_load(child.receive(self._wall(reload), reload)).stop:
                    raise replies.Damaged
                run = read_calls(child.receive(*self._waits(function)), batch)
            except replies.Damaged:
                self.close()
                yield None
                return
            if (stop := run.seen[-1].stop) and stop.is_costly:
                self.close()
                yield run
                return
            yield run

    def _run_in_steps(self, function: Function, batch: Batch) -> Run:
        if stop := self._begin(function, self._budget(function), batch.needs_load):
            return Run([Observation(stop=stop)])
        return Run(list(self._steps(function, batch)))

    def _steps(self, function: Function, batch: Batch) -> Iterator[Observation]:
        self._alive().send([self._calling(function, batch, False)], self._wall(function.seconds))
        read = functools.partial(replies.read_calls, setup=self._setup, count=1)
        room = limits.REPLY_BYTES
        for _ in range(batch.count):
            try:
                run, size = self._receive(read, self._cpu(function), *self._waits(function))
                room -= size
                seen = run.seen[0] if room >= 0 else Observation(stop=Stop(StopReason.TOO_MUCH))
            except _Stopped as stopped:
                seen = Observation(stop=stopped.stop)
                if stopped.stop.kind == "timeout" and isinstance(function.source, Sources):
                    self._overran.add(function.name)
                    self._hung |= stopped.stop.reason == StopReason.BLOCKED
                    self._out_of_time |= stopped.stop.reason == StopReason.TOO_SLOW
            if seen.stop and seen.stop.is_costly:
                self.close()
            if seen.stop and seen.stop.ends_run:
                yield seen
                return
            yield seen

    def _loading(
        self, function: Function, cpu: float, budget: list[float], imported: bool, file: str = ""
    ) -> Request:
        file, steps = file or self._setup.home_of(function.name), int(cpu * limits.STEPS_PER_SECOND)
        return "load", metering.packed(function.source), file, imported, steps, cpu, budget

    def _calling(self, function: Function, batch: Batch, at_once: bool) -> Request:
        steps = 0 if isinstance(function.source, Sources) else function.step_limit
        return (
            "call",
            function.name,
            batch.packed,
            at_once,
            function.room,
            function.trace,
            function.notes_errors,
            steps,
            self._cpu(function),
        )

    def _cpu(self, function: Function) -> float:
        return function.seconds * (limits.AFTER_OVERRUN if function.name in self._overran else 1)

    def _waits(self, function: Function) -> tuple[float, float]:
        """Return how long an answer may take on the clock, and how long without computing."""
        wall = self._wall(function.seconds)
        if function.name in self._overran:
            wall = max(self._cpu(function), self._patience(wall))
        return wall, self._patience(function.seconds * limits.CALL_IDLE)

    def _receive(
        self, read: Callable[[bytes], T], cpu: float, wall: float, idle: float
    ) -> tuple[T, int]:
        child = self._alive()
        line = child.receive(wall, idle)
        try:
            return read(line), len(line)
        except replies.Damaged:
            self._child = None
        if line and not line.startswith((b"Stack (", b"Fatal Python", b"Windows fatal", b"<")):
            child.close()
            raise _Stopped(Stop(StopReason.GARBLED))
        status, rest = child.last_words()
        stop = replies.read_death(status, line + rest, self._loaded, cpu)
        if child.overfilled:
            stop = Stop(StopReason.OVERFULL)
        if child.timed_out and stop.kind != "timeout":
            stop = Stop(StopReason.BLOCKED, "the clock ran out")
        raise _Stopped(stop)

    def _wall(self, cpu: float) -> float:
        timer = self._offered.cpu_timer
        return cpu * (limits.CALL_WALL if timer else limits.CALL_WALL_WITHOUT_CPU_TIMER)

    def _patience(self, seconds: float) -> float:
        return seconds / limits.IMPATIENCE if self._hung else seconds

    def _alive(self) -> Child:
        if self._child is None:
            self._child = Child(self._setup, self._offered)
        self._in_force = self._in_force or self._child.in_force
        if self._child.in_force != self._in_force:
            raise GraderFault("a protection that was in force could not be applied again")
        return self._child
