"""The files that are graded."""

import functools
from dataclasses import dataclass, field
from typing import Self

from grader.sections import headed

MAX_FILE_BYTES = 256 * 1024


@dataclass(frozen=True)
class SourceFile:
    """A file's own name, its bytes, and its text with "\\n" line ends.

    Of a notebook, both are its code alone. `role` is the assignment's name for it, among several.
    """

    name: str
    data: bytes = field(repr=False)
    text: str = field(repr=False)
    role: str = ""


@dataclass(frozen=True)
class Submission:
    """The first of the `files` is the one that is run. If there is none, `problem` says why."""

    name: str
    files: tuple[SourceFile, ...] = ()
    problem: str | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, text: str) -> Self:
        return cls(name, (SourceFile(name, text.encode(), text),))

    @property
    def data(self) -> bytes:
        return b"\0".join(it.data for it in self.files)

    @functools.cached_property
    def text(self) -> str:
        """Of all its files, each under a heading if it has a role."""
        if any(it.role for it in self.files):
            return headed({it.role: it.text for it in (*self.files[1:], self.files[0])})
        return self.files[0].text if self.files else ""
