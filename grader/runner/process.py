"""One child process: start it, exchange messages under a wall clock, end it."""

import contextlib
import functools
import json
import marshal
import math
import os
import select
import signal
import subprocess
import sys
import tempfile
import threading
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from grader.errors import GraderFault
from grader.runner import limits
from grader.runner.protections import Protections

# The child imports these packages from the code that is piped to it, and from no file.
_BOOTSTRAP = """
import marshal, sys
modules, arguments = marshal.loads(sys.stdin.buffer.read(int.from_bytes(sys.stdin.buffer.read(4))))
class Piped:
    def find_spec(name, path, target=None):
        if name in modules:
            return type(sys.__spec__)(name, Piped, is_package=True)
    def create_module(spec):
        return None
    def exec_module(module):
        exec(modules[module.__name__], vars(module))
sys.meta_path.insert(0, Piped)
from grader.child.main import main
sys.meta_path.remove(Piped)
main(*arguments)
"""
# What an interpreter may need in order to start at all.
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME")
_PIPE_BYTES = 2**18  # room for the child to work ahead
_TICK_SECONDS = 0.05
_START_SECONDS = 60


class Child:
    def __init__(self, setup: tuple[str, str, str], protections: Protections) -> None:
        self.timed_out = False
        self._ticks = 0
        self._reply_deadline = self._final_deadline = self._idle_limit = math.inf
        self._idle_ticks = 0
        self._ended = threading.Event()
        self._leads_group = protections.cpu_timer
        # Without Landlock the code can write files; they go where they will be removed.
        self._scratch = None
        if protections.ruleset is None:
            self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._process = subprocess.Popen(
            [interpreter(), "-S", "-s", "-P", "-B", "-X", "utf8", "-c", _BOOTSTRAP],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self._scratch.name if self._scratch else os.sep,
            env={name: os.environ[name] for name in _INHERITED if name in os.environ}
            | {"PYTHONHASHSEED": "0", "TZ": "UTC", "MALLOC_ARENA_MAX": "1"},
            pass_fds=() if protections.ruleset is None else (protections.ruleset,),
            pipesize=_PIPE_BYTES,
            start_new_session=self._leads_group,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()

        lockdown = (protections.memory, protections.user, protections.ruleset, protections.bpf)
        self.send([_code(), (setup, protections.cpu_timer, lockdown)], _START_SECONDS)

    @functools.cached_property
    def in_force(self) -> list[str]:
        """Waits until the child has started. Ask before anything else."""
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
        data = marshal.dumps(request)
        self._reply_deadline = self._after(seconds)
        with contextlib.suppress(OSError):  # a dead child shows in `receive`
            self._requests.write(len(data).to_bytes(4) + data)
            self._requests.flush()
        self._reply_deadline = math.inf

    def receive(self, seconds: float, idle: float = math.inf) -> bytes:
        """The next line. It lacks its newline if the child ended or wrote too much."""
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
        if self._scratch:
            self._scratch.cleanup()

    def _after(self, seconds: float) -> float:
        return self._ticks + 1 + seconds / _TICK_SECONDS

    def _watch(self) -> None:
        # Counting ticks, not reading a clock: a suspended or swamped machine stretches the wait.
        while not self._ended.wait(_TICK_SECONDS):
            self._ticks += 1
            if self._reply_deadline == math.inf:
                continue
            self._idle_ticks = self._idle_ticks + 1 if self._asleep() else 0
            late = self._ticks >= min(self._reply_deadline, self._final_deadline)
            if late or self._idle_ticks >= self._idle_limit:
                self.timed_out = True
                self._kill()

    def _asleep(self) -> bool:
        """Whether Linux shows all of the child's threads as waiting, with no answer on its way."""
        try:
            tasks = Path(f"/proc/{self._process.pid}/task").iterdir()
            states = {(it / "stat").read_bytes().rpartition(b") ")[2][:1] for it in tasks}
            return states == {b"S"} and not select.select([self._replies], [], [], 0)[0]
        except (OSError, ValueError):
            return False

    def _kill(self) -> None:
        with contextlib.suppress(OSError):
            if self._leads_group:
                os.killpg(self._process.pid, signal.SIGKILL)
            else:
                self._process.kill()


def interpreter() -> str:
    """Python itself, not a virtual environment's launcher."""
    return getattr(sys, "_base_executable", None) or sys.executable


@functools.cache
def _code() -> dict[str, object]:
    """The modules that the child imports, compiled, by name."""
    root = Path(__file__).parent.parent
    modules: dict[str, object] = {"grader": compile("", "grader", "exec")}
    for path in (*root.glob("child/*.py"), *root.glob("values/**/*.py")):
        name = ".".join(["grader", *path.relative_to(root).with_suffix("").parts])
        name = name.removesuffix(".__init__")
        modules[name] = SourceFileLoader(name, str(path)).get_code(name)
    return modules
