"""Reads and writes class.json, in which a folder remembers its runs.

Each older format is made into the next on reading. The file changes at the next run.
"""

import csv
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from grader.classroom.choices import Choices
from grader.classroom.folder import MANIFEST, SINCE_FORMAT_2, SINCE_FORMAT_3, ClassFolder, stem_of
from grader.classroom.instructor.marks import Mark, version_of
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


class State(NamedTuple):
    """Holds all that one student's score followed from. `entries` is empty where it is not known.

    `decision` is what applied to the score, and `decided` is all that the instructor's rows said.
    """

    status: str
    score: str
    autograded: str
    attempt: str = ""
    file: str = ""
    entries: str = ""
    penalty: str = "0"
    decision: tuple[str, str, str] = ("", "", "")
    page: str = ""
    decided: Mapping[str, str] = {}
    # What each ruling did, in words; and the points for each item of the rubric.
    rulings: Sequence[str] = ()
    marks: Mapping[str, str] = {}
    # The version of the work, each marker's rows, and the groups that the work is in.
    version: str = ""
    given: Sequence[Mark] = ()
    groups: Sequence[str] = ()
    free_days: int = 0

    @property
    def shown(self) -> str:
        return self.score or self.status


class Change(NamedTuple):
    student: str
    before: str
    after: str
    why: str


class HistoryEvent(NamedTuple):
    """A change in the history. `run` counts the runs that changed anything.

    A `quiet` one is a ruling that left the score as it was.
    """

    run: int
    when: str
    change: Change
    quiet: bool = False


class Manifest(NamedTuple):
    """Holds what class.json keeps of a folder's runs.

    `rules` tells one version of the assignment, and of the grader, from another. Of the last events
    in the `history`, the run reported `fresh` ones. `latest` ones, and the `notes`, go back to the
    last run that changed a score. `parts` has each Part's function by its number, and `followed`
    the present id of each group that a ruling knows by an older one. `moved` has the paths that
    were replaced on reading.
    """

    name: str
    choices: Choices
    rules: str = ""
    students: Mapping[str, State] = {}
    history: Sequence[HistoryEvent] = ()
    fresh: int = 0
    latest: int = 0
    notes: Sequence[str] = ()
    parts: Mapping[str, str] = {}
    followed: Mapping[str, str] = {}
    has_decisions: bool = True
    moved: Sequence[tuple[str, str]] = ()

    @property
    def changes(self) -> list[Change]:
        return [event.change for event in self.last_events(self.fresh) if not event.quiet]

    @property
    def latest_changes(self) -> list[HistoryEvent]:
        return [event for event in self.last_events(self.latest) if not event.quiet]

    def last_events(self, count: int) -> Sequence[HistoryEvent]:
        return self.history[len(self.history) - count :]

    def to_json(self, folder: ClassFolder) -> str:
        stored = {
            "format": FORMAT,
            "assignment": self.name,
            "due": self.choices.due,
            "zeroed": sorted(self.choices.zero),
            "choices": self.choices._asdict(),
            "folder": str(folder.path.resolve()),
            "students": {name: state._asdict() for name, state in self.students.items()},
            **{key: getattr(self, key) for key in ("history", *_PLAIN)},
        }
        return json.dumps(stored) + "\n"


_PLAIN = ("rules", "fresh", "latest", "notes", "parts", "followed")


def last_run(folder: ClassFolder) -> Manifest | None:
    """Recover the folder and read its manifest, for a run that holds the folder's lock."""
    folder.recover()
    if not (manifest := read_manifest(folder)):
        folder.require_unused()
    return manifest


def read_manifest(folder: ClassFolder) -> Manifest | None:
    path = folder.path / MANIFEST
    if not path.exists():
        return None
    try:
        return _manifest(folder, migrated(folder, json.loads(path.read_bytes())))
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"{path} is not grade's own; choose another --out") from None


def _manifest(folder: ClassFolder, stored: dict[str, Any]) -> Manifest:
    old = Choices.from_json(stored["choices"])
    new = old.moved(stored["folder"], folder.path.resolve())
    return Manifest(
        name=stored["assignment"],
        choices=new,
        students={
            name: State(**state)._replace(given=[Mark(*mark) for mark in state["given"]])
            for name, state in stored["students"].items()
        },
        history=[
            HistoryEvent(run, when, Change(*change), quiet)
            for run, when, change, quiet in stored["history"]
        ],
        has_decisions=stored.get("has_decisions", True),
        moved=[(str(was), str(now)) for was, now in zip(old, new, strict=True) if was != now],
        **{key: stored[key] for key in _PLAIN},
    )
