"""A program as its files by name. Each file, and each cell of a notebook, is parsed by itself.

People know a place by its file or cell and its line. Inside the grader it is one number, its row:
the lines of all files are counted through, and syntax trees carry rows as their line numbers.
"""

import ast
import bisect
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from grader.core.printable import line_in_words
from grader.core.syntax import parse, syntax_error


class Section(NamedTuple):
    """A file's text, or one `cell` of a notebook that stands for the file."""

    file: str
    text: str
    cell: int = 0

    @property
    def label(self) -> str:
        """Return the section's name in a traceback."""
        return f"{self.file}, cell {self.cell}" if self.cell else self.file


class Spot(NamedTuple):
    """A place as people know it. `line` counts within the file, or the cell if there is one."""

    file: str
    cell: int
    line: int


@dataclass(frozen=True)
class Sources:
    """A program's files, or a notebook's cells.

    `own_files` has the name and text of each file that a notebook's `%%writefile` makes, and `data`
    of each of the assignment's that importing the program may need. With `late_annotations`, type
    hints are not evaluated, as from Python 3.14 on.
    """

    sections: tuple[Section, ...]
    own_files: tuple[tuple[str, str], ...] = ()
    data: tuple[tuple[str, str], ...] = ()
    late_annotations: bool = False

    @classmethod
    def of(cls, texts: Mapping[str, str]) -> Self:
        return cls(tuple(itertools.starmap(Section, texts.items())))

    @cached_property
    def files(self) -> list[str]:
        return list(dict.fromkeys(section.file for section in self.sections))

    @cached_property
    def lines(self) -> list[str]:
        """Return the line of each row."""
        return [line for section in self.sections for line in section.text.split("\n")]

    @cached_property
    def offsets(self) -> list[int]:
        """Return how many rows come before each section, and last the number of all rows."""
        lengths = (section.text.count("\n") + 1 for section in self.sections)
        return [0, *itertools.accumulate(lengths)]

    @cached_property
    def errors(self) -> dict[int, SyntaxError]:
        """Map each unreadable section's index to its error, whose line is the section's own."""
        found = (syntax_error(section.text, bool(section.cell)) for section in self.sections)
        return {index: error for index, error in enumerate(found) if error}

    @cached_property
    def body(self) -> list[ast.stmt]:
        """Return the top-level statements that Python can read. They are shared: change none."""
        return self.new_body()

    def new_body(self) -> list[ast.stmt]:
        """Parse the top-level statements afresh. Each knows its `file`."""
        body = []
        for index, section in enumerate(self.sections):
            if index not in self.errors and (tree := parse(section.text)):
                if self.offsets[index]:
                    ast.increment_lineno(tree, self.offsets[index])
                for statement in tree.body:
                    vars(statement)["file"] = section.file
                body += tree.body
        return body

    def body_of(self, file: str) -> list[ast.stmt]:
        return [statement for statement in self.body if vars(statement)["file"] == file]

    def text_of(self, file: str) -> str:
        """Return a file's text, or a notebook's cells one below the other."""
        return "\n".join(section.text for section in self.sections if section.file == file)

    def rows_of(self, file: str) -> range:
        own = [index for index, section in enumerate(self.sections) if section.file == file]
        return range(self.offsets[own[0]] + 1, self.offsets[own[-1] + 1] + 1) if own else range(0)

    def rows_around(self, row: int) -> range:
        """Return the rows of the file or cell that holds this one."""
        index = self.index_of(row)
        return range(self.offsets[index] + 1, self.offsets[index + 1] + 1)

    def error_in(self, file: str) -> tuple[int, SyntaxError] | None:
        """Return the file's first syntax error and its row, which is 0 if Python names no line."""
        for index, error in self.errors.items():
            if self.sections[index].file == file:
                last = self.offsets[index + 1]
                return min(self.offsets[index] + error.lineno, last) if error.lineno else 0, error
        return None

    def index_of(self, row: int) -> int:
        """Return the index of the section that holds the row."""
        index = bisect.bisect_left(self.offsets, row) - 1
        return max(0, min(index, len(self.sections) - 1))

    def line(self, row: int) -> str:
        return self.lines[row - 1] if 1 <= row <= len(self.lines) else ""

    def spot(self, row: int) -> Spot:
        index = self.index_of(row)
        section = self.sections[index]
        return Spot(section.file, section.cell, row - self.offsets[index])

    def numbered(self, row: int) -> str:
        """Complete "line ..." with "3", "3 of shapes.py" or "3 of cell 2"."""
        file, cell, line = self.spot(row)
        return line_in_words(line, file if len(self.files) > 1 else "", cell)

    def with_lines(self, lines: Sequence[str]) -> Self:
        """Return a copy with these lines. There must be as many, so that each row stays."""
        stretches = itertools.pairwise(self.offsets)
        sections = (
            section._replace(text="\n".join(lines[start:end]))
            for section, (start, end) in zip(self.sections, stretches, strict=True)
        )
        return replace(self, sections=tuple(sections))

    def with_text(self, row: int, text: str) -> Self:
        """Return a copy with another text for the section that holds the row."""
        index, sections = self.index_of(row), list(self.sections)
        sections[index] = sections[index]._replace(text=text)
        return replace(self, sections=tuple(sections))

    def without_rows(self, first: int, last: int) -> Self:
        """Return a copy with these rows left blank."""
        rows = enumerate(self.lines, 1)
        return self.with_lines(["" if first <= row <= last else line for row, line in rows])

    def rewritten(self, changes: Mapping[Any, str]) -> Self:
        """Put a text in each node's place. It must end in ")", before which lines may break."""
        lines = [line.encode() for line in self.lines]  # columns count bytes
        for node in sorted(changes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
            text = changes[node]
            decorators = getattr(node, "decorator_list", ())
            first = min(part.lineno for part in (node, *decorators))
            last = node.end_lineno or node.lineno
            middle = text[:-1] + "\n" * (last - first) + text[-1]
            before, after = lines[first - 1][: node.col_offset], lines[last - 1]
            new = before + middle.encode() + after[node.end_col_offset :]
            lines[first - 1 : last] = new.split(b"\n")
        return self.with_lines([line.decode() for line in lines])


class Edited(NamedTuple):
    """A version of a program: these top-level statements run in place of those in its files."""

    sources: Sources
    body: tuple[ast.stmt, ...]


def sources_of(source: Sources | Edited) -> Sources:
    return source if isinstance(source, Sources) else source.sources
