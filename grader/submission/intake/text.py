"""Turn the bytes that an editor saved into the text that the student saw.

A file that is not source text is told by its content.
"""

import functools
import re
from collections.abc import Collection

HEAD_BYTES = 4096
ZIP, NOTEBOOK = "a zip archive", "a Jupyter notebook"

_ZIP_SIGNATURE = rb"PK(\x03\x04|\x05\x06|\x07\x08)"
_BY_BYTES = {
    _ZIP_SIGNATURE: ZIP,
    rb"\s*%PDF-": "a PDF document",
    rb"\xd0\xcf\x11\xe0": "a Word or other Office document",
    rb".[\x0c-\x0f]\r\n[\0-\x03]\0\0\0|\x03\xf3\r\n": "a compiled Python file (.pyc)",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM....\0\0\0\0|II\*\0|MM\0\*": "an image",
    rb"RIFF....WEBP|\0\0\0.ftyp(hei[cx]|mif1|avif)": "an image",
    rb"Rar!\x1a": "a RAR archive",
    rb"7z\xbc\xaf": "a 7-Zip archive",
    rb"\x1f\x8b": "a gzip archive",
    rb"BZh\d1AY": "a bzip2 archive",
    rb"\xfd7zXZ": "an xz archive",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb".{257}ustar(\0|  \0)": "a tar archive",
    rb"L\0\0\0\x01\x14\x02\0|book\0\0\0\0mark": "a shortcut to another file",
    rb"\0\x05\x16\x07": "a macOS side file",
}
_BY_TEXT = {
    r"\{\\rtf": "a Word or TextEdit document (RTF)",
    r'\{\s*"(cells|metadata|nbformat|nbformat_minor)"\s*:': NOTEBOOK,
    r"(?i)<(!doctype html|html|head|body)\b": "a web page",
    r"<\?xml\b": "an XML document",
}
_BY_ZIP_ENTRY = {
    "word/document.xml": "a Word document",
    "xl/workbook.xml": "an Excel workbook (.xlsx)",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "META-INF/manifest.xml": "an OpenDocument (LibreOffice) file",
    "content.xml": "an OpenDocument (LibreOffice) file",
    "Index/Document.iwa": "an Apple Pages or Numbers document",
}
_CONTROL = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")


def kind_of(data: bytes) -> str | None:
    """Return a name such as "a PDF document", or None for plain text. The first 4 KB decide."""
    head = data[:HEAD_BYTES]
    for signature, kind in _BY_BYTES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    text = decode(head).lstrip()
    for opening, kind in _BY_TEXT.items():
        if re.match(opening, text):
            return kind
    # Random bytes are a tenth control characters; a stray one does not spoil a source file.
    if len(_CONTROL.findall(text)) > 2 + len(text) // 25:
        return "a binary file"
    return None


def is_a_zip(data: bytes) -> bool:
    return bool(re.match(_ZIP_SIGNATURE, data))


def kind_of_zip(paths: Collection[str]) -> str | None:
    """Return the kind of document that a zip with these entries really is, if any."""
    return next((kind for path, kind in _BY_ZIP_ENTRY.items() if path in paths), None)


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
