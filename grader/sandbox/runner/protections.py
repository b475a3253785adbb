"""Prepare, once per process, the confinement that each child applies to itself."""

import errno
import functools
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from grader.sandbox.child import descendants
from grader.sandbox.child.lockdown import OWN_PID
from grader.sandbox.runner import limits, packages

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
# What starting a program, and being one, takes beyond those.
_PROGRAM_CALLS = """
    execve wait4 waitid setsid setpgid getpgrp getpgid getsid alarm pause rt_sigsuspend
    rt_sigtimedwait arch_prctl set_tid_address close_range getgroups getresuid getresgid getrlimit
    fadvise64 sendmsg recvmsg shutdown
"""
# The kernel cannot confine these to one folder. For a course's tests they do nothing, and succeed.
_IDLE_CALLS = "chmod fchmod fchmodat utime utimes utimensat"
# The supervisor decides on these.
_ASKED_CALLS = "fork vfork clone kill tgkill tkill"
_TERMINAL_CONTROLS = """
    TCGETS TCSETS TCSETSW TCSETSF TCFLSH TIOCGWINSZ TIOCSWINSZ TIOCSCTTY TIOCGPGRP TIOCSPGRP
    FIONREAD
"""
_TERMINAL_NUMBER, _UNLOCK_TERMINAL, _OPEN_FAR_END = 0x80045430, 0x40045431, 0x5441
_LATER_TERMINAL_CONTROLS = (0x802C542A, 0x402C542B, 0x402C542C, 0x402C542D)
_NEW_NAMESPACES = 0x7E020080
_PROGRAM_FOLDERS = ("/bin", "/usr/bin", "/lib64", "/usr/lib/locale")
_CLONE_THREAD, _CLONE_PARENT = 0x10000, 0x8000
_ACCESS_MODE = 3
_UNIX = _STREAM = 1


class Protections(NamedTuple):
    cpu_timer: bool
    memory: int | None
    # What a child may read beside its own folder, as folders and files. None without Landlock.
    readable: tuple[list[str], list[str]] | None
    bpf: bytes
    user: int | None = None
    runs_programs: bool = False


@functools.cache
def available(names: tuple[str, ...] = ()) -> Protections:
    """Return what this machine offers with these packages. Only a child knows what takes effect."""
    without = os.environ.get(WITHOUT, "").split(",")
    linux = descendants.can_be_listed()  # all three rely on /proc
    return Protections(
        cpu_timer=hasattr(signal, "setitimer") and "cpu_timer" not in without,
        memory=limits.MEMORY_BYTES if linux and "resource_limits" not in without else None,
        readable=_readable(names) if linux and "landlock" not in without else None,
        bpf=_seccomp_program() if linux and "seccomp" not in without else b"",
    )


@functools.cache
def available_for_tests(paths: tuple[str, ...]) -> Protections:
    """Return the protections for tests, which may also start programs and read these paths."""
    offered = available()
    if offered.readable:
        more = [*paths, *_PROGRAM_FOLDERS, os.devnull, "/dev/urandom"]
        folders, files = offered.readable
        files = [
            *files,
            *(path for path in more if os.path.exists(path) and not os.path.isdir(path)),
        ]
        offered = offered._replace(readable=([*folders, *filter(os.path.isdir, more)], files))
    return offered._replace(
        bpf=offered.bpf and _seccomp_program(for_tests=True), runs_programs=True
    )


@functools.cache
def call_numbers() -> dict[int, str]:
    """Return the name of each system call that the supervisor deals with, by its number."""
    import pyseccomp as seccomp

    names = [*_ASKED_CALLS.split(), "ioctl", "seccomp"]
    return {seccomp.resolve_syscall(seccomp.Arch.NATIVE, name): name for name in names}


def landlock_rules(protections: Protections, folder: str) -> int | None:
    """Return the descriptor of the rules for one child, which may do as it likes in this folder."""
    if not protections.readable:
        return None
    import ctypes

    import landlock

    access, (folders, files) = landlock.FSAccess, protections.readable
    ctypes.set_errno(0)  # the bindings read errno even after a call that worked
    rules = landlock.Ruleset()
    reading = access.READ_FILE
    if protections.runs_programs:
        reading |= access.EXECUTE
        controlling = access.IOCTL_DEV if _landlock_version() >= 5 else access(0)
        rules.allow(
            "/dev/ptmx", "/dev/tty", rules=access.READ_FILE | access.WRITE_FILE | controlling
        )
    rules.allow(*folders, rules=reading | access.READ_DIR)
    rules.allow(*map(str, _standard_library()), rules=access.READ_DIR)
    rules.allow(*files, rules=reading)
    rules.allow(os.devnull, rules=access.READ_FILE | access.WRITE_FILE)
    rules.allow(folder)
    return int(rules._fd)


def _landlock_version() -> int:
    """Return Landlock's version, or 0 where there is none."""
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
    """Yield the standard library less the packages inside it, and the system's shared libraries."""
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
def _seccomp_program(for_tests: bool = False) -> bytes:
    """Return a filter that refuses every system call but those that computing and files need."""
    import fcntl
    import termios

    try:
        import pyseccomp as seccomp
    except (ImportError, OSError, RuntimeError):
        return b""

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: object, action: int = seccomp.ALLOW) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(action, name, *conditions)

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
    if for_tests:
        _allow_programs(allow)
    else:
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


def _allow_programs(allow: Callable[..., None]) -> None:
    import fcntl
    import termios

    import pyseccomp as seccomp

    for name in _PROGRAM_CALLS.split():
        allow(name)
    for name in _IDLE_CALLS.split():
        allow(name, action=seccomp.ERRNO(0))
    for command in (fcntl.F_DUPFD, fcntl.F_SETFL):
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    controls = [getattr(termios, name) for name in _TERMINAL_CONTROLS.split()]
    for request in (*controls, *_LATER_TERMINAL_CONTROLS, _TERMINAL_NUMBER, _UNLOCK_TERMINAL):
        allow("ioctl", seccomp.Arg(1, seccomp.MASKED_EQ, 0xFFFFFFFF, request))
    allow("ioctl", seccomp.Arg(1, seccomp.EQ, _OPEN_FAR_END), action=seccomp.NOTIFY)
    is_a_process = seccomp.Arg(
        0, seccomp.MASKED_EQ, _CLONE_THREAD | _CLONE_PARENT | _NEW_NAMESPACES, 0
    )
    for name in _ASKED_CALLS.split():
        allow(name, *([is_a_process] if name == "clone" else []), action=seccomp.NOTIFY)
