"""One person's view of a class folder. A change is saved at once, and the results follow it."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from grader.authoring import frozen
from grader.authoring.assignment import Assignment
from grader.authoring.settings import read_text
from grader.authoring.suite import Suite
from grader.classroom.folder import DECISIONS, ClassFolder, write
from grader.classroom.own_files import MARKS, OwnFiles
from grader.classroom.reckoning import Reckoning, Stated
from grader.classroom.run import ClassRun
from grader.classroom.snapshot import last_run
from grader.errors import InputError
from grader.grading.pipeline import require_confinement
from grader.grading.workers import cores
from grader.lms import Gradebook
from grader.review.editing import Conflict, edited


class Edit(NamedTuple):
    """New `cells` for the entry that `key` names in the file `name`, and what they `was`."""

    name: str
    key: Mapping[str, str]
    was: Mapping[str, str]
    cells: Mapping[str, str]


class Desk:
    def __init__(self, folder: ClassFolder, marker: str) -> None:
        self.folder, self.marker = folder, marker
        found = (it.name for it in (folder.path / MARKS).glob("*"))
        own = next((it for it in found if it.casefold() == f"{marker}.csv".casefold()), None)
        self.marks_name = f"{MARKS}/{own or f'{marker}.csv'}"
        self._runs = ThreadPoolExecutor(1)
        self._waiting: Future[None] | None = None
        self._asking = threading.Lock()
        # Why the results could not be brought up to date.
        self.trouble = ""
        self._run(is_first=True)

    def close(self) -> None:
        """Returns once the results have followed the last change."""
        self._runs.shutdown()

    def reckoning(self) -> Reckoning:
        """By the files as they are now, also if someone else has changed them."""
        files = OwnFiles(self.folder, True)
        if _contents(files) != _contents(self._last.stated.files):
            self._follow()
        return self._reckoned(files)

    def preview(self, edit: Edit) -> tuple[Reckoning, Reckoning]:
        """Before and after. Nothing is written."""
        files = OwnFiles(self.folder, True)
        return self._reckoned(files), self._with(edit, files)

    def save(self, edit: Edit) -> Reckoning:
        """The edit is on the disk when this returns, or else an InputError says why not."""
        with FileLock(self.folder.path / ".editing"):
            files = OwnFiles(self.folder, True)
            before = files.sheets.get(edit.name) or files.sheet(edit.name)
            after = self._with(edit, files)
            if files.sheet(edit.name).data != before.data:
                raise Conflict(f"{edit.name} has just been changed elsewhere. Nothing was saved.")
            write(before.path, after.stated.files.sheets[edit.name].data, lasting=True)
        run = self._follow()
        if edit.name != DECISIONS:
            return after
        run.result()  # a new deadline may admit an attempt that has yet to be graded
        return self.reckoning()

    def _with(self, edit: Edit, files: OwnFiles) -> Reckoning:
        sheet = files.sheets.get(edit.name) or files.sheet(edit.name)
        data = edited(sheet, self._last.graded.names, edit.key, edit.was, edit.cells)
        return self._reckoned(OwnFiles(self.folder, True, {edit.name: data}))

    def _reckoned(self, files: OwnFiles) -> Reckoning:
        return Reckoning(self._last.graded, Stated(files, self.assignment))

    def _follow(self) -> Future[None]:
        """A run that has not begun will read the latest change too."""
        with self._asking:
            if not self._waiting or self._waiting.running() or self._waiting.done():
                self._waiting = self._runs.submit(self._run_or_say_why)
            return self._waiting

    def _run_or_say_why(self) -> None:
        self.trouble = ""
        try:
            self._run()
        except Exception as error:  # nobody waits for this thread, so the page must tell
            self.trouble = str(error) if isinstance(error, InputError | OSError) else repr(error)

    def _run(self, is_first: bool = False) -> None:
        folder = self.folder
        with folder.locked(lambda: None):
            last = last_run(folder)
            if not (last and last.choices.source):
                raise InputError(
                    f"{folder.path} holds no class that can be run again. First run:"
                    f" grade class DOWNLOAD --out {folder.path}"
                )
            choices = last.choices
            private = None if choices.seed is None else read_text(folder.path / frozen.FILE_NAME)
            suite = Suite(Assignment(choices.assignment), private)
            if is_first and not choices.allow_unconfined:
                require_confinement(suite)
            book = choices.gradebook
            gradebook = Gradebook.open(Path(book), choices.column) if book else None
            result = ClassRun(suite, choices, folder, last, gradebook).finish(cores(), _unwatched)
            folder.told()
        self.assignment, self._last = suite.assignment, result.reckoning


def _unwatched(done: int, total: int) -> None:
    """Nobody is shown the progress."""


def _contents(files: OwnFiles) -> dict[str, bytes]:
    return {name: sheet.data for name, sheet in files.sheets.items() if sheet.rows}
