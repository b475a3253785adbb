"""The output folder. Every file appears whole or not at all, so a run may be killed at any time."""

import hashlib
import json
import os
import re
from collections.abc import Collection
from pathlib import Path

from grader.errors import InputError

FORMAT = 1
_MANIFEST = "class.json"
_UNFINISHED = ".unfinished"
_OUR_FILES = ("grades.csv", "entries.csv", "similar.csv", "index.html", "students", "cases.json")
_SAFE_STEM = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z0-9_][a-z0-9_.-]{0,59}")


def stem_of(student_id: str) -> str:
    """A file name that is safe on every system, and differs even where ids differ only in case."""
    if _SAFE_STEM.fullmatch(student_id):
        return student_id
    slug = re.sub(r"[^a-z0-9]+", "_", student_id.lower())[:40]
    return f"{slug}~{hashlib.sha256(ascii(student_id).encode()).hexdigest()[:8]}"


def write(path: Path, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return
    unfinished = path.with_name(f".{path.name}.{os.getpid()}{_UNFINISHED}")
    unfinished.write_bytes(data)
    unfinished.replace(path)


class ClassFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.students = path / "students"

    def claim(self, assignment: str) -> None:
        """Make the folder ours, unless that would overwrite something that is not."""
        manifest = self.path / _MANIFEST
        ours = {"format": FORMAT, "assignment": assignment}
        if manifest.exists():
            try:
                found = json.loads(manifest.read_bytes())
                theirs = {key: found[key] for key in ours}
            except (LookupError, TypeError, ValueError):
                raise InputError(f"{manifest} is not grade's own; choose another --out") from None
            if theirs["format"] != FORMAT:
                raise InputError(f"{self.path} was written by a newer grade; choose another --out")
            if theirs != ours:
                raise InputError(f"{self.path} holds another assignment; choose another --out")
        elif taken := [name for name in _OUR_FILES if (self.path / name).exists()]:
            raise InputError(f"{self.path / taken[0]} would be overwritten; choose another --out")
        self.path.mkdir(parents=True, exist_ok=True)
        write(manifest, json.dumps(ours) + "\n")
        self.students.mkdir(exist_ok=True)

    def record(self, student_id: str) -> Path:
        return self.students / f"{stem_of(student_id)}.json"

    def page(self, student_id: str) -> Path:
        return self.students / f"{stem_of(student_id)}.html"

    def sweep(self, current: Collection[Path]) -> None:
        """Remove what an earlier run left that this one did not write."""
        patterns = (
            *(f".*{_UNFINISHED}", f"students/.*{_UNFINISHED}"),
            *("students/*.json", "students/*.html", "gradebook_filled.*", "cases.json"),
        )
        for pattern in patterns:
            for path in self.path.glob(pattern):
                if path not in current:
                    path.unlink(missing_ok=True)
