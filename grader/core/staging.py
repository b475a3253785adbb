"""Change a folder's files together. A kill or a full disk leaves the old ones or the new ones.

The new files are written aside, on the same disk, and then a journal that lists them. From that
moment the change counts: whoever finds the journal can finish it, by renaming alone.
"""

import contextlib
import errno
import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from grader.core.errors import GraderFault, InputError

_READY, _GONE = "ready.json", "gone.json"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextlib.contextmanager
def named_as(temporary: Path, real: Path) -> Iterator[None]:
    """Have errors name the user's own path in the place of a temporary one."""
    try:
        yield
    except (InputError, GraderFault) as error:
        error.args = (str(error).replace(str(temporary), str(real)),)
        raise
    except OSError as error:
        if error.filename:
            error.filename = str(error.filename).replace(str(temporary), str(real))
        elif error.errno in _NO_ROOM:
            error.filename = str(real)
        raise


def write(path: Path, content: str | bytes, lasting: bool = False) -> None:
    """Write one file whole or not at all. A `lasting` one is on the disk by then."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.{os.getpid()}.unfinished")
    try:
        with named_as(unfinished, path):
            with unfinished.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                if lasting:
                    file.flush()
                    os.fsync(file.fileno())
            unfinished.replace(path)
    except OSError:
        with contextlib.suppress(OSError):
            unfinished.unlink()
        raise


class Stage:
    """A change to `folder` that waits in `place`. Names are relative to the folder.

    The new files lie under `inner` there. A file that is `theirs` is made, but never replaced.
    """

    def __init__(
        self,
        folder: Path,
        place: str,
        inner: str = "files",
        theirs: Collection[str] = (),
    ) -> None:
        self.folder, self._place, self._theirs = folder, folder / place, theirs
        self._files = self._place / inner

    @classmethod
    def of_assignment(cls, folder: Path) -> "Stage":
        """Stage in reference/, which is never published."""
        return cls(folder, "reference/.next")

    @property
    def is_unfinished(self) -> bool:
        """Tell whether a change is being moved in, or was cut short while it was."""
        return os.path.isfile(self._place / _READY)

    def switch_to(self, files: Mapping[str, bytes], gone: Collection[str] = ()) -> None:
        """Write the `files`, and remove those that are `gone`, as one change."""
        self.recover()
        missing = [path for path in (self.folder, *self.folder.parents) if not path.exists()]
        try:
            for name, data in files.items():
                self.add(name, data)
            if files or gone:
                self.commit(files, gone)
        except BaseException:
            if not self.is_unfinished:
                self._clear()
                for path in missing:
                    with contextlib.suppress(OSError):
                        path.rmdir()
            raise
        self.finish()

    def add(self, name: str, data: bytes) -> None:
        with named_as(self._place, self.folder), named_as(self._files, self.folder):
            write(self._files / name, data)
        with contextlib.suppress(OSError):  # the file may be new, or the disk without modes
            shutil.copymode(self.folder / name, self._files / name)

    def read(self, name: str) -> bytes:
        """Read a file as it will be after the change."""
        staged = self._files / name
        return (staged if staged.exists() else self.folder / name).read_bytes()

    def commit(self, names: Iterable[str], gone: Collection[str]) -> None:
        """Make the change count. `finish` then moves the named files in, in this order."""
        added = [name for name in names if (self._files / name).exists()]
        for name in added:
            self._confirm_room(name, gone)
        for journal, listed in ((_GONE, list(gone)), (_READY, added)):
            with named_as(self._place, self.folder), named_as(self._place / journal, self.folder):
                write(self._place / journal, json.dumps(listed))

    def finish(self) -> None:
        """Move in a change that counts, and write nothing if there is none.

        It may be cut short and repeated, and two processes may do it at once.
        """
        if not self.is_unfinished:
            return
        with named_as(self._place, self.folder), named_as(self._files, self.folder):
            for name in self._listed(_GONE):
                (self.folder / name).unlink(missing_ok=True)
                self._prune((self.folder / name).parent)
            # Never again: a new file may take a removed one's name, in other capitals.
            (self._place / _GONE).unlink(missing_ok=True)
            for name in self._listed(_READY):
                if not (name in self._theirs and os.path.lexists(self.folder / name)):
                    _move(self._files / name, self.folder / name)
            (self._place / _READY).unlink(missing_ok=True)
        self._clear()

    def recover(self) -> None:
        """Finish a change that counts, and forget any other."""
        self.finish()
        self._clear()

    def _listed(self, journal: str) -> list[str]:
        try:
            names: list[str] = json.loads((self._place / journal).read_bytes())
        except FileNotFoundError:
            return []
        # A folder may have come from someone else, journal and all.
        return [name for name in names if not (Path(name).anchor or ".." in Path(name).parts)]

    def _confirm_room(self, name: str, gone: Collection[str]) -> None:
        """Refuse beforehand a move that could never be finished."""
        path = self.folder / name
        nearest = next(parent for parent in path.parents if parent.exists())
        if path.is_dir() and not any(other.startswith(f"{name}/") for other in gone):
            raise InputError(f"{path} is a folder, and stands where a file belongs")
        if nearest.is_file() and nearest.relative_to(self.folder).as_posix() not in gone:
            raise InputError(f"{nearest} is a file, and stands where a folder belongs")
        if not os.access(nearest, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(nearest))

    def _clear(self) -> None:
        shutil.rmtree(self._place, ignore_errors=True)
        self._prune(self._place.parent)

    def _prune(self, inner: Path) -> None:
        """Remove the folder, and those above it, while they hold nothing but bytecode."""
        while inner != self.folder:
            with contextlib.suppress(OSError):
                if os.listdir(inner) == ["__pycache__"]:
                    shutil.rmtree(inner / "__pycache__")
                inner.rmdir()
            inner = inner.parent


def _move(staged: Path, path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):  # it has been moved already
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            staged.replace(path)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            write(path, staged.read_bytes())  # a link has led to another disk
