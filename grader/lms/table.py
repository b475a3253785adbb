"""A delimited file that can be changed one cell at a time, leaving every other byte alone.

The csv module cannot do that: it forgets which cells were quoted, and how each line ended.
"""

import codecs
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from grader.intake import decode, encoding_of
from grader.printable import printable

DELIMITERS = ",\t;"


@dataclass(frozen=True)
class Row:
    """The cells as written, quotes and all, and what they say."""

    line: int
    written: list[str]
    ending: str
    values: list[str]

    def __getitem__(self, index: int) -> str:
        return self.values[index] if index < len(self.values) else ""

    @property
    def has_stray_quote(self) -> bool:
        return any(
            cell.lstrip(" ").startswith('"') and cell.count('"') % 2 for cell in self.written
        )


class Table:
    """Raises UnicodeError for UTF-16 or UTF-32 that is cut short."""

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
        self.is_utf8 = not wide and not re.search("[\udc80-\udcff]", text)

    def rows(self) -> Iterator[Row]:
        plain = f"[^{self.delimiter}\r\n]*+"
        cell = re.compile(
            f'((?: *+"(?:[^"]++|"")*+")?{plain})({self.delimiter}|\r\r\n|\r\n?|\n|\\Z)'
        )
        line, written = 1, []
        for match in cell.finditer(self._body):
            written.append(match[1])
            if match[2] != self.delimiter:
                yield Row(line, written, match[2], [_value(text) for text in written])
                line += 1 + sum(text.count("\n") for text in written)
                written = []

    def with_cells(self, header: Row, values: Mapping[int, Mapping[int, str]]) -> bytes:
        """The file from its header on, with these values by their row's line and their column."""
        lines = []
        for row in self.rows():
            if row.line < header.line:
                continue
            cells = row.written
            for index, value in values.get(row.line, {}).items():
                cells = cells + [""] * (index + 1 - len(cells))
                quoted = cells[index].lstrip().startswith('"') or {self.delimiter, '"'} & set(value)
                cells[index] = '"' + value.replace('"', '""') + '"' if quoted else value
            lines.append(self.delimiter.join(cells) + row.ending)
        return (self._mark + "".join(lines) + self._padding).encode(*self._codec)


def _value(written: str) -> str:
    text = written.strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"')
    if re.search("[\udc80-\udcff]", text):
        text = decode(
            re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", text).encode(errors="surrogateescape")
        )
    return printable(" ".join(text.split()))
