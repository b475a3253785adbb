"""Manages the output folder. A run prepares its results aside, so a killed one spoils nothing."""

import contextlib
import errno
import hashlib
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from grader.core.errors import InputError
from grader.core.staging import Stage

MANIFEST = "class.json"
DECISIONS = "decisions.csv"
COPIES = "decisions_read"
GRADED = ".kept/graded.json"
_LOCK = ".lock"
# Files that a run writes only sometimes, and so removes when they would be out of date.
_SWEPT = ("students/*.json", "students/*.html", "students/*.md", "gradebook_filled.*", "cases.json")
_ALWAYS_WRITTEN = ("grades.csv", "entries.csv", "similar.csv", "index.html")
# A folder of format 1 has none of these, so there they would be the instructor's own.
SINCE_FORMAT_2 = ("changes.csv", "feedback.zip", "feedback.csv")
SINCE_FORMAT_3 = ("history.csv", "groups.csv")
_LAST_COPIES = (f"{COPIES}/rulings.csv", f"{COPIES}/rubric.csv", f"{COPIES}/marks/*")
_SAFE_STEM = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z0-9_][a-z0-9_.-]{0,59}")


def stem_of(student_id: str) -> str:
    """Return a file name that is safe on every system, and distinct even if ids differ by case."""
    if _SAFE_STEM.fullmatch(student_id):
        return student_id
    slug = re.sub(r"[^a-z0-9]+", "_", student_id.lower())[:40]
    return f"{slug}~{digest(student_id)[:8]}"


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]


@contextlib.contextmanager
def lock_on(path: Path, on_waiting: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Hold a lock. On a disk without locks, as on some networks, a file names the holder."""
    from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

    def taken(lock: BaseFileLock) -> BaseFileLock:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_waiting()
            lock.acquire()
        return lock

    try:
        lock = taken(FileLock(path))
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        lock = taken(SoftFileLock(f"{path}-holder"))
    try:
        yield
    finally:
        lock.release()


class ClassFolder:
    """An output folder, to which names are relative. `.kept` has work that need not be repeated."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stage = Stage(path, ".next", inner="", theirs=[DECISIONS])
        self._untold = path / ".untold"

    @contextlib.contextmanager
    def locked(self, on_waiting: Callable[[], object]) -> Iterator[None]:
        """Admit one run at a time. A run that fails leaves no lock or folder that it has made."""
        had_folder, had_lock = self.path.exists(), (self.path / _LOCK).exists()
        with lock_on(self.path / _LOCK, on_waiting):
            try:
                yield
            except InputError:
                with contextlib.suppress(OSError):  # as when the folder is not empty
                    if not had_lock:
                        (self.path / _LOCK).unlink()
                    if not had_folder:
                        self.path.rmdir()
                raise

    @property
    def is_unfinished(self) -> bool:
        """Tell whether a run is moving its results in, or was killed while it did."""
        return self._stage.is_unfinished

    @property
    def is_untold(self) -> bool:
        """Tell whether no terminal has shown what the last run changed, as when it was killed."""
        return self._untold.exists()

    def told(self) -> None:
        self._untold.unlink(missing_ok=True)

    def last_copy(self, name: str = DECISIONS) -> Path | None:
        """Return the last copy that a run kept of one of the files that people own."""
        if name != DECISIONS:
            return path if (path := self.path / COPIES / name).exists() else None
        copies = (path for path in (self.path / COPIES).glob("*.csv") if path.stem.isdecimal())
        return max(copies, key=lambda copy: int(copy.stem), default=None)

    def stage_decisions(self, data: bytes) -> list[str]:
        """Stage a copy if they are new, and the blank file if there is none. Return the names."""
        last, names = self.last_copy(), []
        if not (last and last.read_bytes() == data):
            names.append(f"{COPIES}/{int(last.stem) + 1 if last else 1:03}.csv")
        if not (self.path / DECISIONS).exists():
            names.append(DECISIONS)
        for name in names:
            self.stage(name, data)
        return names

    def kept(self, key: str, suffix: str = "json") -> Path:
        return self.path / ".kept" / f"{key}.{suffix}"

    def require_unused(
        self,
        patterns: Collection[str] = (*_ALWAYS_WRITTEN, *_SWEPT, *SINCE_FORMAT_2, *SINCE_FORMAT_3),
    ) -> None:
        for pattern in patterns:
            for taken in self.path.glob(pattern):
                raise InputError(f"{taken} would be overwritten; choose another --out")

    def recover(self) -> None:
        """Finish a run that was killed while it moved its results in; forget any other."""
        if self.is_unfinished:
            self._untold.touch()
        self._stage.recover()

    def stage(self, name: str, content: str | bytes) -> None:
        data, current = content.encode() if isinstance(content, str) else content, self.path / name
        if not (current.is_file() and current.read_bytes() == data):
            self._stage.add(name, data)

    def read(self, name: str) -> bytes:
        """Return a file as it will be once this run is done."""
        return self._stage.read(name)

    def commit(self, names: Collection[str]) -> None:
        """Move the results in. `names` are all of this run's files, written anew or not."""
        patterns = (*_SWEPT, *SINCE_FORMAT_2, ".kept/*", *_LAST_COPIES)
        found = (path for pattern in patterns for path in self.path.glob(pattern))
        gone = {path.relative_to(self.path).as_posix() for path in found}.difference(names)
        in_order = sorted(names, key=lambda name: (name == MANIFEST, "/" not in name))
        self._stage.commit(in_order, gone)
        self.recover()
