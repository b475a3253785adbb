"""The Python files under a folder, for a copy check by itself."""

from collections.abc import Collection
from pathlib import Path

from grader.errors import InputError
from grader.intake import MAX_FILE_BYTES, Refused, decode, walk

_MAX_ENTRIES = 200_000


def python_files(folder: Path, handouts: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Each file's text by its path, and a note for each one left out.

    A file that equals one of the `handouts`, such as the driver, is nobody's work.
    """
    texts, notes = {}, []
    try:
        with walk(folder, _MAX_ENTRIES) as members:
            for member in members:
                if member.name.lower().endswith(".py") and not member.clutter:
                    try:
                        if member.size > MAX_FILE_BYTES:
                            raise Refused(f"is larger than {MAX_FILE_BYTES // 1024} KB")
                        text = decode(member.read(MAX_FILE_BYTES))
                    except Refused as refusal:
                        notes.append(f"Left out: {member.path} {refusal}.")
                    else:
                        if text not in handouts:
                            texts[member.path] = text
    except Refused as refusal:
        raise InputError(f"{folder} {refusal}.") from None
    return texts, notes
