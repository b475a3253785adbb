"""The real folder in which a student's code runs: fill it for a case, and see what became of it."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

MAX_BYTES, MAX_ENTRIES = 32 * 2**20, 1000
# The exit status that says "the folder is past those limits".
OVERFULL = 88
# Those of the environment that name the user's own folder, or that for temporary files.
HOME_VARIABLES = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP")

_FILE_EVENTS = dict.fromkeys(
    "open os.chdir os.link os.listdir os.mkdir os.remove os.rename os.rmdir os.scandir os.symlink"  # noqa: SIM905
    " os.truncate sqlite3.connect".split()
)
# Python's audit hook takes each event that occurs out of this dict, without running any code of
# ours. So the many calls that use no file cost no look at the disk.
_unmet_events: dict[str, None] = {}
_scandir = os.scandir
_BINARY = getattr(os, "O_BINARY", 0)


class Folder:
    """The folder in which the student's code runs.

    A file's name has "/" between folders. A folder's own name ends in "/".
    """

    is_watched = False

    def __init__(self, path: str) -> None:
        self.path = os.path.join(path, "")
        self._contents: dict[str, bytes | None] = {}
        self._is_known = True
        self._laid_bytes = 0
        if not Folder.is_watched:  # a hook cannot be taken out again
            Folder.is_watched = True
            sys.addaudithook(_unmet_events.pop)

    def watch(self) -> None:
        """Start afresh the stretch of time that `was_used` is about."""
        self._is_known &= not self.was_used
        _unmet_events.update(_FILE_EVENTS)

    @property
    def was_used(self) -> bool:
        """Say whether the code has opened, listed or changed any file."""
        return len(_unmet_events) < len(_FILE_EVENTS)

    def contents(self, look_again: bool = False) -> dict[str, bytes | None]:
        """Return each file's bytes, or None if it is no plain file. Past the limits, exit."""
        if look_again or self.was_used or not self._is_known:
            if (found := _listed(self.path, self._laid_bytes)) is None:
                os._exit(OVERFULL)
            self._contents = {name: _read(entry) for name, entry in found}
            self._settle()
        return self._contents

    def lay(self, files: Mapping[str, bytes | None]) -> None:
        """Make the folder hold these files and nothing else, and be the working directory."""
        found = self.contents()
        os.chdir(self.path)
        if found == files:
            self._settle()
            return
        wanted = {**dict.fromkeys(_folders_of(files)), **files}
        for name in sorted(found, reverse=True):
            if name not in wanted or found[name] != wanted[name]:
                (os.rmdir if name.endswith("/") else os.unlink)(name)
        for name, data in sorted(wanted.items()):
            if name.endswith("/") and name not in found:
                os.mkdir(name)
            elif data is not None and data != found.get(name):
                with open(name, "wb", buffering=0) as file:
                    file.write(data)
        self._contents = wanted
        self._laid_bytes = sum(len(data) for data in files.values() if data)
        self._settle()

    def _settle(self) -> None:
        self.watch()
        self._is_known = True


def entries(path: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield everything in a folder, at any depth. Links are not followed."""
    pending = [(path, "")]
    while pending:
        folder, prefix = pending.pop()
        with _scandir(folder) as listing:
            for entry in listing:
                name = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    name += "/"
                    pending.append((entry.path, name))
                yield name, entry


def is_overfull(path: str, spare_bytes: int, spare_entries: int) -> bool:
    return _listed(path, spare_bytes, spare_entries) is None


def _listed(
    path: str, spare_bytes: int, spare_entries: int = 0
) -> list[tuple[str, os.DirEntry[str]]] | None:
    """List the folder, or return None if it is past its limits, or closed or too deep to count."""
    room, found = MAX_BYTES + spare_bytes, []
    try:
        for name, entry in entries(path):
            found.append((name, entry))
            size = 0 if name.endswith("/") else entry.stat(follow_symlinks=False).st_size
            room -= size
            if len(found) > MAX_ENTRIES + spare_entries or room < 0 or size >= MAX_BYTES:
                return None
    except (FileNotFoundError, NotADirectoryError):  # it is changing as we look
        pass
    except OSError:
        # Windows also refuses to list a folder that is being removed.
        return found if sys.platform == "win32" else None
    return found


def remove(path: str) -> None:
    """Remove a folder and all in it, however deep or closed. No process may still be using it."""
    if sys.platform == "win32":
        import shutil

        # A virus scanner, or a process that is still ending, may hold a file open.
        shutil.rmtree(path, ignore_errors=True)
        return
    pending, moved = [path], 0
    while pending:
        with _scandir(folder := pending.pop()) as listing:
            found = list(listing)
        for entry in found:
            if entry.is_dir(follow_symlinks=False):
                # Moved to the top, so that no path grows too long.
                moved += 1
                pending.append(os.path.join(path, f"{os.urandom(8).hex()}-{moved}"))
                os.chmod(entry.path, 0o700)
                os.rename(entry.path, pending[-1])
            else:
                os.unlink(entry.path)
        if folder != path:
            os.rmdir(folder)
    os.rmdir(path)


def _read(entry: os.DirEntry[str]) -> bytes | None:
    if not entry.is_file(follow_symlinks=False):
        return None
    try:
        descriptor = os.open(entry.path, os.O_RDONLY | _BINARY)
    except (FileNotFoundError, PermissionError):
        return None
    try:
        return os.read(descriptor, entry.stat(follow_symlinks=False).st_size)
    finally:
        os.close(descriptor)


def without(
    contents: Mapping[str, bytes | None], files: Mapping[str, bytes]
) -> dict[str, bytes | None]:
    """Return the contents without these files, and without the folders that were made for them."""
    gone = {*files, *_folders_of(files)}
    return {name: data for name, data in contents.items() if name not in gone}


def _folders_of(files: Mapping[str, object]) -> Iterator[str]:
    for name in files:
        yield from (name[: at + 1] for at, letter in enumerate(name) if letter == "/")


class _Listing:
    """Stands in for what `os.scandir` returns, with the entries in the order of their names."""

    def __init__(self, path: Any = None) -> None:
        with _scandir(path) as listing:
            self._entries = iter(sorted(listing, key=lambda entry: entry.name))

    def __iter__(self) -> _Listing:
        return self

    def __next__(self) -> os.DirEntry[str]:
        return next(self._entries)

    def __enter__(self) -> _Listing:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


_listdir = os.listdir
# Each disk lists a folder in an order of its own, which must not reach a score.
SORTED_LISTINGS = {"listdir": lambda path=None: sorted(_listdir(path)), "scandir": _Listing}
