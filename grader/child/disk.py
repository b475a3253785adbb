"""Files in memory, which stand in for the disk during one call."""

from __future__ import annotations

import builtins
import errno
import io
import os
import stat

from grader.child.swapping import Swap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _File(io.BytesIO):
    """Each change shows on the disk at once, so a file that is never closed still counts."""

    def __init__(self, files: dict[str, bytes], name: str, mode: str) -> None:
        super().__init__(files[name])
        self.files, self.name, self.how = files, name, mode
        self.seek(0, io.SEEK_END if "a" in mode else io.SEEK_SET)

    def readable(self) -> bool:
        return "r" in self.how or "+" in self.how

    def writable(self) -> bool:
        return "r" not in self.how or "+" in self.how

    def write(self, data: Any) -> int:
        if "a" in self.how:
            self.seek(0, io.SEEK_END)
        count = super().write(data)
        self.files[self.name] = self.getvalue()
        return count

    def truncate(self, size: int | None = None) -> int:
        size = super().truncate(size)
        self.files[self.name] = self.getvalue()
        return size


class Disk(Swap):
    def __init__(self, given: dict[str, str]) -> None:
        self.given = {name: text.encode() for name, text in given.items()}
        self.files = dict(self.given)
        super().__init__(
            [(builtins, "open", self.open), (io, "open", self.open), (os, "stat", self.stat)]
        )

    def changes(self) -> dict[str, str]:
        changed = (name for name, data in self.files.items() if data != self.given.get(name))
        return {name: self.files[name].decode("utf-8", "replace") for name in changed}

    def find(self, path: Any, may_create: bool = False) -> str:
        name = os.path.relpath(os.fspath(path) or "?").replace(os.sep, "/")
        if not (may_create or name in self.files):
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", os.fspath(path))
        return name

    def open(
        self,
        file: Any,
        mode: str = "r",
        buffering: int = -1,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        **_: object,
    ) -> Any:
        name = self.find(file, may_create="r" not in mode)
        if "x" in mode and name in self.files:
            raise FileExistsError(errno.EEXIST, "File exists", name)
        if "w" in mode or name not in self.files:
            self.files[name] = b""
        raw = _File(self.files, name, mode)
        if "b" in mode:
            return raw
        codec = "utf-8" if encoding in (None, "locale") else encoding
        return io.TextIOWrapper(raw, codec, errors, newline, write_through=True)

    def stat(self, path: Any, **_: object) -> os.stat_result:
        name = self.find(path, may_create=True)
        if name == "." or any(it.startswith(f"{name}/") for it in self.files):
            return os.stat_result((stat.S_IFDIR | 0o755, 0, 0, 1, 0, 0, 0, 0, 0, 0))
        size = len(self.files[self.find(path)])
        return os.stat_result((stat.S_IFREG | 0o644, 0, 0, 1, 0, 0, size, 0, 0, 0))
