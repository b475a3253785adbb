"""Makes each older format of class.json into the next. The file changes at the next run."""

import csv
import json
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.classroom.folder import MANIFEST, SINCE_FORMAT_2, SINCE_FORMAT_3, ClassFolder, stem_of
from grader.classroom.instructor.marks import version_of
from grader.core.errors import InputError

FORMAT = 5
Stored = dict[str, Any]


def migrated(folder: ClassFolder, stored: Stored) -> Stored:
    """Bring it up to date. Format 5 needs no step: it only has keys that format 4 may lack."""
    if stored["format"] not in range(1, FORMAT + 1):
        raise InputError(f"{folder.path} was written by a newer grade; choose another --out")
    for step in (_from_1, _from_2, _from_3)[stored["format"] - 1 :]:
        stored = stored | step(folder, stored)
    return stored


def _from_1(folder: ClassFolder, stored: Stored) -> Stored:
    """Format 1 named no source, had no decisions, and had scores only in grades.csv and records."""
    folder.require_unused(SINCE_FORMAT_2)
    choices = {"due": stored.get("due"), "zero": stored.get("zeroed", ())}
    students = {}
    for row in _rows(folder.path / "grades.csv"):
        state = {"status": row["status"], "score": row["score"], "autograded": row["score"]}
        students[row["student"]] = state | {"file": "", "decision": ("", "", "")}
        if (path := folder.path / "students" / f"{stem_of(row['student'])}.json").exists():
            record = json.loads(path.read_bytes())
            students[row["student"]] |= {
                "autograded": str(record["score"]),
                "file": record["file"]["sha256"],
            }
            choices |= {key: record["options"][key] for key in ("part", "salvage")}
            choices["seed"] = record["case_set"]["seed"] or None
    return {"choices": choices, "rules": "", "students": students, "has_decisions": False}


def _from_2(folder: ClassFolder, stored: Stored) -> Stored:
    """Format 2 did not say where it was, and had only the last run's changes, in changes.csv."""
    folder.require_unused(SINCE_FORMAT_3)
    for state in stored["students"].values():
        columns = zip(("due", "points", "score"), state["decision"], strict=True)
        state["decided"] = {column: value for column, value in columns if value}
    written = datetime.fromtimestamp((folder.path / MANIFEST).stat().st_mtime)
    when = written.astimezone().isoformat(" ", "seconds")
    history = [
        (1, when, [row[key] for key in ("student", "before", "after", "why")], False)
        for row in _rows(folder.path / "changes.csv")
    ]
    return {"folder": "", "history": history, "fresh": len(history)}


def _from_3(folder: ClassFolder, stored: Stored) -> Stored:
    """Format 3's marks were for whichever file counted, and only groups.csv had the groups."""
    students = stored["students"]
    for state in students.values():
        version = version_of(state["file"])
        marks = state.get("marks", {}).items()
        given = [("", item, points, "", version) for item, points in marks if points]
        state |= {"version": version, "given": given, "groups": []}
    for row in _rows(folder.path / "groups.csv"):
        if row["student"] in students:
            students[row["student"]]["groups"].append(row["group"])
    return {"latest": stored["fresh"], "notes": [], "parts": {}, "followed": {}}


def _rows(path: Path) -> list[dict[str, str]]:
    """Read a table that a run wrote, without the apostrophes that guard against formulas."""
    lines = path.read_text("utf-8-sig", "replace").splitlines() if path.exists() else []
    rows = (row for row in csv.DictReader(lines, restval="") if row.get("student"))
    return [{key: text.removeprefix("'") for key, text in row.items() if key} for row in rows]
