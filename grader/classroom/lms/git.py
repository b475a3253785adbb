"""Read one repository's objects with git's plumbing.

None of these commands uses a hook, a filter or the index. Every transport is forbidden, since a
partial clone would otherwise fetch with a command from its own configuration.
"""

import os
import shutil
import subprocess
import threading
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from grader.core.errors import InputError
from grader.core.printable import printable
from grader.submission.intake import Member, Refused
from grader.submission.intake.unpacking import MAX_ENTRIES
from grader.submission.intake.walk import is_clutter, too_large

_SECONDS, _MOST_OUTPUT_BYTES = 60, 64 * 2**20
# A larger file gets a process of its own, which is ended once enough has been read.
_SMALL_BYTES = 2**20
_LATEST_TIME = 2**33
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
}
_NOT_FILES = {
    "120000": "is a link, and links are not followed",
    "160000": "is a submodule, whose files are in another repository",
}
_IN_LFS = b"version https://git-lfs.github.com/spec/"


class Commit(NamedTuple):
    """`seconds` is the committer's time, since 1970."""

    id: str
    seconds: int
    parents: list[str]


class Branch(NamedTuple):
    """`name` is git's full one. A branch that stands for another has that as its `target`."""

    name: str
    commit: str
    target: str
    is_checked_out: bool


def git_folder_of(folder: Path) -> Path | None:
    """Return the folder with the objects, if this is a clone or a bare repository."""
    for place in (folder / ".git", folder):
        has_parts = all(os.path.exists(place / name) for name in ("HEAD", "objects", "refs"))
        if has_parts and not place.is_symlink():
            return place
    return None


@cache
def _program() -> str:
    if not (path := shutil.which("git")):
        raise InputError("this is a folder of git repositories, so git must be installed")
    return path


class Repository:
    """Its files can be read until it is closed. Whatever git cannot read raises Refused."""

    def __init__(self, git_folder: Path) -> None:
        self._folder = git_folder.resolve()
        self._reader: subprocess.Popen[bytes] | None = None
        self.is_shallow = (git_folder / "shallow").exists()

    def close(self) -> None:
        if self._reader:
            self._reader.kill()
            self._reader.communicate()

    def branches(self) -> list[Branch]:
        fields = "--format=%(refname) %(objectname) %(symref) %(HEAD)"
        lines = self._lines("for-each-ref", fields, "refs/heads", "refs/remotes")
        rows = (line.split(" ", 3) for line in lines)
        return [Branch(name, commit, target, head == "*") for name, commit, target, head in rows]

    def history(self, *tips: str) -> list[Commit]:
        """Return the commits that lead to the tips, in order of time but parents first."""
        options = "--timestamp", "--parents", "--date-order", "--reverse", "--ignore-missing"
        rows = map(str.split, self._lines("rev-list", *options, *tips, "--"))
        return [
            Commit(commit, min(int(seconds), _LATEST_TIME), parents)
            for seconds, commit, *parents in rows
        ]

    def files(self, commit: str, top: str) -> dict[Member, str]:
        """Return the commit's files but for clutter, each with its id. Paths start with `top`."""
        files = {}
        for row in self._lines("ls-tree", "-r", "-l", "-z", "--full-tree", commit, end="\0"):
            about, _, path = row.partition("\t")
            mode, _, content, size = about.split()
            if any(map(is_clutter, path.split("/"))):
                continue
            refused = _NOT_FILES.get(mode) or (None if size.isdigit() else "is not in this clone")
            length = int(size) if size.isdigit() else 0
            reader = partial(self._read, content, length)
            member = Member(top + printable(path), length, reader, refused or too_large(length))
            files[member] = content
        if len(files) > MAX_ENTRIES:
            raise Refused(f"has more than {MAX_ENTRIES:,} files")
        return files

    def _read(self, content: str, size: int, limit: int) -> bytes:
        if size > _SMALL_BYTES:
            return self._output(("cat-file", "blob", content), min(size, limit))
        reader = self._reader = self._reader or self._start("cat-file", "--batch")
        assert reader.stdin and reader.stdout
        try:
            os.write(reader.stdin.fileno(), f"{content}\n".encode())
        except OSError:
            raise Refused("is damaged in its repository") from None
        is_there = reader.stdout.readline().endswith(b" %d\n" % size)
        if not is_there or len(data := reader.stdout.read(size + 1)) <= size:
            raise Refused("is damaged in its repository")
        if data.startswith(_IN_LFS):
            raise Refused("is kept in Git LFS, and not in the repository itself")
        return data[: min(size, limit)]

    def _lines(self, *arguments: str, end: str = "\n") -> list[str]:
        output = self._output(arguments, _MOST_OUTPUT_BYTES)
        if len(output) == _MOST_OUTPUT_BYTES:
            raise Refused("has too many files or commits")
        return output.decode(errors="replace").split(end)[:-1]

    def _output(self, arguments: tuple[str, ...], limit: int) -> bytes:
        """Return at most `limit` bytes of what the command prints."""
        with self._start(*arguments) as process:
            assert process.stdout
            timer = threading.Timer(_SECONDS, process.kill)
            timer.start()
            try:
                if len(output := process.stdout.read(limit)) == limit:
                    process.kill()
                elif process.wait():
                    raise Refused("is damaged or incomplete, so git cannot read it")
            finally:
                timer.cancel()
                timer.join()
        return output

    def _start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        settings = "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}"
        inherited = {name: os.environ[name] for name in os.environ.keys() & {"PATH", "SYSTEMROOT"}}
        return subprocess.Popen(
            [_program(), "--no-pager", f"--git-dir={self._folder}", *settings, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=inherited | _ENVIRONMENT,
        )
