"""Apply, to this process, the protections that the judge prepared."""

from __future__ import annotations

import os
import sys

from grader.child.folder import MAX_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Stands for "this process" in the seccomp program, which is compiled before the process exists.
OWN_PID = 0x7E57C0DE

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER = 2
_LANDLOCK_RESTRICT_SELF = 446
_SIGKILL = 9


def lock_down(
    folder: str, memory: int | None, user: int | None, bpf: bytes, ruleset: int | None
) -> list[str]:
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
            for name in ("chmod", "utime"):
                setattr(os, name, _idle_within(folder, getattr(os, name)))
    return in_force


def _idle_within(folder: str, refused: Any) -> Any:
    """The kernel can forbid changing a file's mode and times everywhere or nowhere.

    In the child's own folder the change is passed over, so that `shutil.copy` works.
    """

    def change(path: Any, *arguments: Any, **options: Any) -> None:
        is_own = not isinstance(path, int) and os.path.exists(path)
        if not (is_own and os.fsdecode(os.path.realpath(path)).startswith(folder + os.sep)):
            os.stat(path)
            refused(path, *arguments, **options)

    return change


def _limit_resources(memory: int) -> bool:
    """The memory comes on top of what Python and the assignment's packages already take."""
    import resource

    try:
        with open("/proc/self/statm", "rb") as sizes:
            memory += int(sizes.read().split()[0]) * resource.getpagesize()
        lower_limit(resource.RLIMIT_CORE, 0)
        lower_limit(resource.RLIMIT_FSIZE, MAX_BYTES)
        lower_limit(resource.RLIMIT_NOFILE, 64)
        lower_limit(resource.RLIMIT_AS, memory)
    except (OSError, ValueError):
        return False
    return True


def lower_limit(kind: int, most: int) -> None:
    """For good. One that the user has set lower stays as it is."""
    import resource

    if (ceiling := resource.getrlimit(kind)[1]) != resource.RLIM_INFINITY:
        most = min(most, ceiling)
    resource.setrlimit(kind, (most, most))
