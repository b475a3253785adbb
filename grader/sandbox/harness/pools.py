"""Let `multiprocessing` work under confinement, which closes /dev/shm and allows no server.

That folder holds other people's memory too. So locks and shared values lie in the tests' own.
Each Python that the tests start gets a copy of this module, so it imports nothing of ours.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A pool has a process for each core, and the tests may have only so many.
MOST_CORES = 8
_SEMAPHORE_BYTES = 64


def install(scratch: str) -> None:
    """Adapt `multiprocessing` once it is imported, which few tests do."""

    class Finder:
        def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
            if name != "multiprocessing":
                return None
            from importlib.machinery import PathFinder

            spec: Any = PathFinder.find_spec(name)
            execute = spec.loader.exec_module

            def exec_module(module: Any) -> None:
                execute(module)
                if hasattr(module, "context"):  # it may be a student's file of that name
                    _adapt(scratch)

            spec.loader.exec_module = exec_module
            return spec

    if "multiprocessing" in sys.modules:
        _adapt(scratch)
    else:
        sys.meta_path.insert(0, Finder())


def _adapt(scratch: str) -> None:
    from importlib import import_module

    native: Any = import_module("_multiprocessing")
    native.SemLock = _locks_in(scratch, native.SemLock)
    native.sem_unlink = lambda name: None  # its file goes with the folder
    for name in ("synchronize", "resource_tracker"):
        if earlier := sys.modules.get(f"multiprocessing.{name}"):
            vars(earlier)["sem_unlink"] = native.sem_unlink
    import_module("multiprocessing.heap").Arena._dir_candidates = [scratch]
    # Without -S, a Python that it starts gets this module too.
    util = import_module("multiprocessing.util")
    flags = [flag for flag in util._args_from_interpreter_flags() if flag != "-S"]
    vars(util)["_args_from_interpreter_flags"] = flags.copy
    # From Python 3.14 on, the default would be a server on a socket.
    contexts = import_module("multiprocessing.context")
    contexts._default_context._default_context = contexts._concrete_contexts["fork"]
    cores = min(os.cpu_count() or 1, MOST_CORES)
    for name in vars(os).keys() & {"cpu_count", "process_cpu_count"}:
        vars(os)[name] = lambda: cores


def _locks_in(scratch: str, real: Any) -> Any:
    """Return Python's class of locks, with each one's semaphore in a file of this folder."""
    import ctypes
    import mmap

    libc = ctypes.CDLL(None, use_errno=True)
    libc.mmap.restype = ctypes.c_ssize_t
    libc.mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long)

    def mapped(name: str, flags: int) -> int:
        """Map a semaphore's file. Python's own `mmap` would hold a file open for each lock."""
        file = os.open(scratch + name, os.O_RDWR | flags, 0o600)
        try:
            os.ftruncate(file, _SEMAPHORE_BYTES)
            access = mmap.PROT_READ | mmap.PROT_WRITE
            address: int = libc.mmap(None, _SEMAPHORE_BYTES, access, mmap.MAP_SHARED, file, 0)
        finally:
            os.close(file)
        if address == -1:
            raise OSError(ctypes.get_errno(), "no memory for another lock")
        return address

    class SemLock(real):  # type: ignore[misc]
        name: str | None = None

        def __new__(cls, kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
            address = mapped(name, os.O_CREAT | os.O_EXCL)
            libc.sem_init(ctypes.c_void_p(address), 1, value)
            lock = super()._rebuild(address, kind, most, None)
            if unlink:
                os.unlink(scratch + name)
            else:
                lock.name = name
            return lock

        @classmethod
        def _rebuild(cls, address: int, kind: int, most: int, name: str | None) -> Any:
            return super()._rebuild(mapped(name, 0) if name else address, kind, most, None)

    return SemLock
