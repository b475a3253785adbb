"""Reads and writes class.json, in which a folder remembers its runs."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from grader.classroom.choices import Choices
from grader.classroom.folder import MANIFEST, ClassFolder
from grader.classroom.instructor.marks import Mark
from grader.classroom.migrations import FORMAT, migrated
from grader.core.errors import InputError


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
