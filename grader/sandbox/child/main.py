"""The confined process: answer each request with lines of JSON, under the CPU timers."""

from __future__ import annotations

import faulthandler
import gc
import marshal
import os
import sys
import time
from _json import encode_basestring_ascii as quote

from grader.sandbox.child.calling import RECURSION_LIMIT, Caller
from grader.sandbox.child.folder import HOME_VARIABLES
from grader.sandbox.child.lockdown import lock_down
from grader.sandbox.child.module import Loader

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal as _signal

    from grader.sandbox.child.module import Program
else:
    import _signal  # `signal` would import enum

_CALLS_PER_TIMER = 32


class Server:
    def __init__(self, caller: Caller, cpu_timer: bool) -> None:
        self.requests = open(os.dup(0), "rb")  # noqa: SIM115
        self.replies = open(os.dup(1), "wb")  # noqa: SIM115
        self.null = os.open(os.devnull, os.O_RDWR)
        self.caller = caller
        self.cpu_timer = cpu_timer
        # CPU seconds: those of all calls so far, and the figure at which this check's calls end.
        self.spent = self.deadline = 0.0
        faulthandler.enable(self.replies, all_threads=False)
        if cpu_timer:
            # The kernel ends the process, so neither `except:` nor a loop in C gets past the
            # limit. On the way out, faulthandler writes down the line that was running.
            for number in (_signal.SIGPROF, _signal.SIGVTALRM):
                _signal.signal(number, _signal.SIG_DFL)
                faulthandler.register(number, self.replies, all_threads=False, chain=True)

    def serve(self) -> None:
        while header := self.requests.read(4):
            for name, *arguments in marshal.loads(self.requests.read(int.from_bytes(header))):
                getattr(self, name)(*arguments)

    def reply(self, text: str) -> None:
        self.replies.write(f"{text}\n".encode("ascii"))
        self.replies.flush()

    def allow(self, cpu_seconds: float) -> None:
        self.caller.surroundings.slept = 0.0
        if self.cpu_timer:
            _signal.setitimer(_signal.ITIMER_PROF, cpu_seconds)

    def allow_in_all(self, cpu_seconds: float) -> None:
        if self.cpu_timer:
            _signal.setitimer(_signal.ITIMER_VIRTUAL, cpu_seconds)

    def load(
        self,
        program: Program,
        file: str,
        imported: bool,
        steps: int,
        cpu: float,
        budget: list[float],
    ) -> None:
        """Load a file, and reply.

        A `budget` is the CPU time for all of the file's calls, and the least for the next.
        """
        if budget:
            self.deadline = max(budget[0], self.spent + budget[1])
        for descriptor in (0, 1, 2):
            os.dup2(self.null, descriptor)
        sys.setrecursionlimit(RECURSION_LIMIT)
        self.allow(cpu)
        self.reply(self.caller.load(program, file, imported, steps))
        self.allow(0)

    def call(
        self,
        name: str,
        cases: bytes,
        at_once: bool,
        room: int,
        trace: int | None,
        notes_errors: bool,
        steps: int,
        cpu: float,
    ) -> None:
        """Answer in one line, or in a line for each call. Only the last call is traced."""
        caller, answers, start = self.caller, [], time.thread_time()
        self.allow_in_all(max(self.deadline - self.spent, 1e-6))
        # Calls that keep to the limit together keep to it singly. If a batch's do not, the judge
        # asks for them again one by one.
        together = _CALLS_PER_TIMER if at_once else 1
        caller.notes_errors = notes_errors
        caller.renew = lambda: self.allow(cpu)
        unpacked = marshal.loads(cases)
        for index, case in enumerate(unpacked):
            if index % together == 0:
                self.allow(cpu)
            answers.append(
                caller.observe(name, case, room, trace if case is unpacked[-1] else None, steps)
            )
            if not at_once:
                self.reply(f"[{answers.pop()}]")
            if caller.exhausted:
                break
        self.allow(0)
        self.allow_in_all(0)
        self.spent += time.thread_time() - start
        if at_once:
            self.reply("[" + ",\t".join(answers) + "]")


def main(
    folder: str,
    setup: tuple[str, dict[str, str], dict[str, str]],
    cpu_timer: bool,
    lockdown: tuple[int | None, int | None, bytes],
    rules: int | None,
) -> None:
    os.chdir(folder)
    os.environ.update(dict.fromkeys(HOME_VARIABLES, folder))
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    sys.path.insert(0, folder)
    server = Server(Caller(Loader(folder, *setup)), cpu_timer)
    # This line is written before any of the student's code runs, so the judge may believe it.
    server.reply(f"[{','.join(map(quote, lock_down(folder, *lockdown, rules)))}]")
    gc.freeze()
    gc.set_threshold(20_000)
    server.serve()
    os._exit(0)
