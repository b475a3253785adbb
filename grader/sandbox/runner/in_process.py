"""The runner of the browser page. It confines nothing, so no grade that counts may use it.

It needs no thread, signal or process: a loop is stopped by counting its steps.
"""

import builtins
import contextlib
import functools
import operator
import os
import sys
import tempfile
import time
import traceback
import weakref
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NoReturn

from grader.core.cases.batch import Batch
from grader.core.cases.case import Given
from grader.core.sources import Edited, Sources
from grader.sandbox.child import folder, notebook
from grader.sandbox.child.calling import RECURSION_LIMIT, Caller
from grader.sandbox.child.module import Loader, module_names
from grader.sandbox.harness.request import Request
from grader.sandbox.runner import limits, metering, replies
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
from grader.sandbox.runner.stops import Stop, StopReason

if TYPE_CHECKING:
    from grader.sandbox.child.module import Program

_STREAMS = ("stdin", "stdout", "stderr", "__stdin__", "__stdout__", "__stderr__")
_BORROWED = (
    (sys, (*_STREAMS, "argv", "dont_write_bytecode", "meta_path", "path")),
    (time, ("sleep",)),
    (tempfile, ("tempdir",)),
    (os, ("_exit", "abort", *folder.SORTED_LISTINGS)),
)
# What our own code raises once the student's has replaced or deleted a built-in.
_SPOILT = (AttributeError, LookupError, NameError, TypeError, ValueError)


class InProcessRunner(Runner):
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._ended: Stop | None = None
        self._overran: set[str] = set()
        self._steps_left = 0
        self._recursion_limit = RECURSION_LIMIT
        # What the student's code has in the shared places, while the judge has its own there.
        self._names = dict(vars(builtins))
        self._modules: dict[str, object] = {}
        self._values = [
            {name: getattr(owner, name) for name in names} for owner, names in _BORROWED
        ]
        self._folder = os.path.realpath(tempfile.mkdtemp(prefix="grade-"))
        weakref.finalize(self, folder.remove, self._folder)
        self._values[0] |= {"path": [self._folder, *sys.path], "dont_write_bytecode": True}
        self._values[2]["tempdir"] = self._folder
        self._values[3] |= {"_exit": self._end, "abort": self._end}
        self._own_modules = set(module_names(setup.given))
        with self._students_turn():
            self._caller = Caller(Loader(self._folder, *setup.texts))

    @property
    def protections(self) -> list[str]:
        return []

    def load(self, source: Source, file: str = "") -> Loaded:
        return self._load(source, file or self._setup.file_name, imported=True)

    def _load(self, source: Source, file: str, imported: bool) -> Loaded:
        self._recursion_limit = RECURSION_LIMIT
        program = _metered(source)
        files = [*self._setup.given, *(section[0] for section in program[0]), *program[1]]
        self._own_modules.update(module_names(files))
        steps = int(limits.LOAD_SECONDS * limits.STEPS_PER_SECOND)
        with self._students_turn():
            self._caller.surroundings.slept = 0.0
            answer = self._caller.load(program, file, imported, steps)
        return Loaded(self._ended) if self._ended else replies.read_load(f"{answer}\n".encode())

    def run(self, jobs: Sequence[tuple[Function, Batch]]) -> Iterator[Run]:
        for function, batch in jobs:
            self._steps_left = self._limit(function) * limits.SERIES_CPU
            file = self._setup.home_of(function.name)
            stop = self._load(function.source, file, batch.needs_load).stop
            yield Run([Observation(stop=stop)]) if stop else self._calls(function, batch)

    def begin(self, function: Function, *, again: bool = False) -> Stop | None:
        if not again:
            self._steps_left = self._limit(function) * limits.SERIES_CPU
        return self._load(function.source, self._setup.home_of(function.name), imported=True).stop

    def call(self, function: Function, case: Given) -> Observation:
        return self._calls(function, Batch([case], self._setup.classes)).seen[0]

    def run_tests(self, request: Request, allowance: Allowance) -> bytes:
        from grader.sandbox.runner.tests_in_process import run_once

        return run_once(request, lambda step: None)

    def close(self) -> None:
        self._caller.objects.clear()
        self._caller.loader.namespace.clear()

    def _limit(self, function: Function) -> int:
        impatient = function.name in self._overran and not function.steps
        return function.step_limit // (limits.IMPATIENCE if impatient else 1)

    def _calls(self, function: Function, batch: Batch) -> Run:
        caller, steps, answers, size = self._caller, self._limit(function), [], 0
        cases, caller.notes_errors = batch.unpacked(), function.notes_errors
        # It stands if the student's code spoils a built-in that the next lines need.
        stop: Stop | None = Stop(StopReason.GARBLED)
        with contextlib.suppress(*_SPOILT), self._students_turn():
            for case in cases:
                stop = Stop(StopReason.GARBLED)
                caller.surroundings.slept = 0.0
                trace = function.trace if case is cases[-1] else None
                answer = caller.observe(function.name, case, function.room, trace, steps)
                self._steps_left -= steps - operator.length_hint(caller.surroundings.steps)
                size += len(answer)
                stop = self._ended or self._past_a_limit(size)
                if stop:
                    break
                answers.append(answer)
                if caller.exhausted:
                    break
        if isinstance(function.source, Sources) and (caller.surroundings.overran or stop):
            self._overran.add(function.name)
        if not answers:
            return Run([Observation(stop=stop)])
        run = replies.read_calls(
            f"[{','.join(answers)}]\n".encode(), self._setup, len(answers), batch.lasting
        )
        return Run([*run.seen, Observation(stop=stop)]) if stop else run

    def _past_a_limit(self, reply_bytes: int) -> Stop | None:
        if self._steps_left < 0:
            return Stop(StopReason.TOO_SLOW)
        return Stop(StopReason.TOO_MUCH) if reply_bytes > limits.REPLY_BYTES else None

    def _end(self, status: int = 1) -> NoReturn:
        self._ended = replies.read_death(status, b"", Sources(()), 0)
        raise SystemExit

    @contextlib.contextmanager
    def _students_turn(self) -> Iterator[None]:
        """Swap in the student's built-ins, streams, modules and folder, and then the judge's."""
        limit = sys.getrecursionlimit()
        names, modules = vars(builtins), vars(sys)["modules"]
        theirs = {"__main__", *notebook.SCREEN_MODULES, *self._own_modules}
        our_folder = os.getcwd()
        os.chdir(self._folder)
        our_names, our_modules = dict(names), {name: modules.pop(name, None) for name in theirs}
        ours = [{name: getattr(owner, name) for name in borrowed} for owner, borrowed in _BORROWED]
        self._ended = None
        granted = self._recursion_limit + sum(1 for _ in traceback.walk_stack(None))
        sys.setrecursionlimit(granted)
        for (owner, _), values in zip(_BORROWED, self._values, strict=True):
            vars(owner).update(values)
        modules.update(self._modules)
        names.update(self._names)
        try:
            yield
        finally:
            self._names = names.copy()
            names.update(our_names)
            for name in names.keys() - our_names.keys():
                del names[name]
            self._modules = {name: modules.pop(name) for name in theirs if name in modules}
            modules.update({name: module for name, module in our_modules.items() if module})
            self._values = [
                {name: vars(owner).get(name) for name in own} for owner, own in _BORROWED
            ]
            for (owner, _), values in zip(_BORROWED, ours, strict=True):
                vars(owner).update(values)
            if sys.getrecursionlimit() != granted:
                self._recursion_limit = sys.getrecursionlimit()
            sys.setrecursionlimit(limit)
            os.chdir(our_folder)


@functools.lru_cache(maxsize=4)
def _metered(source: Source) -> "Program":
    edited = Edited(source, tuple(source.body)) if isinstance(source, Sources) else source
    return metering.packed(edited)
