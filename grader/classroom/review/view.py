"""Gives one person's view of a class folder. It holds nothing that is not on the disk."""

import contextlib
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from grader.classroom.folder import GRADED, MANIFEST, ClassFolder, digest, lock_on
from grader.classroom.instructor.files import MARKS, InstructorFiles
from grader.classroom.manifest import Manifest, last_run, read_manifest
from grader.classroom.outputs.term_notice import tell_the_term
from grader.classroom.run import ClassRun
from grader.classroom.scores.graded import GradedClass
from grader.classroom.scores.results import Results
from grader.core.errors import InputError
from grader.grading.workers import cores

# How long after a run has failed it is tried again, unless something is saved.
_RETRY_SECONDS = 1


class Stored(NamedTuple):
    """Holds what the last run left, whoever started it. `stamp` changes with it."""

    stamp: str
    manifest: Manifest
    graded: GradedClass


class View:
    """Reads the results, and has the class run again if they are behind the instructor's files."""

    def __init__(self, folder: ClassFolder, marker: str) -> None:
        self.folder, self.marker = folder, marker
        found = (path.name for path in (folder.path / MARKS).glob("*"))
        own = next((name for name in found if name.casefold() == f"{marker}.csv".casefold()), None)
        self.marks_name = f"{MARKS}/{own or f'{marker}.csv'}"
        self._runs = ThreadPoolExecutor(1)
        self._waiting: Future[None] | None = None
        self._asking = threading.Lock()
        self._cached: Stored | None = None
        self._failure, self._failed_at = "", 0.0
        self.results()

    def stored(self) -> Stored:
        if not (found := self._read()):
            with self.folder.locked(lambda: None):  # a run may be moving its results in
                if not self._read():
                    self._run()
                found = self._read()
        assert found
        return found

    def files(self) -> InstructorFiles:
        return InstructorFiles(self.folder, True)

    def results(self, files: InstructorFiles | None = None) -> Results:
        """Return the results by these files, or else by the instructor's as they are now."""
        stored = self.stored()
        return Results(stored.graded, files or self.files(), stored.manifest)

    def trouble(self, files: InstructorFiles) -> str:
        """Say why the results have not followed these files, if a run has tried."""
        if not self._is_behind(files):
            return ""
        if time.monotonic() > self._failed_at + _RETRY_SECONDS:
            self.follow()
        return self._failure

    def follow(self) -> Future[None]:
        """Ask for a run, unless one has yet to begin: that will read the latest change too."""
        with self._asking:
            if not self._waiting or self._waiting.running() or self._waiting.done():
                self._waiting = self._runs.submit(self._catch_up)
            return self._waiting

    @contextlib.contextmanager
    def editing(self) -> Iterator[None]:
        """Admit one edit at a time, whoever makes it."""
        with lock_on(self.folder.path / ".editing"):
            yield

    def close(self) -> None:
        """Return once the results have followed the last change, or raise InputError."""
        self.follow()
        self._runs.shutdown()
        if self._failure:
            raise InputError(
                f"your changes are saved, but the grades in {self.folder.path} are old:"
                f" {self._failure}\nOnce that is mended, run: grade class --out {self.folder.path}"
            )

    def _read(self) -> Stored | None:
        try:
            found = [(self.folder.path / name).stat() for name in (GRADED, MANIFEST)]
        except FileNotFoundError:
            return None
        stamp = digest([(stat.st_mtime_ns, stat.st_ino, stat.st_size) for stat in found])
        cached = self._cached
        if not cached or cached.stamp != stamp:
            graded = GradedClass.read(self.folder, cached.graded.summaries if cached else {})
            manifest = read_manifest(self.folder)
            cached = Stored(stamp, manifest, graded) if graded and manifest else None
            self._cached = cached
        return cached

    def _is_behind(self, files: InstructorFiles) -> bool:
        stored = self._read()
        return not stored or stored.graded.decided != files.digest or self.folder.is_unfinished

    def _catch_up(self) -> None:
        try:
            with self.folder.locked(lambda: None):
                if self._is_behind(self.files()):
                    self._run()
            self._failure = ""
        except Exception as error:  # nobody waits for this thread, so the page must tell
            self._failure = str(error) if isinstance(error, InputError | OSError) else repr(error)
            self._failed_at = time.monotonic()

    def _run(self) -> None:
        folder = self.folder
        last = last_run(folder)
        if not (last and last.choices.source):
            raise InputError(
                f"{folder.path} holds no class that can be run again. First run:"
                f" grade class DOWNLOAD --out {folder.path}"
            )
        was_untold = folder.is_untold
        report = ClassRun.again(folder, last, last.choices).finish(cores(), unasked=True)
        tell_the_term(folder, report.results)
        if not (was_untold or report.has_news):
            folder.told()
