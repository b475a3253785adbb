"""From the bytes that an editor saved to the text that the student saw."""

import codecs
import re

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_STRAY_BYTES = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}
_CODING_LINE = re.compile(r"[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)", re.ASCII)
# The fallback reads the first two as well, and keeps any UTF-8; the others would rewrite code.
_NOT_FOLLOWED = {"cp1252", "iso8859-1", "unicode-escape", "raw-unicode-escape"}


def decode(data: bytes) -> str:
    """The text of a source file, with "\\n" line ends. Never raises."""
    if encoding := wide_encoding(data):
        # An odd byte at the end is padding, not half a character.
        text = data[: len(data) // 2 * 2].decode(encoding, "replace")
    else:
        text = _decode_narrow(data)
    text = text.lstrip("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    body = text.rstrip("\0\x1a\n")
    return body + "\n" * text.count("\n", len(body))


def wide_encoding(data: bytes) -> str | None:
    """The UTF-16 or UTF-32 codec that a byte-order mark, or a NUL in every other byte, shows."""
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    body = data.rstrip(b"\0\x1a")
    if b"\0" not in body:
        return None
    even, odd = body[::2].count(0), body[1::2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(body) // 8):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _decode_narrow(data: bytes) -> str:
    """Valid UTF-8 is hardly ever an accident, so it outranks a coding line."""
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return _as_declared(data) or data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)


def _as_declared(data: bytes) -> str | None:
    """The text in the codec that its coding line names, if that codec can be right."""
    for line in data[:1024].splitlines()[:2]:
        if declared := _CODING_LINE.match(line.decode("latin-1")):
            try:
                if codecs.lookup(declared[1]).name in _NOT_FOLLOWED:
                    return None
                text = data.decode(declared[1])
            except (LookupError, ValueError):
                return None
            return text if "coding" in text[:1024] else None
    return None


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
