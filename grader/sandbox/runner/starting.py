"""Start the process that a student's code will run in: a copy of a warm Python, or a new one."""

import functools
import marshal
import os
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import IO, Any

from grader.core.errors import GraderFault
from grader.sandbox.runner import packages
from grader.sandbox.runner.protections import Protections, landlock_rules

# Every Python starts so. `prepare` imports what its copies share, and defines `main`.
_BOOTSTRAP = """
import marshal, sys
def received(stream):
    return marshal.loads(stream.read(int.from_bytes(stream.read(4))))
settings, judge, rules = received(sys.stdin.buffer)
{prepare}
if judge:
    import ctypes, resource
    from grader.sandbox.child.forking import become_a_child
    compile("", "", "exec")  # the first call makes the classes of all syntax nodes
    rules = become_a_child(judge)
main(*received(open(0, "rb", closefd=False) if judge else sys.stdin.buffer), rules)
"""
# The child imports these packages from the code that is piped to it, and from no file.
_PREPARE_FOR_CALLS = """
modules, packages = settings
class Piped:
    def find_spec(name, path, target=None):
        if name in modules:
            return type(sys.__spec__)(name, Piped, is_package=True)
    def create_module(spec):
        return None
    def exec_module(module):
        exec(modules[module.__name__], vars(module))
sys.meta_path.insert(0, Piped)
from grader.sandbox.child.main import main
from grader.sandbox.child.packages import make_available
make_available(*packages)
if judge:
    from grader.sandbox.child import forking
sys.meta_path.remove(Piped)
"""
# What an interpreter may need in order to start at all, and numpy to compute rightly.
_INHERITED = (
    "SYSTEMROOT",
    "COMSPEC",
    "PATHEXT",
    "LD_LIBRARY_PATH",
    "PYTHONHOME",
    "OPENBLAS_CORETYPE",
)
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "TZ": "UTC", "MALLOC_ARENA_MAX": "1"}
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_NO_WINDOWS = {"MPLBACKEND": "agg", "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
_PIPE_BYTES = 2**18  # room for the child to work ahead


@dataclass(frozen=True, eq=False)
class Startup:
    """Holds the code that prepares one kind of Python, its `settings`, and its packages' names."""

    prepare: str
    settings: object
    names: tuple[str, ...]


@functools.cache
def for_calls(names: tuple[str, ...], imports: tuple[str, ...]) -> Startup:
    found = packages.installed(names)
    available = found.folders, found.records, to_import(names, imports)
    return Startup(_PREPARE_FOR_CALLS, (_code(), available), names)


def to_import(names: tuple[str, ...], imports: tuple[str, ...]) -> list[str]:
    return [*(module for name in names for module in packages.modules_of(name)), *imports]


def framed(request: Any) -> bytes:
    data = marshal.dumps(request)
    return len(data).to_bytes(4) + data


def started(
    startup: Startup, protections: Protections, folder: str
) -> "tuple[subprocess.Popen[bytes] | ForkedChild, bytes]":
    """Start a child. Return the process, and what to send it before the arguments of its `main`."""
    rules = landlock_rules(protections, folder)
    try:
        if protections.cpu_timer:
            return ForkedChild(warmed(startup), folder, rules), b""
        return new_python(startup, 0, rules)
    finally:
        if rules is not None:
            os.close(rules)


def new_python(
    startup: Startup, judge: int = 0, rules: int | None = None
) -> "tuple[subprocess.Popen[bytes], bytes]":
    """Return a process and what it reads first. It stays warm if asked on descriptor `judge`."""
    code = _BOOTSTRAP.format(prepare=startup.prepare)
    process = python(code, startup.names, judge or rules, leads_a_group=bool(judge))
    return process, framed((startup.settings, judge, rules))


def environment(names: tuple[str, ...]) -> dict[str, str]:
    """Return a child's whole environment. `names` are the assignment's packages."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    own = {"PYTHONTZPATH": packages.time_zones()}
    if "matplotlib" in packages.installed(names).folders:
        # It keeps its list of fonts there. The user's own folder for that holds their settings too.
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        own["MPLCONFIGDIR"] = os.path.join(cache, "grade", "matplotlib")
    return inherited | _ENVIRONMENT | _ONE_THREAD | _NO_WINDOWS | own


def python(
    code: str, names: tuple[str, ...], passed: int | None, leads_a_group: bool
) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [interpreter(), "-S", "-s", "-P", "-B", "-X", "utf8", "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=os.sep,
        env=environment(names),
        pass_fds=[] if passed is None else [passed],
        pipesize=_PIPE_BYTES,
        start_new_session=leads_a_group,
    )


class Warm:
    """A Python of which each child is a copy. It ends with us.

    Starting Python and importing pandas take longer than grading a file, so they are done once.
    """

    def __init__(self, startup: Startup) -> None:
        import socket

        self._socket, theirs = socket.socketpair()
        self._lock = threading.Lock()
        self.has_failed = False
        with theirs:
            self.process, first = new_python(startup, theirs.fileno())
            assert self.process.stdin
            self.process.stdin.write(first)
            self.process.stdin.flush()

    def ask(self, child: int, folder: str, *descriptors: int) -> int:
        import socket

        from grader.sandbox.child.forking import NUMBER_BYTES

        with self._lock:
            try:
                socket.send_fds(self._socket, [marshal.dumps((child, folder))], descriptors)
                answer = self._socket.recv(NUMBER_BYTES)
            except OSError:
                answer = b""
        if not answer:
            self.has_failed = True
            said = b"" if self.process.returncode is not None else self.process.communicate()[0]
            raise GraderFault(f"Python, or a package of the assignment, failed: {said[-300:]!r}")
        return int.from_bytes(answer, signed=True)


_warmed: dict[Startup, Warm] = {}
if hasattr(os, "register_at_fork"):  # each answers only one process
    os.register_at_fork(after_in_child=_warmed.clear)


def warmed(startup: Startup) -> Warm:
    """Return the warm process of this kind. If none works, start one without waiting for it."""
    if startup not in _warmed or _warmed[startup].has_failed:
        _warmed[startup] = Warm(startup)
    return _warmed[startup]


class ForkedChild:
    """A copy of a warm process, with as much of `Popen`'s interface as the runner uses."""

    def __init__(self, warm: Warm, folder: str, rules: int | None) -> None:
        self._warm = warm
        (reading, requests), (replies, writing) = os.pipe(), os.pipe()
        if sys.platform == "linux":
            import fcntl

            for pipe in (requests, replies):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self.stdin: IO[bytes] = open(requests, "wb")  # noqa: SIM115
        self.stdout: IO[bytes] = open(replies, "rb")  # noqa: SIM115
        self.returncode = 0
        try:
            self.pid = warm.ask(0, folder, reading, writing, *([] if rules is None else [rules]))
        finally:
            os.close(reading)
            os.close(writing)

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> None:
        self.kill()  # it may not yet have had the group that was told to end
        self.returncode = self._warm.ask(self.pid, "")


def interpreter() -> str:
    """Return the path of Python itself, and not of a virtual environment's launcher."""
    return getattr(sys, "_base_executable", None) or sys.executable


@functools.cache
def _code() -> dict[str, object]:
    """Return the modules that the child imports, compiled, by name."""
    root = Path(__file__).parents[2]
    packages = ("grader", "grader.core", "grader.sandbox")
    modules: dict[str, object] = {name: compile("", name, "exec") for name in packages}
    patterns = ("sandbox/child/*.py", "core/arguments.py", "core/values/**/*.py")
    for path in (path for pattern in patterns for path in root.glob(pattern)):
        name = ".".join(["grader", *path.relative_to(root).with_suffix("").parts])
        name = name.removesuffix(".__init__")
        modules[name] = SourceFileLoader(name, str(path)).get_code(name)
    return modules
