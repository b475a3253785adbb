"""One child process: start it, exchange messages under a wall clock, end it."""

import contextlib
import functools
import json
import math
import os
import select
import signal
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from grader.core.errors import GraderFault
from grader.sandbox.child import folder
from grader.sandbox.runner import limits
from grader.sandbox.runner.interface import Setup
from grader.sandbox.runner.protections import Protections
from grader.sandbox.runner.starting import for_calls, framed, started

_TICK_SECONDS = 0.05
_START_SECONDS = 60
_IN_MEMORY, _AMPLE_BYTES = "/dev/shm", 2 * 2**30
# What a folder may hold for a moment, beyond its limits.
_SPARE_BYTES, _SPARE_ENTRIES = 3 * folder.MAX_BYTES, 3 * folder.MAX_ENTRIES


def unused_path() -> str:
    """Return a new path with no digit in its name: a test may seek a number in a traceback."""
    letters = os.urandom(10).hex().translate(str.maketrans("0123456789", "ghijklmnop"))
    return os.path.join(_place_for_folders() or tempfile.gettempdir(), f"grade-{letters}")


def new_folder(path: str = "") -> str:
    os.mkdir(path := path or unused_path(), 0o700)
    return os.path.realpath(path)


@functools.cache
def _place_for_folders() -> str | None:
    """Return the disk in memory, which is much quicker, if it has room and TMPDIR is unset."""
    if sys.platform != "linux" or "TMPDIR" in os.environ or not os.access(_IN_MEMORY, os.W_OK):
        return None
    disk = os.statvfs(_IN_MEMORY)
    return _IN_MEMORY if disk.f_bavail * disk.f_frsize >= _AMPLE_BYTES else None


class Child:
    def __init__(self, setup: Setup, protections: Protections) -> None:
        self.timed_out = self.overfilled = False
        self._ticks = 0
        self._reply_deadline = self._final_deadline = self._idle_limit = math.inf
        self._idle_ticks = 0
        self._ended = threading.Event()
        self._leads_group = protections.cpu_timer
        self._folder = new_folder()
        if protections.user is not None:
            os.chown(self._folder, protections.user, protections.user)
        lockdown = (protections.memory, protections.user, protections.bpf)
        arguments = (self._folder, setup.texts, protections.cpu_timer, lockdown)
        try:
            startup = for_calls(setup.packages, setup.imports)
            self._process, first = started(startup, protections, self._folder)
        except BaseException:
            os.rmdir(self._folder)
            raise
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()
        self._write(first + framed(arguments), _START_SECONDS)

    @functools.cached_property
    def in_force(self) -> list[str]:
        """Wait for the child to start, and name its protections. Ask this before anything else."""
        greeting = self.receive(_START_SECONDS)
        try:
            applied = json.loads(greeting)
        except ValueError:
            _, rest = self.last_words()
            raise GraderFault(f"Python did not start: {(greeting + rest)[-300:]!r}") from None
        timer = ["cpu_timer"] if self._leads_group else []
        return ["process", "wall_clock", *timer, *applied]

    def allow_in_all(self, seconds: float) -> None:
        self._final_deadline = self._after(seconds)

    def send(self, request: list[Any], seconds: float) -> None:
        self._write(framed(request), seconds)

    def _write(self, data: bytes, seconds: float) -> None:
        self._reply_deadline = self._after(seconds)
        with contextlib.suppress(OSError):  # a dead child shows in `receive`
            self._requests.write(data)
            self._requests.flush()
        self._reply_deadline = math.inf

    def receive(self, seconds: float, idle: float = math.inf) -> bytes:
        """Return the next line. It lacks its newline if the child ended or wrote too much."""
        self._idle_ticks, self._idle_limit = 0, 1 + idle / _TICK_SECONDS
        self._reply_deadline = self._after(seconds)
        line = self._replies.readline(limits.REPLY_BYTES)
        self._reply_deadline = self._idle_limit = math.inf
        return line

    def last_words(self) -> tuple[int, bytes]:
        """Wait for a child that is on its way out. Returns its exit status and its output."""
        self._reply_deadline = self._after(limits.CALL_WALL * limits.CALL_SECONDS)
        with contextlib.suppress(OSError):
            self._requests.close()
        rest = self._replies.read(2**16)
        self.close()
        return self._process.returncode, rest

    def close(self) -> None:
        if self._ended.is_set():
            return
        self._ended.set()
        self._watchdog.join()
        self._kill()
        self._process.wait()
        for pipe in (self._requests, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()
        with contextlib.suppress(FileNotFoundError):  # without Landlock, the child can remove it
            folder.remove(self._folder)

    def _after(self, seconds: float) -> float:
        return self._ticks + 1 + seconds / _TICK_SECONDS

    def _watch(self) -> None:
        # Counting ticks, not reading a clock: a suspended or swamped machine stretches the wait.
        while not self._ended.wait(_TICK_SECONDS):
            self._ticks += 1
            # The child holds itself to the limit after each case. This ends one that will not.
            if folder.is_overfull(self._folder, _SPARE_BYTES, _SPARE_ENTRIES):
                self.overfilled = True
                self._kill()
            if self._reply_deadline == math.inf:
                continue
            self._idle_ticks = self._idle_ticks + 1 if self._asleep() else 0
            late = self._ticks >= min(self._reply_deadline, self._final_deadline)
            if late or self._idle_ticks >= self._idle_limit:
                self.timed_out = True
                self._kill()

    def _asleep(self) -> bool:
        """Say whether Linux shows all the child's threads as waiting, with no answer on its way."""
        try:
            tasks = Path(f"/proc/{self._process.pid}/task").iterdir()
            states = {(task / "stat").read_bytes().rpartition(b") ")[2][:1] for task in tasks}
            return states == {b"S"} and not select.select([self._replies], [], [], 0)[0]
        except (OSError, ValueError):
            return False

    def _kill(self) -> None:
        with contextlib.suppress(OSError):
            if self._leads_group:
                os.killpg(self._process.pid, signal.SIGKILL)
            else:
                self._process.kill()
