"""The files that are graded."""

from dataclasses import dataclass, field
from typing import Self

MAX_FILE_BYTES = 256 * 1024


@dataclass(frozen=True)
class SourceFile:
    """A file's own name, its bytes, and its text with "\\n" line ends."""

    name: str
    data: bytes = field(repr=False)
    text: str = field(repr=False)


@dataclass(frozen=True)
class Submission:
    """The first of the `files` holds the graded functions. If there is none, `problem` says why."""

    name: str
    files: tuple[SourceFile, ...] = ()
    problem: str | None = None

    @classmethod
    def of(cls, name: str, text: str) -> Self:
        return cls(name, (SourceFile(name, text.encode(), text),))

    @property
    def data(self) -> bytes:
        return self.files[0].data if self.files else b""

    @property
    def text(self) -> str:
        return self.files[0].text if self.files else ""
