"""Supervise a course's tests from the judge's own process, where there is no Linux to do it.

They get a new Python, and the same limits for each test. Nothing confines them.
"""

import contextlib
import json
import subprocess
import threading

import psutil

from grader.sandbox.harness.clocks import TICK_SECONDS, Clocks

_SECONDS_FOR_THE_STACK = 0.5


def supervised(process: "subprocess.Popen[bytes]", message: bytes, clocks: Clocks) -> bytes:
    """Send the message, and give all that the process reports until its end or a limit."""
    assert process.stdin and process.stdout
    requests, reports = process.stdin, process.stdout
    lines: list[bytes] = []
    has_started = threading.Event()

    def read() -> None:
        with reports:
            while (line := reports.readline(2**20)) and line != b'["end"]\n':
                has_started.set()
                lines.append(line)
                clocks.note(line)
            lines.append(line)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    family, reason = _Family(process.pid), ""
    try:
        with contextlib.suppress(OSError):  # a process that has died shows in what it reported
            requests.write(message)
            requests.flush()
        while reader.is_alive() and not reason:
            reader.join(TICK_SECONDS)
            cpu, resident_bytes = family.usage()
            # Starting Python and importing the tool is not the first test's work.
            reason = clocks.tick(cpu, resident_bytes) if has_started.is_set() else ""
        before_the_stack = len(lines)
        family.usage()
        with contextlib.suppress(OSError):
            requests.close()  # it answers with its stack
        reader.join(_SECONDS_FOR_THE_STACK)
    finally:
        family.kill()
        process.kill()
        process.wait()
    reported = b"".join(lines[:before_the_stack])
    if not reason:
        return reported
    stack = b"".join(lines[before_the_stack:]).decode(errors="replace")
    return reported + f"\n{json.dumps(['died', reason, stack])}\n".encode()


class _Family:
    """A process, and those that it has been seen to start."""

    def __init__(self, process_id: int) -> None:
        # The CPU seconds of each, which still count once it has ended.
        self._seconds: dict[psutil.Process, float] = {}
        with contextlib.suppress(psutil.Error):
            self._seconds[psutil.Process(process_id)] = 0

    def usage(self) -> tuple[float, int]:
        """Give the CPU seconds that all have used so far, and the bytes that they hold."""
        resident_bytes = 0
        for first in list(self._seconds)[:1]:
            with contextlib.suppress(psutil.Error, OSError):
                for descendant in first.children(recursive=True):
                    self._seconds.setdefault(descendant, 0)
        for member in self._seconds:
            with contextlib.suppress(psutil.Error, OSError):
                times = member.cpu_times()
                self._seconds[member] = max(self._seconds[member], times.user + times.system)
                resident_bytes += member.memory_info().rss
        return sum(self._seconds.values()), resident_bytes

    def kill(self) -> None:
        """End the descendants. Until they have gone, Windows cannot remove their folder."""
        descendants = list(self._seconds)[1:]
        for member in descendants:
            with contextlib.suppress(psutil.Error, OSError):
                member.kill()
        with contextlib.suppress(psutil.Error, OSError):
            psutil.wait_procs(descendants, TICK_SECONDS)
