"""List and end the processes below this one. Only Linux can list them, and keep hold of them."""

from __future__ import annotations

import os
import sys

_PR_SET_CHILD_SUBREAPER = 36
_SIGKILL = 9


def can_be_listed() -> bool:
    return sys.platform == "linux" and os.path.exists("/proc/self/stat")


def adopt_orphans() -> None:
    if can_be_listed():
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def descendants() -> dict[int, list[bytes]]:
    """Return, by each descendant's id, the fields of its /proc/ID/stat from the third on."""
    children: dict[int, dict[int, list[bytes]]] = {}
    for name in os.listdir("/proc") if can_be_listed() else ():
        try:
            with open(f"/proc/{int(name)}/stat", "rb", buffering=0) as file:
                fields = file.read().rpartition(b") ")[2].split()
            children.setdefault(int(fields[1]), {})[int(name)] = fields
        except (IndexError, OSError, ValueError):  # no process, or one that has just ended
            continue
    found: dict[int, list[bytes]] = {}
    pending = [os.getpid()]
    while pending:
        own = children.pop(pending.pop(), {})
        found |= own
        pending += own
    return found


def end_descendants() -> None:
    """Kill the processes below this one, until none is left."""
    while True:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
        for process in descendants():
            try:  # noqa: SIM105 - contextlib is slow to import
                os.kill(process, _SIGKILL)
            except ProcessLookupError:
                pass
        os.wait()
