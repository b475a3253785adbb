"""Apply, to this process, the protections that the judge prepared."""

from __future__ import annotations

import os
import sys

from grader.sandbox.child.folder import MAX_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Stands for "this process" in the seccomp program, which is compiled before the process exists.
OWN_PID = 0x7E57C0DE

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER, _SET_FILTER, _NEW_LISTENER = 2, 1, 8
_LANDLOCK_RESTRICT_SELF = 446
_SIGKILL = 9


def lock_down(
    folder: str, memory: int | None, user: int | None, bpf: bytes, ruleset: int | None
) -> list[str]:
    """Apply what was asked for, and name the protections that took effect."""
    in_force = []
    if memory is not None and limit_resources(memory, open_files=64):
        in_force.append("resource_limits")
    in_force += _give_up_rights(user, bool(bpf), ruleset)
    bpf = bpf.replace(OWN_PID.to_bytes(4, sys.byteorder), os.getpid().to_bytes(4, sys.byteorder))
    if bpf and _call_libc("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, bpf) == 0:
        in_force.append("seccomp")
        for name in ("chmod", "utime"):
            setattr(os, name, _idle_within(folder, getattr(os, name)))
    return in_force


def lock_down_tests(
    user: int | None, bpf: bytes, ruleset: int | None, numbers: dict[str, int]
) -> int | None:
    """Apply the protections, or raise. Return the descriptor on which seccomp asks questions."""
    in_force = _give_up_rights(user, bool(bpf), ruleset)
    if ruleset is not None and "landlock" not in in_force:
        raise OSError("Landlock could not be applied")
    if not bpf:
        return None
    if (listener := _call_libc("syscall", numbers["seccomp"], _SET_FILTER, _NEW_LISTENER, bpf)) < 0:
        raise OSError("seccomp could not be applied")
    return listener


def _give_up_rights(user: int | None, has_seccomp: bool, ruleset: int | None) -> list[str]:
    in_force = []
    if user is not None:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
        in_force.append("unprivileged_user")
    if ruleset is not None or has_seccomp:
        _call_libc("prctl", _PR_SET_PDEATHSIG, _SIGKILL)
        _call_libc("prctl", _PR_SET_NO_NEW_PRIVS, 1)
    if ruleset is not None:
        if _call_libc("syscall", _LANDLOCK_RESTRICT_SELF, ruleset) == 0:
            in_force.append("landlock")
        os.close(ruleset)
    return in_force


def _call_libc(function: str, *arguments: int | bytes) -> int:
    """Call a function of the C library. An argument of bytes is a seccomp program."""
    import ctypes

    class Program(ctypes.Structure):
        _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))

    values = [
        ctypes.byref(Program(len(argument) // 8, argument))
        if isinstance(argument, bytes)
        else ctypes.c_ulong(argument)
        for argument in (*arguments, 0, 0, 0, 0)[:5]
    ]
    return int(getattr(ctypes.CDLL(None), function)(*values))


def _idle_within(folder: str, refused: Any) -> Any:
    """Wrap a function that changes a file's mode or times, so that it does nothing in the folder.

    The kernel can forbid that change everywhere or nowhere. In the child's own folder it is passed
    over, so that `shutil.copy` works.
    """

    def change(path: Any, *arguments: Any, **options: Any) -> None:
        is_own = not isinstance(path, int) and os.path.exists(path)
        if not (is_own and os.fsdecode(os.path.realpath(path)).startswith(folder + os.sep)):
            os.stat(path)
            refused(path, *arguments, **options)

    return change


def limit_resources(memory: int, open_files: int) -> bool:
    """Set the limits. `memory` comes on top of what Python and the packages already take."""
    import resource

    try:
        with open("/proc/self/statm", "rb") as sizes:
            memory += int(sizes.read().split()[0]) * resource.getpagesize()
        lower_limit(resource.RLIMIT_CORE, 0)
        lower_limit(resource.RLIMIT_FSIZE, MAX_BYTES)
        lower_limit(resource.RLIMIT_NOFILE, open_files)
        lower_limit(resource.RLIMIT_AS, memory)
    except (OSError, ValueError):
        return False
    return True


def lower_limit(kind: int, most: int) -> None:
    """Lower a resource limit for good. One that the user has set lower stays as it is."""
    import resource

    if (ceiling := resource.getrlimit(kind)[1]) != resource.RLIM_INFINITY:
        most = min(most, ceiling)
    resource.setrlimit(kind, (most, most))
