"""Turn the bytes that an editor saved into the text that the student saw."""

import functools
import re

_CODING_LINE = re.compile(r"[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)", re.ASCII)
# These are made of plain ASCII, so that code such as `~{` can look like them.
_NEVER_SAVED = ("hz", "utf-7", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr")


@functools.lru_cache(maxsize=2)
def encoding_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_NEVER_SAVED,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )
    return found["encoding"] or "utf-8"


def is_guessed(data: bytes) -> bool:
    """Return whether the file is in no form of Unicode, and has no line that names its encoding."""
    opening = data[:1000].decode("ascii", "replace").splitlines()[:2]
    is_unicode = encoding_of(data).lower().startswith(("utf", "ascii"))
    return not (is_unicode or any(map(_CODING_LINE.match, opening)))


def decode(data: bytes) -> str:
    """Return the text of a source file, with "\\n" line ends. This never raises."""
    return _tidy(data.decode(encoding_of(data), "replace"))


def _tidy(text: str) -> str:
    """Remove a byte-order mark, and the padding that some transfers add."""
    text = re.sub("\r\r\n|\r\n?", "\n", text.lstrip("\ufeff"))
    body = text.rstrip("\0\x1a\ufffd\n")
    return body + "\n" * text.count("\n", len(body))


def header_lines(text: str) -> list[str]:
    """Return the words of the comments before any code, without shebang, coding line or blanks."""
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
