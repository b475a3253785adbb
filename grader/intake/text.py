"""From the bytes that an editor saved to the text that the student saw."""

import re
from itertools import islice

from grader.syntax import parse

_CODING_LINE = re.compile(r"[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)", re.ASCII)
# What editors and spreadsheets save, the commonest first.
_ENCODINGS = "utf_8 cp1252 cp932 cp950 gb18030 cp949 latin_1"
_WIDE = "utf_32 utf_16 utf_16_le utf_16_be"


def encodings(data: bytes) -> list[str]:
    """The codecs that can read these bytes, the likeliest first."""
    from charset_normalizer import from_bytes, utils

    named = [*filter(None, [utils.any_specified_encoding(data[:200])]), *_ENCODINGS.split()]
    if b"\0" in data.rstrip(b"\0\x1a"):
        whole = data[: len(data) // 2 * 2]  # an odd byte is padding, not half a character
        wide = from_bytes(whole, threshold=9, cp_isolation=_WIDE.split())
        return [match.encoding for match in wide]
    matches = from_bytes(data, threshold=1, cp_isolation=named)
    return [name for name in named if any(name in it.could_be_from_charset for it in matches)]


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
        if number < 2 and (line.startswith("#!") or _CODING_LINE.match(line)):
            continue
        if words := line.strip("#").strip():
            found.append(words)
    return found
