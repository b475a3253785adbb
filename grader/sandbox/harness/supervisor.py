"""Start the process of the tests, pass on what it reports, and hold it to its limits.

No student's code runs here. When a limit ends the tests, the last event is
`["died", reason, stack]`, where the reason is the name of a `Reason`.
"""

import contextlib
import errno
import faulthandler
import fcntl
import json
import os
import re
import select
import signal
import socket
import struct
import sys
import time
from collections.abc import Mapping
from typing import NamedTuple, NoReturn

from grader.sandbox.child import descendants, lockdown
from grader.sandbox.harness import pools
from grader.sandbox.harness.clocks import MEMORY_BYTES, TICK_SECONDS, Clocks
from grader.sandbox.harness.request import Request
from grader.sandbox.harness.session import run_session

MAX_PROCESSES = 32
# From <linux/seccomp.h>.
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_QUESTION, _ANSWER, _DESCRIPTOR = map(struct.Struct, ("QIIiIQ6Q", "QqiI", "QIIII"))
_GO_AHEAD = 1
# In what `descendants` tells of a process.
_GROUP_FIELD, _CPU_FIELDS, _RESIDENT_FIELD = 2, slice(11, 15), 21


class Confinement(NamedTuple):
    """Holds the protections and limits of one run.

    `calls` names the system calls that matter here, by their numbers.

    `cpu` and `wall` are the seconds for one step, and `spare_bytes` those of the files laid out.
    """

    limits_memory: bool
    user: int | None
    bpf: bytes
    calls: Mapping[int, str]
    cpu: float
    wall: float
    spare_bytes: int
    memory: int


def supervise(request: Request, confinement: Confinement, rules: int | None) -> None:
    descendants.adopt_orphans()
    (reports, reporting), (stacks, dumping) = os.pipe(), os.pipe()
    ours, theirs = socket.socketpair()
    if not (worker := os.fork()):
        ours.close()
        os.close(reports)
        os.close(stacks)
        _work(request, confinement, rules, theirs, reporting, dumping)
    for descriptor in (reporting, dumping, theirs.detach()):
        os.close(descriptor)
    listeners = socket.recv_fds(ours, 1, 1)[1]
    permits = Permits(listeners[0], confinement.calls) if listeners else None
    clocks = Clocks(
        request.folder,
        confinement.cpu,
        confinement.wall,
        confinement.spare_bytes,
        confinement.memory,
    )
    reason = _watch(worker, reports, permits, clocks)
    stack = b""
    if reason:
        os.kill(worker, signal.SIGPROF)
        if select.select([stacks], [], [], 0.2)[0]:
            time.sleep(0.02)  # it is written in many small pieces
            stack = os.read(stacks, 2**16)
    try:
        os.killpg(worker, signal.SIGKILL)
    except OSError:
        os.kill(worker, signal.SIGKILL)
    os.waitpid(worker, 0)
    descendants.end_descendants()
    if reason:
        _write(f"\n{json.dumps(['died', reason, stack.decode(errors='replace')])}\n".encode())


def _work(
    request: Request,
    confinement: Confinement,
    rules: int | None,
    supervisor: socket.socket,
    reporting: int,
    dumping: int,
) -> NoReturn:
    try:
        os.setsid()
        null = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(null, stream)
        faulthandler.register(signal.SIGPROF, dumping, all_threads=False)
        if confinement.limits_memory:
            lockdown.limit_resources(min(MEMORY_BYTES, confinement.memory * 3 // 4), open_files=256)
            # Should a container run out all the same, the kernel ends the tests and not the judge.
            with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as score:
                score.write(b"1000")
        numbers = {name: number for number, name in confinement.calls.items()}
        listener = lockdown.lock_down_tests(confinement.user, confinement.bpf, rules, numbers)
        socket.send_fds(supervisor, [b"."], [] if listener is None else [listener])
        supervisor.close()
        if listener is not None:
            os.close(listener)
        if rules is not None or confinement.bpf:
            pools.install(os.path.join(request.folder, "tmp"))
        with open(reporting, "w", encoding="ascii", buffering=1) as out:
            out.write('["confined"]\n')
            run_session(request, out.write)
    finally:
        os._exit(0)


class Permits:
    """Answers the system calls that seccomp puts to the supervisor, since no fixed rule fits them.

    A new process is allowed up to a number. A signal may go only to one of the tests' own
    processes. The far end of a terminal is opened here, since /dev/pts holds other people's
    terminals too.
    """

    def __init__(self, listener: int, calls: Mapping[int, str]) -> None:
        """`calls` has the name of each system call, by its number."""
        self.listener, self._calls = listener, calls
        # At least as many as there are.
        self._processes = 1

    def answer(self) -> None:
        question = bytearray(_QUESTION.size)
        try:
            fcntl.ioctl(self.listener, _RECEIVE, question)
            key, asker, _, number, _, _, first, *_ = _QUESTION.unpack(question)
            first = struct.unpack("i", struct.pack("I", first & 0xFFFFFFFF))[0]
            match self._calls[number]:
                case "ioctl":
                    answer = self._terminal(key, asker, first)
                case "kill" | "tgkill" | "tkill":
                    answer = self._signal(first)
                case _:
                    answer = self._process()
            fcntl.ioctl(self.listener, _SEND, _ANSWER.pack(key, *answer))
        except (FileNotFoundError, InterruptedError):  # the asker has been interrupted, or ended
            pass

    def _process(self) -> tuple[int, int, int]:
        if self._processes >= MAX_PROCESSES:
            self._processes = len(descendants.descendants())
        if self._processes >= MAX_PROCESSES:
            return 0, -errno.EAGAIN, 0
        self._processes += 1
        return 0, 0, _GO_AHEAD

    def _signal(self, target: int) -> tuple[int, int, int]:
        """Allow a signal only to the tests' own processes and groups.

        The tests have a session of their own, so no stranger is in one of their groups.
        """
        own = descendants.descendants()
        groups = {-int(fields[_GROUP_FIELD]) for fields in own.values()}
        if target == 0 or target in own or target in groups:
            return 0, 0, _GO_AHEAD
        return 0, -errno.ESRCH, 0

    def _terminal(self, key: int, asker: int, master: int) -> tuple[int, int, int]:
        try:
            with open(f"/proc/{asker}/fdinfo/{master}", encoding="ascii") as about:
                (index,) = re.findall(r"tty-index:\s*(\d+)", about.read())
            far_end = os.open(f"/dev/pts/{index}", os.O_RDWR | os.O_NOCTTY)
        except (OSError, ValueError):
            return 0, -errno.ENOTTY, 0
        try:
            added = bytearray(_DESCRIPTOR.pack(key, 0, far_end, 0, 0))
            return fcntl.ioctl(self.listener, _ADD_DESCRIPTOR, added), 0, 0
        except OSError as error:
            return 0, -(error.errno or errno.EIO), 0
        finally:
            os.close(far_end)


def _watch(worker: int, reports: int, permits: Permits | None, clocks: Clocks) -> str:
    """Pass on the reports until they end. Give the limit that was passed, if one was."""
    watched = [reports, *([permits.listener] if permits else [])]
    next_tick, tail = time.monotonic() + TICK_SECONDS, b""
    while True:
        ready = select.select(watched, [], [], max(0, next_tick - time.monotonic()))[0]
        if reports in ready:
            data = os.read(reports, 2**16)
            _write(data)
            clocks.note(data)
            if not data or (tail := (tail + data)[-8:]) == b'["end"]\n':
                return ""
        elif permits and ready:
            permits.answer()
        if time.monotonic() >= next_tick:
            next_tick = time.monotonic() + TICK_SECONDS
            if reason := _tick(worker, reports, clocks):
                return reason


def _tick(worker: int, reports: int, clocks: Clocks) -> str:
    processes = descendants.descendants()
    has_ended = bool(processes) and processes[worker][0] == b"Z"
    # Others may still hold its pipe. What it wrote just before its end counts.
    if has_ended and not select.select([reports], [], [], 0)[0]:
        return "ENDED"
    ticks = sum(int(field) for fields in processes.values() for field in fields[_CPU_FIELDS])
    pages = sum(int(fields[_RESIDENT_FIELD]) for fields in processes.values())
    return clocks.tick(ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE"))


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
