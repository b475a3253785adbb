"""A case's files are bytes. They are held as text from which those very bytes come back.

That is UTF-8, in which Python's "surrogateescape" keeps each byte that belongs to no character.
"""

import functools
import posixpath
import re

_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1c-\x1f]")


def file_text(content: str | bytes) -> str:
    return content if isinstance(content, str) else content.decode("utf-8", "surrogateescape")


@functools.lru_cache(maxsize=16)  # so that a batch holds a file once, however many cases have it
def file_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def is_binary(text: str) -> bool:
    return bool(_CONTROL.search(text))


def as_content(text: str) -> str | bytes:
    """Return a file as an author's rule sees it: bytes, unless it is UTF-8."""
    return file_bytes(text) if _STRAY_BYTE.search(text) else text


def readable(text: str) -> str:
    """Return a file's text for people. A binary file is shown as Python writes bytes."""
    if is_binary(text):
        data = file_bytes(text)
        return "".join(f"{data[at : at + 16]!r}\n" for at in range(0, len(data), 16))
    return file_bytes(text).decode("utf-8", "backslashreplace")


def inner_path(name: str) -> str:
    """Return a name inside the case's folder, in its plainest spelling."""
    path = posixpath.normpath(name)
    if path.startswith(("/", "../")) or path in (".", ".."):
        raise ValueError(f"the file {name!r} does not lie within the case's folder")
    return path
