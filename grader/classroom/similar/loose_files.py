"""Reads the Python files and notebooks under a folder, for a copy check by itself."""

from collections.abc import Collection
from pathlib import Path

from grader.core.errors import InputError
from grader.submission.intake import (
    MAX_FILE_BYTES,
    MAX_NOTEBOOK_BYTES,
    Member,
    Refused,
    decode,
    read_notebook,
    walk,
)

_MAX_ENTRIES = 200_000


def python_files(folder: Path, handouts: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Return each file's text by its path, and a note for each one left out.

    A file that equals one of the `handouts`, such as the driver, is nobody's work.
    """
    texts, notes = {}, []
    try:
        with walk(folder, _MAX_ENTRIES) as members:
            for member in members:
                if member.name.lower().endswith((".py", ".ipynb")) and not member.clutter:
                    try:
                        text = _text_of(member)
                    except Refused as refusal:
                        notes.append(f"Left out: {member.path} {refusal}.")
                    else:
                        if text not in handouts:
                            texts[member.path] = text
    except Refused as refusal:
        raise InputError(f"{folder} {refusal}.") from None
    return texts, notes


def _text_of(member: Member) -> str:
    is_a_notebook = member.name.lower().endswith(".ipynb")
    most = MAX_NOTEBOOK_BYTES if is_a_notebook else MAX_FILE_BYTES
    if member.size > most:
        raise Refused(f"is larger than {most // 1024:,} KB")
    data = member.read(most)
    return (
        read_notebook(member.name, data)[0].text[:MAX_FILE_BYTES] if is_a_notebook else decode(data)
    )
