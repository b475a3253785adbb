"""Prepare, once per process, the confinement that each child applies to itself."""

import errno
import functools
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from grader.child.lockdown import OWN_PID
from grader.runner import limits
from grader.runner.packages import paths as package_paths

# Names protections to do without, to try here what another machine would do.
WITHOUT = "GRADE_WITHOUT"
NOBODY = 65534

_HARMLESS_CALLS = """
    read readv pread64 write writev lseek close dup dup2 dup3 poll ppoll select pselect6
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir brk mmap munmap mremap mprotect madvise futex set_robust_list rseq
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall setitimer getitimer
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    getpid getppid gettid getuid geteuid getgid getegid getrandom uname sysinfo
    sched_yield sched_getaffinity exit exit_group
"""
_CLONE_THREAD = 0x10000


class Protections(NamedTuple):
    cpu_timer: bool
    memory: int | None
    ruleset: int | None
    bpf: bytes
    user: int | None = None


@functools.cache
def available(packages: tuple[str, ...] = ()) -> Protections:
    """What this machine offers. Only the child can tell what takes effect."""
    without = os.environ.get(WITHOUT, "").split(",")
    linux = sys.platform == "linux"
    return Protections(
        cpu_timer=hasattr(signal, "setitimer") and "cpu_timer" not in without,
        memory=limits.MEMORY_BYTES if linux and "resource_limits" not in without else None,
        ruleset=_landlock_ruleset(packages) if linux and "landlock" not in without else None,
        bpf=_seccomp_program() if linux and "seccomp" not in without else b"",
    )


def _landlock_ruleset(packages: tuple[str, ...]) -> int | None:
    import ctypes

    import landlock

    access = landlock.FSAccess
    ctypes.set_errno(0)  # the bindings read errno even after a call that worked
    try:
        ruleset = landlock.Ruleset()
        paths = [*_readable(), *package_paths(packages)]
        ruleset.allow(*filter(os.path.isdir, paths), rules=access.READ_FILE | access.READ_DIR)
        ruleset.allow(*filter(os.path.isfile, paths), rules=access.READ_FILE)
        ruleset.allow(os.devnull, rules=access.READ_FILE | access.WRITE_FILE)
    except (OSError, ValueError):
        return None
    return int(ruleset._fd)


def _readable() -> Iterator[str | Path]:
    """The standard library without the packages inside it, and the system's shared libraries."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    for stdlib in {Path(os.__file__).parent, Path(sys.base_exec_prefix, sys.platlibdir, version)}:
        # The folder itself stays closed. The child lists it, for good, before it locks down.
        for name in os.listdir(stdlib) if stdlib.is_dir() else ():
            known = name.removesuffix(".py") in sys.stdlib_module_names
            if known or name.startswith(("lib-dynload", "__pycache__", "_sysconfigdata")):
                yield f"{stdlib}/{name}"
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        mapped = [line.rstrip("\n").split(maxsplit=5)[-1] for line in maps]
    folders = {Path(name).parent for name in mapped if "/libc." in name or "/libc-" in name}
    if Path(sys.base_prefix) != Path("/usr"):
        folders.add(Path(sys.base_prefix, "lib"))
    for folder in folders:
        if "-linux-" in folder.name:  # Debian's folder of nothing but libraries
            yield folder
        else:
            yield from folder.glob("lib*.so*")
    yield "/etc/ld.so.cache"


def _seccomp_program() -> bytes:
    """A filter that refuses every system call but those that computing and importing need."""
    import fcntl

    try:
        import pyseccomp as seccomp
    except (ImportError, OSError, RuntimeError):
        return b""

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: object) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(seccomp.ALLOW, name, *conditions)

    for name in _HARMLESS_CALLS.split():
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, os.O_WRONLY))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    for name in ("kill", "tgkill"):
        allow(name, seccomp.Arg(0, seccomp.EQ, OWN_PID))
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    if seccomp.resolve_syscall(seccomp.Arch.NATIVE, "clone3") >= 0:
        # A filter cannot see clone3's flags; ENOSYS makes the C library use clone instead.
        rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    reading, writing = os.pipe()
    with open(reading, "rb") as source:
        with open(writing, "wb") as target:
            rules.export_bpf(target)
        return source.read()
