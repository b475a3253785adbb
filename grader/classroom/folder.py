"""The output folder. Every file appears whole or not at all, so a run may be killed at any time."""

import hashlib
import json
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from grader.errors import InputError

FORMAT = 1
_MANIFEST = "class.json"
_UNFINISHED = ".unfinished"
# Files that a run writes only sometimes, and so removes when they would be out of date.
_SWEPT = ("students/*.json", "students/*.html", "gradebook_filled.*", "cases.json")
_ALWAYS_WRITTEN = ("grades.csv", "entries.csv", "similar.csv", "index.html")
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

    def claim(self, assignment: str, due: str | None, zeroed: Collection[str]) -> list[str]:
        """Make the folder ours, unless that would overwrite something that is not.

        Returns a note for each decision of the last run that this one drops.
        """
        last = self._last_run()
        if last.get("assignment", assignment) != assignment:
            raise InputError(f"{self.path} holds another assignment; choose another --out")
        now = {"format": FORMAT, "assignment": assignment, "due": due, "zeroed": sorted(zeroed)}
        self.path.mkdir(parents=True, exist_ok=True)
        write(self.path / _MANIFEST, json.dumps(now) + "\n")
        self.students.mkdir(exist_ok=True)
        dropped = [f"--zero {name}" for name in last.get("zeroed", ()) if name not in zeroed]
        if last.get("due") and not due:
            dropped.append(f"--due {last['due']}")
        return [f"Note: the last run had {option}, and this one does not." for option in dropped]

    def _last_run(self) -> dict[str, Any]:
        manifest = self.path / _MANIFEST
        if not manifest.exists():
            for pattern in (*_ALWAYS_WRITTEN, *_SWEPT):
                for taken in self.path.glob(pattern):
                    raise InputError(f"{taken} would be overwritten; choose another --out")
            return {}
        try:
            last = dict(json.loads(manifest.read_bytes()))
            version, _ = last["format"], last["assignment"]
        except (LookupError, TypeError, ValueError):
            raise InputError(f"{manifest} is not grade's own; choose another --out") from None
        if version != FORMAT:
            raise InputError(f"{self.path} was written by a newer grade; choose another --out")
        return last

    def record(self, student_id: str) -> Path:
        return self.students / f"{stem_of(student_id)}.json"

    def page(self, student_id: str) -> Path:
        return self.students / f"{stem_of(student_id)}.html"

    def sweep(self, current: Collection[Path]) -> None:
        """Remove what an earlier run left that this one did not write."""
        for pattern in (f".*{_UNFINISHED}", f"students/.*{_UNFINISHED}", *_SWEPT):
            for path in self.path.glob(pattern):
                if path not in current:
                    path.unlink(missing_ok=True)
