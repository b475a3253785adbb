"""A delimited file that can be changed one cell at a time, leaving every other byte alone.

The csv module cannot do that: it forgets which cells were quoted, and how each line ended.
"""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.core.printable import printable
from grader.submission.intake import encoding_of

DELIMITERS = ",\t;"
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')


@dataclass(frozen=True)
class CsvRow:
    """Holds the cells as `written`, quotes and all, and the `texts` in them."""

    line: int
    written: list[str]
    ending: str
    texts: list[str]

    @cached_property
    def values(self) -> list[str]:
        """Return each text on one line, and fit to be shown."""
        return [printable(" ".join(text.split())) for text in self.texts]

    def __getitem__(self, index: int) -> str:
        return self.values[index] if index < len(self.values) else ""

    @property
    def has_stray_quote(self) -> bool:
        """Tell whether a quote is never closed, or only by one opening a later line's cell."""
        for cell in map(str.strip, self.written):
            closed = _QUOTED.match(cell)
            if cell.startswith('"') and not closed:
                return True
            if closed and closed[0] != cell and re.search("[\r\n]", cell):
                return True
        return False


class CsvTable:
    """A delimited file's rows. UTF-16 or UTF-32 that is cut short raises UnicodeError."""

    def __init__(self, data: bytes, delimiter: str) -> None:
        likeliest = codecs.lookup(encoding_of(data)).name if b"\0" in data else ""
        wide = likeliest.startswith(("utf-16", "utf-32")) and likeliest
        # Bytes that are not UTF-8 pass through unchanged, whatever code page they belong to.
        self._codec = (wide, "surrogatepass") if wide else ("utf-8", "surrogateescape")
        text = data.decode(*self._codec)
        self._body = text.lstrip("\ufeff").rstrip("\0\x1a")
        start = len(text) - len(text.lstrip("\ufeff"))
        self._mark, self._padding = text[:start], text[start + len(self._body) :]
        self.delimiter = delimiter
        self.is_utf8 = not wide and not _NOT_UTF8.search(text)

    def rows(self) -> Iterator[CsvRow]:
        delimiter = re.escape(self.delimiter)
        plain = f"[^{delimiter}\r\n]*+"
        cell = re.compile(f"((?: *+{_QUOTED.pattern})?{plain})({delimiter}|\r\r\n|\r\n?|\n|\\Z)")
        line, written = 1, []
        for match in cell.finditer(self._body):
            written.append(match[1])
            if match[2] != self.delimiter:
                if written != [""] or match[2]:
                    yield CsvRow(line, written, match[2], list(map(self._text, written)))
                line += 1 + sum(text.count("\n") for text in written)
                written = []

    def filled(self, written: Sequence[str], values: Mapping[int, str]) -> list[str]:
        """Return a row's cells as they are written, with these values by their column."""
        cells = [*written, *[""] * (max(values, default=-1) + 1 - len(written))]
        for index, value in values.items():
            was_quoted = cells[index].lstrip().startswith('"')
            must_be = {self.delimiter, *'"\r\n'} & set(value)
            cells[index] = quoted(value) if was_quoted or must_be else value
        return cells

    def rewritten(
        self, changed: Mapping[int, Sequence[str]], added: Sequence[Sequence[str]] = ()
    ) -> bytes:
        """Return the file with other cells on these lines. A row without cells is left out."""
        rows = list(self.rows())
        ending = next((row.ending for row in rows if row.ending), "\r\n")
        last_ending = ending if added else ""
        lines = [
            self.delimiter.join(cells) + (row.ending or last_ending)
            for row in rows
            if (cells := changed.get(row.line, row.written))
        ]
        lines += [self.delimiter.join(cells) + ending for cells in added]
        return (self._mark + "".join(lines) + self._padding).encode(*self._codec)

    @cached_property
    def _code_page(self) -> str:
        """Guess the encoding from the lines that are not UTF-8. New cells always are UTF-8."""
        lines = filter(_NOT_UTF8.search, self._body.splitlines())
        return encoding_of("\n".join(lines).encode(*self._codec))

    def _text(self, written: str) -> str:
        text = written.strip()
        if _QUOTED.fullmatch(text):
            text = text[1:-1].replace('""', '"')
        if _NOT_UTF8.search(text):
            text = text.encode(*self._codec).decode(self._code_page, "replace")
        return re.sub("\r\r\n|\r\n?", "\n", text).strip()


def quoted(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'
