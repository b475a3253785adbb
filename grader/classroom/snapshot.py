"""What a folder remembers of its runs, in class.json."""

import csv
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from grader.classroom.choices import Choices
from grader.classroom.folder import MANIFEST, SINCE_FORMAT_2, SINCE_FORMAT_3, ClassFolder, stem_of
from grader.errors import InputError

FORMAT = 3


class State(NamedTuple):
    """All that one student's score followed from. `entries` is empty where it is not known.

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

    @property
    def shown(self) -> str:
        return self.score or self.status


class Change(NamedTuple):
    student: str
    before: str
    after: str
    why: str


class Event(NamedTuple):
    """A change in the history. `run` counts the runs that changed anything.

    A `quiet` one is a ruling that left the score as it was.
    """

    run: int
    when: str
    change: Change
    quiet: bool = False


class Snapshot(NamedTuple):
    """`rules` tells one version of the assignment, and of the grader, from another.

    `fresh` counts the last events, which this run reported. `earlier` has the choices before it,
    if it named a new source and so dropped options. `moved` has the paths that were replaced.
    """

    name: str
    choices: Choices
    rules: str
    students: Mapping[str, State]
    history: Sequence[Event] = ()
    fresh: int = 0
    earlier: Choices | None = None
    format: int = FORMAT
    moved: Sequence[tuple[str, str]] = ()

    @property
    def changes(self) -> list[Change]:
        return [it.change for it in self.fresh_events if not it.quiet]

    @property
    def fresh_events(self) -> Sequence[Event]:
        return self.history[len(self.history) - self.fresh :]

    def to_json(self, folder: ClassFolder) -> str:
        stored = {
            "format": FORMAT,
            "assignment": self.name,
            "due": self.choices.due,
            "zeroed": sorted(self.choices.zero),
            "choices": self.choices._asdict(),
            "earlier": self.earlier and self.earlier._asdict(),
            "folder": str(folder.path.resolve()),
            "rules": self.rules,
            "students": {name: state._asdict() for name, state in self.students.items()},
            "history": self.history,
            "fresh": self.fresh,
        }
        return json.dumps(stored) + "\n"


def timestamp(moment: datetime) -> str:
    return moment.astimezone().isoformat(" ", "seconds")


def last_run(folder: ClassFolder) -> Snapshot | None:
    folder.recover()
    manifest = folder.path / MANIFEST
    if not manifest.exists():
        folder.require_unused()
        return None
    try:
        stored = json.loads(manifest.read_bytes())
        if stored["format"] == 1:
            return _from_format_1(folder, stored)
        if stored["format"] == 2:
            stored |= _missing_in_format_2(folder, stored)
        elif stored["format"] != FORMAT:
            raise InputError(f"{folder.path} was written by a newer grade; choose another --out")
        return _snapshot(folder, stored)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"{manifest} is not grade's own; choose another --out") from None


def _snapshot(folder: ClassFolder, stored: dict[str, Any]) -> Snapshot:
    def choices(table: dict[str, Any]) -> Choices:
        return Choices(**table)._replace(zero=tuple(table["zero"]))

    old = choices(stored["choices"])
    new = old.moved(stored["folder"], folder.path.resolve())
    return Snapshot(
        name=stored["assignment"],
        choices=new,
        rules=stored["rules"],
        students={name: State(**state) for name, state in stored["students"].items()},
        history=[
            Event(run, when, Change(*it), quiet) for run, when, it, quiet in stored["history"]
        ],
        fresh=stored["fresh"],
        earlier=stored["earlier"] and choices(stored["earlier"]),
        format=stored["format"],
        moved=[(str(was), str(now)) for was, now in zip(old, new, strict=True) if was != now],
    )


def _missing_in_format_2(folder: ClassFolder, stored: dict[str, Any]) -> dict[str, Any]:
    """It did not say where it was, and had only the last run's changes, in changes.csv."""
    folder.require_unused(SINCE_FORMAT_3)
    for state in stored["students"].values():
        columns = zip(("due", "points", "score"), state["decision"], strict=True)
        state["decided"] = {column: value for column, value in columns if value}
    when = timestamp(datetime.fromtimestamp((folder.path / MANIFEST).stat().st_mtime))
    rows = _rows(folder.path / "changes.csv")
    history = [
        (1, when, [row[key].removeprefix("'") for key in Change._fields], False) for row in rows
    ]
    return {"folder": "", "history": history, "fresh": len(history), "earlier": None}


def _rows(path: Path) -> list[dict[str, str]]:
    lines = path.read_text("utf-8-sig", "replace").splitlines() if path.exists() else []
    return [row for row in csv.DictReader(lines) if row.get("student")]


def _from_format_1(folder: ClassFolder, stored: dict[str, Any]) -> Snapshot:
    """It named no source, and had the scores only in grades.csv and the records."""
    folder.require_unused((*SINCE_FORMAT_2, *SINCE_FORMAT_3))
    choices = Choices(due=stored.get("due"), zero=tuple(stored.get("zeroed", ())))
    states = {}
    for row in _rows(folder.path / "grades.csv"):
        name = row["student"].removeprefix("'")
        states[name] = State(row["status"], row["score"], row["score"])
        if (path := folder.path / "students" / f"{stem_of(name)}.json").exists():
            record = json.loads(path.read_bytes())
            states[name] = states[name]._replace(
                autograded=str(record["score"]), file=record["file"]["sha256"]
            )
            options, seed = record["options"], record["case_set"]["seed"] or None
            choices = choices._replace(part=options["part"], salvage=options["salvage"], seed=seed)
    return Snapshot(stored["assignment"], choices, "", states, format=1)
