"""A submission holds the files that are graded."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from grader.core.sources import Section, Sources

MAX_FILE_BYTES = 256 * 1024
MOST_DATA_SHOWN = 30


class Cell(NamedTuple):
    """A notebook's cell as Python. With `%%writefile`, it `writes` a file that `holds` this.

    `id` is nbgrader's for it. otter may have it ignored, or run some `checks` after it.
    """

    number: int
    code: str
    writes: str = ""
    holds: str = ""
    id: str = ""
    is_ignored: bool = False
    checks: tuple[str, ...] = ()


class Answer(NamedTuple):
    """A cell within a question that is marked by hand.

    That is known by nbgrader's id, or by its place among otter's: "1" for the first.
    """

    question: str
    cell: int
    text: str


@dataclass(frozen=True)
class SourceFile:
    """A file's own name, its bytes, and its text with "\\n" line ends.

    Of a notebook, both are its code alone. `role` is the assignment's name for it, among several.
    `prose` has the text of a notebook's other cells, and `notebook` is the file as handed in.
    """

    name: str
    data: bytes = field(repr=False)
    text: str = field(repr=False)
    role: str = ""
    cells: tuple[Cell, ...] = field(default=(), repr=False)
    answers: tuple[Answer, ...] = field(default=(), repr=False)
    prose: tuple[Cell, ...] = field(default=(), repr=False)
    notebook: bytes = field(default=b"", repr=False, compare=False)


@dataclass(frozen=True)
class Submission:
    """The first of the `files` is the one that is run. If there is none, `problem` says why.

    After the assignment's files come the modules of the student's own that those import.
    `tests` are the student's own, where the assignment asks for those. `others` are the rest
    of the student's tree, each with its path in the project. Those that the code or the assignment
    names are `needed`.
    """

    name: str
    files: tuple[SourceFile, ...] = ()
    problem: str | None = None
    notes: tuple[str, ...] = ()
    tests: SourceFile | None = None
    others: tuple[tuple[str, bytes], ...] = field(default=(), repr=False)
    needed: tuple[str, ...] = ()
    # On Gradescope, its submission_metadata.json.
    metadata: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, name: str, text: str) -> Self:
        return cls(name, (SourceFile(name, text.encode(), text),))

    @classmethod
    def of_sources(cls, sources: Sources) -> Self:
        """Make a submission of an author's own program, whose last file is the one that is run."""
        texts = ((name, sources.text_of(name)) for name in reversed(sources.files))
        files = tuple(SourceFile(name, text.encode(), text, name) for name, text in texts)
        return cls(files[0].name, files)

    @property
    def is_refused(self) -> bool:
        """Tell whether it holds nothing to grade."""
        return not (self.files or self.tests)

    @property
    def data(self) -> bytes:
        """Return all the student's work. Marks by hand outlast a change to any other file."""
        code = (file.data for file in (*self.files, self.tests) if file)
        return b"\0".join([*code, *self.needed_files.values()])

    @property
    def needed_files(self) -> dict[str, bytes]:
        return {path: data for path, data in self.others if path in self.needed}

    @property
    def text(self) -> str:
        """Return all its code, for comparing it with other people's."""
        return "\n".join(file.text for file in self.files)

    def texts(self, file_names: Sequence[str]) -> dict[str, str]:
        """Return what an editor shows: the code, and the needed files that are short texts."""
        sources = self.sources(file_names)
        texts = {name: sources.text_of(name) for name in sources.files}
        for path, data in list(self.needed_files.items())[:MOST_DATA_SHOWN]:
            with suppress(UnicodeError):
                if len(data) <= MAX_FILE_BYTES and b"\0" not in data:
                    texts[path] = data.decode().replace("\r\n", "\n")
        return texts | ({self.tests.role: self.tests.text} if self.tests else {})

    def sources(self, file_names: Sequence[str]) -> Sources:
        """Return the code under the assignment's file names. The last is the one that is run."""
        roles = [file.role or file_names[-1] for file in self.files]
        sections, own_files = [], {}
        for file, role in zip(self.files, roles, strict=True):
            sections += [] if file.cells else [Section(role, file.text)]
            for cell in file.cells:
                is_a_module = cell.writes in file_names and cell.writes not in roles
                sections.append(
                    Section(cell.writes if is_a_module else role, cell.code, cell.number)
                )
                if cell.writes:
                    own_files[cell.writes] = cell.holds
        order = {name: at for at, name in enumerate(file_names)}
        sections.sort(key=lambda section: order.get(section.file, -1))
        return Sources(tuple(sections), tuple(own_files.items()))
