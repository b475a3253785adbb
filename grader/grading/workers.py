"""Grade many files at once, in worker processes that each hold the suite."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import zlib
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Self, TypeVar

from grader.assignment.assignment import Assignment
from grader.assignment.suite import Suite

T = TypeVar("T")
_suite: Suite


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """If a worker dies, the jobs in hand raise BrokenProcessPool and later ones get new workers."""

    def __init__(self, suite: Suite, count: int, at_once: bool = False) -> None:
        """If a job is submitted `at_once`, workers may be forks, which need import nothing anew."""
        # Small enough for a pipe's buffer: else a worker that died at once would block its start.
        self._settings = (str(suite.assignment.folder), zlib.compress(suite.drawn_text.encode()))
        self.count = count
        has_one_thread = len(sys._current_frames()) == 1
        may_fork = at_once and has_one_thread and sys.platform == "linux"
        self._pool = self._new_pool("fork" if may_fork else "spawn")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._pool.shutdown(cancel_futures=True)

    def stop(self) -> None:
        """End the workers at once. A student's process ends with the worker that started it."""
        for worker in list((self._pool._processes or {}).values()):
            worker.terminate()

    def submit(self, job: Callable[..., T], *args: Any) -> Future[T]:
        """Run `job(suite, *args)` in a worker."""
        try:
            return self._pool.submit(_run, job, *args)
        except BrokenProcessPool:
            self._pool.shutdown()
            self._pool = self._new_pool("spawn")
            return self._pool.submit(_run, job, *args)

    def _new_pool(self, method: str) -> ProcessPoolExecutor:
        context = multiprocessing.get_context(method)
        return ProcessPoolExecutor(self.count, context, _start, self._settings)


def _start(folder: str, drawn: bytes) -> None:
    global _suite
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _suite = Suite(Assignment(folder), zlib.decompress(drawn).decode())
    gc.freeze()  # the collector need not walk the cases again for each student
    gc.set_threshold(20_000)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(job: Callable[..., T], *args: Any) -> T:
    return job(_suite, *args)
