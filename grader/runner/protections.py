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
from grader.runner import limits, packages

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
    pipe pipe2 eventfd2 epoll_create1 epoll_ctl epoll_wait epoll_pwait getsockname sendto recvfrom
"""
# Landlock keeps these within the child's folder. So it does `truncate`, from its version 3.
_FILE_CALLS = """
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat
    ftruncate fsync fdatasync pwrite64 sendfile copy_file_range flock umask fchdir statfs fstatfs
"""
_FILE_CONTROLS = "F_GETFD F_SETFD F_GETFL F_DUPFD_CLOEXEC F_GETLK F_SETLK F_SETLKW"
_CLONE_THREAD = 0x10000
_ACCESS_MODE = 3
_UNIX = _STREAM = 1


class Protections(NamedTuple):
    cpu_timer: bool
    memory: int | None
    # What a child may read beside its own folder, as folders and files. None without Landlock.
    readable: tuple[list[str], list[str]] | None
    bpf: bytes
    user: int | None = None


@functools.cache
def available(names: tuple[str, ...] = ()) -> Protections:
    """What this machine offers, with these packages. Only the child can tell what takes effect."""
    without = os.environ.get(WITHOUT, "").split(",")
    linux = sys.platform == "linux"
    return Protections(
        cpu_timer=hasattr(signal, "setitimer") and "cpu_timer" not in without,
        memory=limits.MEMORY_BYTES if linux and "resource_limits" not in without else None,
        readable=_readable(names) if linux and "landlock" not in without else None,
        bpf=_seccomp_program() if linux and "seccomp" not in without else b"",
    )


def landlock_rules(protections: Protections, folder: str) -> int | None:
    """The descriptor of the rules for one child, which may do as it likes in this folder."""
    if not protections.readable:
        return None
    import ctypes

    import landlock

    access, (folders, files) = landlock.FSAccess, protections.readable
    ctypes.set_errno(0)  # the bindings read errno even after a call that worked
    rules = landlock.Ruleset()
    rules.allow(*folders, rules=access.READ_FILE | access.READ_DIR)
    rules.allow(*map(str, _standard_library()), rules=access.READ_DIR)
    rules.allow(*files, rules=access.READ_FILE)
    rules.allow(os.devnull, rules=access.READ_FILE | access.WRITE_FILE)
    rules.allow(folder)
    return int(rules._fd)


def _landlock_version() -> int:
    """0 where there is none."""
    import ctypes

    import landlock

    ctypes.set_errno(0)
    try:
        return int(landlock.landlock_abi_version())
    except (OSError, landlock.LandlockError):
        return 0


def _readable(names: tuple[str, ...]) -> tuple[list[str], list[str]] | None:
    if not _landlock_version():
        return None
    paths = [*map(str, _pythons_own()), packages.time_zones(), *packages.installed(names).paths]
    paths = list(dict.fromkeys(paths))
    return list(filter(os.path.isdir, paths)), list(filter(os.path.isfile, paths))


@functools.cache
def _standard_library() -> list[Path]:
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    folders = {Path(os.__file__).parent, Path(sys.base_exec_prefix, sys.platlibdir, version)}
    return sorted(filter(Path.is_dir, folders))


def _pythons_own() -> Iterator[str | Path]:
    """The standard library without the packages inside it, and the system's shared libraries."""
    for stdlib in _standard_library():
        for name in os.listdir(stdlib):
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


@functools.cache
def _seccomp_program() -> bytes:
    """A filter that refuses every system call but those that computing and files need."""
    import fcntl
    import termios

    try:
        import pyseccomp as seccomp
    except (ImportError, OSError, RuntimeError):
        return b""

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: object) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(seccomp.ALLOW, name, *conditions)

    for name in (_HARMLESS_CALLS + _FILE_CALLS).split():
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, _ACCESS_MODE, mode))
    if _landlock_version() >= 3:
        allow("truncate")
    for command in _FILE_CONTROLS.split():
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, getattr(fcntl, command)))
    for request in (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        allow("ioctl", seccomp.Arg(1, seccomp.EQ, request))
    # asyncio wakes itself through such a pair, which can reach nothing but its other end.
    allow(
        "socketpair",
        seccomp.Arg(0, seccomp.EQ, _UNIX),
        seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, _STREAM),
    )
    for name in ("kill", "tgkill"):
        allow(name, seccomp.Arg(0, seccomp.EQ, OWN_PID))
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    for name in ("listxattr", "llistxattr", "flistxattr"):  # `shutil.copy2` does without them
        rules.add_rule(seccomp.ERRNO(errno.ENOTSUP), name)
    if seccomp.resolve_syscall(seccomp.Arch.NATIVE, "clone3") >= 0:
        # A filter cannot see clone3's flags; ENOSYS makes the C library use clone instead.
        rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    reading, writing = os.pipe()
    with open(reading, "rb") as source:
        with open(writing, "wb") as target:
            rules.export_bpf(target)
        return source.read()
