"""List one student's files, with those in their zips, and read them as source."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.submission.intake.notebooks import MAX_NOTEBOOK_BYTES, read_notebook
from grader.submission.intake.submission import MAX_FILE_BYTES, SourceFile, Submission
from grader.submission.intake.text import (
    HEAD_BYTES,
    NOTEBOOK,
    decode,
    encoding_of,
    is_a_zip,
    kind_of,
    kind_of_zip,
)
from grader.submission.intake.walk import MAX_ENTRY_BYTES, Member, Refused, walk

MAX_ENTRIES = 50_000
MAX_FILES_READ = 500
MAX_ZIP_DEPTH = 2


class Empty(Refused):
    """A file holds only white space."""


class Leaf(NamedTuple):
    """A file, whose `label` is its path through any zips. `holder` is what was handed in."""

    label: str
    member: Member
    holder: Member


@dataclass
class Unpacker:
    """Opens one student's zips on one budget. They stay open as long as the `stack`.

    With `is_by_path`, a zip beside the file at the path `file_name` is that project's data.
    """

    stack: ExitStack
    file_name: str
    is_by_path: bool
    bytes_left: int = MAX_ENTRY_BYTES
    entries_left: int = MAX_ENTRIES

    def leaves(
        self, members: Sequence[Member], outer: Leaf | None = None, depth: int = 0
    ) -> Iterator[Leaf]:
        """Yield the likeliest first. A zip that cannot be opened is a refused file."""
        name, ending = self.file_name.rpartition("/")[2], f"/{self.file_name}"
        files = [member for member in members if not (member.clutter or member.is_empty_folder)]
        files.sort(key=lambda member: (member.name != name, not member.name.endswith(".py")))
        is_the_project = self.is_by_path and any(f"/{file.path}".endswith(ending) for file in files)
        for at, member in enumerate(files):
            leaf = Leaf(member.own_name or member.path, member, member)
            if outer:
                leaf = Leaf(f"{outer.label}/{member.path}", member, outer.holder)
            may_be_a_zip = at < MAX_FILES_READ or member.name.lower().endswith(".zip")
            try:
                if (member.name == name if is_the_project else may_be_a_zip) and is_a_zip(
                    member.read(4)
                ):
                    yield from self._inside(leaf, depth)
                else:
                    yield leaf
            except Refused as refusal:
                yield leaf._replace(member=replace(member, refused=str(refusal)))

    def _inside(self, archive: Leaf, depth: int) -> list[Leaf]:
        size = archive.member.size
        if depth == MAX_ZIP_DEPTH:
            raise Refused(f"is a zip inside {MAX_ZIP_DEPTH} others")
        if size > self.bytes_left:
            raise Refused(f"takes this submission's zips past {MAX_ENTRY_BYTES >> 20} MB")
        if self.entries_left <= 0:
            raise Refused(f"takes this submission's zips past {MAX_ENTRIES:,} entries")
        self.bytes_left -= size
        members = self.stack.enter_context(walk(archive.member.read(size), MAX_ENTRIES))
        self.entries_left -= len(members)
        if kind := kind_of_zip({inner.path for inner in members}):
            raise Refused(f"is {kind}, not Python source")
        if not (leaves := list(self.leaves(members, archive, depth + 1))):
            raise Refused("holds no Python file")
        return leaves


@dataclass
class SourceReader:
    """Reads one student's code on one budget."""

    files_left: int = MAX_FILES_READ
    notebook_bytes_left: int = 4 * MAX_NOTEBOOK_BYTES

    def read(self, member: Member) -> Submission:
        """Return a submission of this one file, or raise Refused."""
        if self.files_left <= 0 and not member.refused:
            raise Refused(f"was not read: only a submission's first {MAX_FILES_READ} files are")
        self.files_left -= 1
        too_large = member.size > MAX_FILE_BYTES
        data = member.read(HEAD_BYTES if too_large else MAX_FILE_BYTES)
        kind = kind_of(data)
        if kind == NOTEBOOK:
            return self._notebook(member)
        if kind:
            raise Refused(f"is {kind}, not Python source")
        if too_large:
            raise Refused(f"is larger than {MAX_FILE_BYTES >> 10} KB, the limit for one file")
        if not (text := decode(data)).strip():
            raise Empty("is empty")
        file = SourceFile(member.name, data, text)
        return Submission(member.name, (file,), notes=_about_encoding(file))

    def _notebook(self, member: Member) -> Submission:
        if member.size > min(MAX_NOTEBOOK_BYTES, self.notebook_bytes_left):
            raise Refused(f"is larger than {MAX_NOTEBOOK_BYTES >> 20} MB. Clear its outputs")
        self.notebook_bytes_left -= member.size
        file, notes = read_notebook(member.name, member.read(MAX_NOTEBOOK_BYTES))
        if len(file.data) > MAX_FILE_BYTES:
            raise Refused(f"has more than {MAX_FILE_BYTES >> 10} KB of code")
        if not file.cells:
            raise Refused("is a notebook without code")
        return Submission(member.name, (file,), notes=tuple(notes))


def _about_encoding(file: SourceFile) -> tuple[str, ...]:
    if file.text.isascii() or encoding_of(file.data).lower().startswith("utf"):
        return ()
    return (
        f"{file.name} is not saved as UTF-8, so its accents and symbols may have been misread."
        " Save it as UTF-8.",
    )
