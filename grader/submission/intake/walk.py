"""List a folder or a zip without trusting it. Nothing is unpacked, and reads are bounded."""

import contextlib
import io
import os
import re
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from grader.core.printable import printable

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

MAX_ENTRY_BYTES = 256 * 1024 * 1024
MAX_DEPTH = 32

_CLUTTER = {"__macosx", "__pycache__", "venv", "site-packages", "node_modules"}
_CLUTTER |= {"thumbs.db", "desktop.ini"}
# In a zip too, each of these folders is one member, whatever it holds.
_BULKY = {".git", ".venv", "venv", "site-packages", "node_modules"}
# With what those hold, a zip in memory may have this many times the entries that are allowed.
_WITH_BULK = 6
_VENV_MARK = "pyvenv.cfg"
# Files that give a folder away: as a virtual environment, or as the results of `grade class`.
_MARKS = ((_VENV_MARK,), ("class.json", "grades.csv"))
_LINK = "is a link, and links are not followed"
_SPECIAL = "is a device, pipe or socket, not a file"
_TOO_DEEP = f"lies more than {MAX_DEPTH} folders deep"


class Refused(Exception):
    """Something will not be read. The message completes a sentence that begins with its name."""


@dataclass(frozen=True, eq=False, slots=True)
class Member:
    """A file, or a folder that stands for itself; the path of a folder ends in "/"."""

    path: str
    size: int = 0
    reader: Callable[[int], bytes] | None = None
    refused: str | None = None
    escapes: bool = False
    clutter: bool = False
    # The student's name for the file, where an LMS has given it another.
    own_name: str = ""

    @property
    def name(self) -> str:
        return self.own_name or self.path.rstrip("/").rpartition("/")[2]

    @property
    def is_empty_folder(self) -> bool:
        return self.path.endswith("/") and not (self.clutter or self.refused)

    def read(self, limit: int) -> bytes:
        """Return at most `limit` bytes from the start, or raise Refused."""
        if self.refused or self.reader is None:
            raise Refused(self.refused or "is not a file")
        return self.reader(limit)


@contextlib.contextmanager
def walk(
    source: Path | bytes, max_entries: int, skip: Path | None = None
) -> Iterator[list[Member]]:
    """Give a folder's or zip's members by path, readable until the block ends, or raise Refused."""
    with contextlib.ExitStack() as stack:
        if isinstance(source, Path) and source.is_dir():
            found = _folder_members(source, skip)
        else:
            found = _zip_members(stack.enter_context(_open_zip(source, max_entries)))
        members = []
        for member in found:
            members.append(member)
            if len(members) > max_entries:
                raise _too_many(max_entries)
        yield sorted(_without_full_folders(members), key=lambda member: member.path)


def file_member(path: Path, shown: str, size: int) -> Member:
    """Return the member for a regular file on disk."""
    return Member(shown, size, partial(_read_file, path), too_large(size))


def _too_many(max_entries: int) -> Refused:
    return Refused(f"holds more than {max_entries:,} entries")


def too_large(size: int) -> str | None:
    return f"is larger than {MAX_ENTRY_BYTES >> 20} MB" if size > MAX_ENTRY_BYTES else None


def _cannot_read(error: OSError) -> str:
    return f"cannot be read ({error.strerror})"


def is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def _parents(path: str) -> list[str]:
    return [path[: slash.end()] for slash in islice(re.finditer("/(?=.)", path), MAX_DEPTH)]


def _without_full_folders(members: list[Member]) -> list[Member]:
    """A folder is worth listing only when it holds nothing but clutter."""
    full = {folder for member in members if not member.clutter for folder in _parents(member.path)}
    full |= {member.path for member in members if member.refused}
    return [member for member in members if not (member.is_empty_folder and member.path in full)]


def _folder_members(root: Path, skip: Path | None) -> Iterator[Member]:
    skipped = skip.resolve() if skip else None
    pending = [(root.resolve(), "")]
    while pending:
        folder, prefix = pending.pop()
        try:
            with os.scandir(folder) as listing:
                for entry in listing:
                    path = Path(entry.path)
                    if path == skipped:
                        continue
                    member = _disk_member(entry, prefix + printable(entry.name))
                    if member.is_empty_folder:
                        pending.append((path, member.path))
                        if skipped and skipped.is_relative_to(path):
                            continue
                    yield member
        except OSError as error:
            if not prefix:
                raise Refused(_cannot_read(error)) from None
            yield Member(prefix, refused=_cannot_read(error))


def _disk_member(entry: os.DirEntry[str], shown: str) -> Member:
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError as error:
        return Member(shown, refused=_cannot_read(error))
    if stat.S_ISDIR(status.st_mode):
        if is_clutter(entry.name) or any(
            all(os.path.lexists(os.path.join(entry.path, name)) for name in marks)
            for marks in _MARKS
        ):
            return Member(shown + "/", clutter=True)
        return Member(shown + "/", refused=_TOO_DEEP if shown.count("/") >= MAX_DEPTH else None)
    if is_clutter(entry.name):
        return Member(shown, clutter=True)
    if not stat.S_ISREG(status.st_mode):
        return Member(shown, refused=_LINK if entry.is_symlink() else _SPECIAL)
    return file_member(Path(entry.path), shown, status.st_size)


def _read_file(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise Refused(_cannot_read(error)) from None


def _damage() -> tuple[type[Exception], ...]:
    """Return all the ways in which zipfile and its decompressors report a damaged archive."""
    import lzma
    import struct
    import zipfile
    import zlib

    own = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error)
    return (*own, EOFError, OSError, OverflowError, RuntimeError, ValueError)


def _open_zip(source: Path | bytes, max_entries: int) -> "ZipFile":
    import zipfile

    # Opening builds an object for every entry, so count their signatures first.
    if isinstance(source, bytes) and source.count(b"PK\x01\x02") > _WITH_BULK * max_entries:
        raise _too_many(_WITH_BULK * max_entries)
    try:
        return zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    except _damage():
        raise Refused("is a damaged or incomplete zip archive") from None


def _zip_members(archive: "ZipFile") -> Iterator[Member]:
    entries = [(info, _zip_path(info)) for info in archive.infolist()]
    venvs = {path.removesuffix(_VENV_MARK) for _, path in entries if path.endswith(_VENV_MARK)}
    bulky: set[str] = set()
    for info, path in entries:
        parts = path.rstrip("/").split("/")
        if not path:
            continue
        if re.match("/|[A-Za-z]:/", path) or ".." in parts:
            yield Member(path, refused="has a path that leads out of the archive", escapes=True)
        elif folder := _bulky_folder(path, venvs):
            if folder not in bulky:
                bulky.add(folder)
                yield Member(folder, clutter=True)
        elif len(parts) > MAX_DEPTH + 1:
            yield Member(path, refused=_TOO_DEEP)
        elif any(map(is_clutter, parts)):
            yield Member(path, clutter=True)
        elif path.endswith("/"):
            yield Member(path)
        else:
            member = Member(path, info.file_size, partial(_read_entry, archive, info))
            yield replace(member, refused=reason) if (reason := _refusal(info)) else member


def _bulky_folder(path: str, venvs: set[str]) -> str:
    """Return the outermost one that the path is, or lies in."""
    folder = ""
    for name in path.split("/", MAX_DEPTH)[:-1]:
        folder += f"{name}/"
        if name.lower() in _BULKY or folder in venvs:
            return folder
    return ""


def _zip_path(info: "ZipInfo") -> str:
    name = info.filename
    if not info.flag_bits & 0x800:
        # macOS writes UTF-8 names without the flag that says so.
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return printable(re.sub(r"(?<![^/])\./", "", re.sub(r"[/\\]+", "/", name)))


def _refusal(info: "ZipInfo") -> str | None:
    import zipfile

    file_type = stat.S_IFMT(info.external_attr >> 16)
    if file_type not in (0, stat.S_IFREG):
        return _LINK if file_type == stat.S_IFLNK else _SPECIAL
    if info.flag_bits & 0x1:
        return "is encrypted with a password"
    # zipfile puts no bound on what the other methods unpack in one step.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is packed with an unusual zip method (only the ordinary one, Deflate, is read)"
    return too_large(info.file_size)


def _read_entry(archive: "ZipFile", info: "ZipInfo", limit: int) -> bytes:
    try:
        with archive.open(info) as file:
            return file.read(limit)
    except _damage():
        raise Refused("is damaged inside its zip archive") from None
