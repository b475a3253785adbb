"""Keep a built-in assignment's packed cases beside its bytecode, since loading beats building.

Only built-in ones: their cases follow from their files alone, which an author's rules may not.
"""

import contextlib
import marshal
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from grader.assignment.assignment import BUILT_IN, PACKAGE, Assignment
from grader.core.cases.batch import Batch, StoredBatch

# By a check's id: its cases, and how many of them are enumerated.
Gathered = Mapping[str, tuple[Batch, int]]
_PACKERS = ("core/cases/batch.py", "core/cases/case.py", "core/arguments.py", "core/version.py")


def load(assignment: Assignment, suite_id: str) -> Gathered | None:
    if assignment.folder.parent != BUILT_IN:
        return None
    try:
        key, rows = marshal.loads(_path(assignment).read_bytes())
    except (EOFError, OSError, TypeError, ValueError):
        return None
    if key != _key(suite_id):
        return None
    return {
        name: (StoredBatch(packed, count, assignment.classes), enumerated)
        for name, packed, count, enumerated in rows
    }


def save(assignment: Assignment, suite_id: str, gathered: Gathered) -> None:
    if assignment.folder.parent != BUILT_IN:
        return
    if not all(batch.is_plain for batch, _ in gathered.values()):
        return
    rows = [
        (name, batch.packed, batch.count, enumerated)
        for name, (batch, enumerated) in gathered.items()
    ]
    path = _path(assignment)
    unfinished = path.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):  # as with bytecode, a folder that is read-only is no fault
        path.parent.mkdir(exist_ok=True)
        unfinished.write_bytes(marshal.dumps((_key(suite_id), rows)))
        unfinished.replace(path)


def _path(assignment: Assignment) -> Path:
    return assignment.folder / "__pycache__" / f"cases.{sys.implementation.cache_tag}.packed"


def _key(suite_id: str) -> list[object]:
    return [suite_id, *((PACKAGE / name).read_bytes() for name in _PACKERS)]
