"""Start the process that a student's code will run in: a new Python, or a copy of a warm one."""

import functools
import marshal
import os
import signal
import subprocess
import sys
import threading
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import IO, Any

from grader.errors import GraderFault
from grader.runner import packages
from grader.runner.protections import Protections

# The child imports these packages from the code that is piped to it, and from no file.
_BOOTSTRAP = """
import marshal, sys
def received(stream):
    return marshal.loads(stream.read(int.from_bytes(stream.read(4))))
modules, folders, judge, arguments = received(sys.stdin.buffer)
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
from grader.child.packages import make_available
make_available(folders)
if judge:
    from grader.child.forking import become_a_child
    become_a_child(judge)
    arguments = received(open(0, "rb", closefd=False))
sys.meta_path.remove(Piped)
main(*arguments)
"""
# What an interpreter may need in order to start at all, and numpy to compute rightly.
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME", "OPENBLAS_CORETYPE")
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "TZ": "UTC", "MALLOC_ARENA_MAX": "1"}
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_PIPE_BYTES = 2**18  # room for the child to work ahead


def framed(request: Any) -> bytes:
    data = marshal.dumps(request)
    return len(data).to_bytes(4) + data


def started(
    names: tuple[str, ...], protections: Protections, cwd: str, arguments: object
) -> "tuple[subprocess.Popen[bytes] | Copy, bytes]":
    """The process, and what to send it first. `names` are the assignment's packages."""
    if names and protections.ruleset is not None and protections.cpu_timer:
        return Copy(_warm(names, protections)), framed(arguments)
    first = [_code(), packages.folders(names), 0, arguments]
    return _python(protections, cwd), framed(first)


def _python(protections: Protections, cwd: str, *passed: int) -> "subprocess.Popen[bytes]":
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return subprocess.Popen(
        [interpreter(), "-S", "-s", "-P", "-B", "-X", "utf8", "-c", _BOOTSTRAP],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=cwd,
        env=inherited | _ENVIRONMENT | _ONE_THREAD,
        pass_fds=[it for it in (protections.ruleset, *passed) if it is not None],
        pipesize=_PIPE_BYTES,
        start_new_session=protections.cpu_timer,
    )


class _Warm:
    """Importing pandas takes longer than grading a file, so it is done once. It ends with us."""

    def __init__(self, names: tuple[str, ...], protections: Protections) -> None:
        import socket

        self._socket, theirs = socket.socketpair()
        self._lock = threading.Lock()
        with theirs:
            self.process = _python(protections, os.sep, theirs.fileno())
            assert self.process.stdin
            self.process.stdin.write(framed([_code(), packages.folders(names), theirs.fileno(), 0]))
            self.process.stdin.flush()

    def ask(self, number: int, *pipes: int) -> int:
        import socket

        from grader.child.forking import NUMBER_BYTES

        with self._lock:
            try:
                socket.send_fds(self._socket, [number.to_bytes(NUMBER_BYTES)], pipes)
                answer = self._socket.recv(NUMBER_BYTES)
            except OSError:
                answer = b""
        if not answer:
            _warm.cache_clear()
            said, _ = self.process.communicate()
            raise GraderFault(f"the assignment's packages did not load: {said[-300:]!r}")
        return int.from_bytes(answer, signed=True)


_warm = functools.cache(_Warm)


class Copy:
    """As much of a `Popen` as the runner uses."""

    def __init__(self, warm: _Warm) -> None:
        self._warm = warm
        (reading, requests), (replies, writing) = os.pipe(), os.pipe()
        self.stdin: IO[bytes] = open(requests, "wb")  # noqa: SIM115
        self.stdout: IO[bytes] = open(replies, "rb")  # noqa: SIM115
        self.returncode = 0
        try:
            self.pid = warm.ask(0, reading, writing)
        finally:
            os.close(reading)
            os.close(writing)

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> None:
        self.kill()  # it may not yet have had the group that was told to end
        self.returncode = self._warm.ask(self.pid)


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
