"""Tell by its content what a file is, when it is not source text."""

import re
from collections.abc import Collection

from grader.submission.intake.text import decode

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
