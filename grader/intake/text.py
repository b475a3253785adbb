"""From the bytes that an editor saved to the text that the student saw."""

import io
import json
import re
import tokenize
from itertools import islice

from grader.sections import is_heading
from grader.syntax import parse

_CODING_LINE = re.compile(r"[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)", re.ASCII)
# What editors and spreadsheets save.
_NARROW = ("cp1252", "cp932", "cp950", "gb18030", "cp949")
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,20}(?:[\x80-\xff].?)+[A-Za-z]*")
_ENOUGH_WORDS = 500


def encodings(data: bytes) -> list[str]:
    """The codecs that can read these bytes, if they are not UTF-8, the likeliest first."""
    if b"\0" in data.rstrip(b"\0\x1a"):
        wide = json.detect_encoding(data)  # by its mark, or by where its first zeros are
        return [] if wide.startswith("utf-8") else [wide]
    import chardet

    # A few foreign words would be lost among much code.
    words = b" ".join(_FOREIGN_WORD.findall(data)[:_ENOUGH_WORDS])
    found = (
        chardet.detect_all(words, ignore_threshold=True, include_encodings=_NARROW) if words else []
    )
    return [*_declared(data), *(it["encoding"] for it in found if it["encoding"])]


def _declared(data: bytes) -> list[str]:
    """The codec of a coding line, if it reads the file."""
    try:
        name, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        data.decode(name)
    except (LookupError, SyntaxError, ValueError):
        return []
    return [name]


def decode(data: bytes) -> str:
    """The text of a source file, with "\\n" line ends. Never raises."""
    text = _tidy(data.decode("utf-8", "replace"))
    if "\ufffd" not in text and "\0" not in text:
        return text
    readings = [_tidy(data.decode(it, "replace")) for it in encodings(data)] or [text]
    # A few foreign letters among much code fit several codecs. The right one leaves Python, and
    # does not spell out in several letters a symbol that was pasted in as UTF-8.
    valid = [*islice(filter(parse, readings), 1), *filter(parse, [text])]
    return min(valid, key=len, default=readings[0])


def _tidy(text: str) -> str:
    """Without a byte-order mark, and without the padding that some transfers add."""
    text = re.sub("\r\r\n|\r\n?", "\n", text.lstrip("\ufeff"))
    body = text.rstrip("\0\x1a\ufffd\n")
    return body + "\n" * text.count("\n", len(body))


def header_lines(text: str) -> list[str]:
    """The words of the comments before the first code, without shebang, coding line or blanks."""
    found = []
    for number, raw in enumerate(text.split("\n")):
        line = raw.strip()
        if line and not line.startswith("#"):
            break
        if is_heading(line) or (number < 2 and (line.startswith("#!") or _CODING_LINE.match(line))):
            continue
        if words := line.strip("#").strip():
            found.append(words)
    return found
