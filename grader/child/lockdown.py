"""Apply, to this process, the protections that the judge prepared."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Stands for "this process" in the seccomp program, which is compiled before the process exists.
OWN_PID = 0x7E57C0DE

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER = 2
_LANDLOCK_RESTRICT_SELF = 446
_SIGKILL = 9


def lock_down(memory: int | None, user: int | None, ruleset: int | None, bpf: bytes) -> list[str]:
    """Apply what was asked for, and name the protections that took effect."""
    in_force = []
    if memory is not None and _limit_resources(memory):
        in_force.append("resource_limits")
    if user is not None:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
        in_force.append("unprivileged_user")
    if ruleset is None and not bpf:
        return in_force

    import ctypes

    libc = ctypes.CDLL(None)

    def succeeds(function: Any, *numbers: int) -> bool:
        padded = (*numbers, 0, 0, 0, 0)[:5]
        return bool(function(*map(ctypes.c_ulong, padded)) == 0)

    succeeds(libc.prctl, _PR_SET_PDEATHSIG, _SIGKILL)
    succeeds(libc.prctl, _PR_SET_NO_NEW_PRIVS, 1)
    if ruleset is not None:
        if succeeds(libc.syscall, _LANDLOCK_RESTRICT_SELF, ruleset):
            in_force.append("landlock")
        # Every child shares this ruleset: whoever holds it can add rules for the later ones.
        os.close(ruleset)
    if bpf:
        bpf = bpf.replace(
            OWN_PID.to_bytes(4, sys.byteorder), os.getpid().to_bytes(4, sys.byteorder)
        )

        class Program(ctypes.Structure):
            _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))

        program = Program(len(bpf) // 8, bpf)
        if succeeds(libc.prctl, _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program)):
            in_force.append("seccomp")
    return in_force


def _limit_resources(memory: int) -> bool:
    import resource

    try:
        if "numpy" in sys.modules:  # what the assignment's packages take does not count
            with open("/proc/self/statm", "rb") as sizes:
                memory += int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    except (OSError, ValueError):
        return False
    return True
