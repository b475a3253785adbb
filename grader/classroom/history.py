"""What a folder remembers of its last run, and why a student's score has changed since."""

import csv
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from grader.classroom.folder import MANIFEST, SINCE_FORMAT_2, ClassFolder, stem_of
from grader.errors import InputError

FORMAT = 2


class Choices(NamedTuple):
    """The source and options of a run. Paths are absolute."""

    source: str = ""
    assignment: str = "battleship"
    due: str | None = None
    late: str | None = None
    gradebook: str | None = None
    column: str | None = None
    zero: tuple[str, ...] = ()
    part: int | None = None
    seed: int | None = None
    salvage: bool = False
    allow_unconfined: bool = False

    def flags(self) -> dict[str, str]:
        """Each option that is set, as it is typed."""
        flags = {f"zero {name}": f"--zero {name}" for name in self.zero}
        for key, value in self._asdict().items():
            if key in ("source", "assignment", "zero") or value is None or value is False:
                continue
            flag = f"--{key.replace('_', '-')}"
            flags[key] = flag if value is True else f"{flag} {value}"
        return flags


class State(NamedTuple):
    """All that one student's score followed from. `entries` is empty where it is not known."""

    status: str
    score: str
    autograded: str
    attempt: str = ""
    file: str = ""
    entries: str = ""
    penalty: str = "0"
    decision: tuple[str, str, str] = ("", "", "")
    page: str = ""

    @property
    def shown(self) -> str:
        return self.score or self.status


class Snapshot(NamedTuple):
    """`rules` tells one version of the assignment, and of the grader, from another."""

    name: str
    choices: Choices
    rules: str
    students: Mapping[str, State]

    def to_json(self) -> str:
        stored = {
            "format": FORMAT,
            "assignment": self.name,
            "due": self.choices.due,
            "zeroed": sorted(self.choices.zero),
            "choices": self.choices._asdict(),
            "rules": self.rules,
            "students": {name: state._asdict() for name, state in self.students.items()},
        }
        return json.dumps(stored) + "\n"


class Change(NamedTuple):
    student: str
    before: str
    after: str
    why: str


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
        if stored["format"] != FORMAT:
            raise InputError(f"{folder.path} was written by a newer grade; choose another --out")
        choices = Choices(**stored["choices"])
        states = {name: State(**state) for name, state in stored["students"].items()}
        return Snapshot(
            stored["assignment"],
            choices._replace(zero=tuple(choices.zero)),
            stored["rules"],
            states,
        )
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"{manifest} is not grade's own; choose another --out") from None


def _from_format_1(folder: ClassFolder, stored: dict[str, Any]) -> Snapshot:
    """It named no source, and had the scores only in grades.csv and the records."""
    folder.require_unused(SINCE_FORMAT_2)
    choices = Choices(due=stored.get("due"), zero=tuple(stored.get("zeroed", ())))
    states, grades = {}, folder.path / "grades.csv"
    lines = grades.read_text("utf-8-sig", "replace").splitlines() if grades.exists() else []
    for row in filter(lambda it: it.get("student"), csv.DictReader(lines)):
        name = row["student"].removeprefix("'")
        states[name] = State(row["status"], row["score"], row["score"])
        if (path := folder.path / "students" / f"{stem_of(name)}.json").exists():
            record = json.loads(path.read_bytes())
            states[name] = states[name]._replace(
                autograded=str(record["score"]), file=record["file"]["sha256"]
            )
            options, seed = record["options"], record["case_set"]["seed"] or None
            choices = choices._replace(part=options["part"], salvage=options["salvage"], seed=seed)
    return Snapshot(stored["assignment"], choices, "", states)


def changes(last: Snapshot | None, now: Snapshot) -> Iterator[Change]:
    for name in sorted({*last.students, *now.students}) if last else ():
        assert last
        old, new = last.students.get(name), now.students.get(name)
        if not (old and new):
            why = "a new file" if new else "no longer in the download"
            yield Change(name, old.shown if old else "", new.shown if new else "", why)
        elif (old.status, old.score) != (new.status, new.score):
            reasons = list(_reasons(name, old, new, last, now)) or ["graded again"]
            if old.shown == new.shown:
                reasons.append(f"now {new.status}")
            yield Change(name, old.shown, new.shown, "; ".join(reasons))


def _reasons(name: str, old: State, new: State, last: Snapshot, now: Snapshot) -> Iterator[str]:
    before, after = last.choices.flags(), now.choices.flags()

    def options(*keys: str) -> list[str]:
        return [
            f"option dropped: {before[key]}"
            if key not in after
            else f"option {'changed' if key in before else 'added'}: {after[key]}"
            for key in keys
            if before.get(key) != after.get(key)
        ]

    timing = options("due", "late")
    moved = old.decision[0] != new.decision[0]
    same_attempt = old.attempt == new.attempt or (not old.entries and not (timing or moved))
    if (old.entries and old.entries != new.entries) or (
        same_attempt and old.file and old.file != new.file
    ):
        yield "a new file"
    if old.file == new.file and old.autograded != new.autograded:
        if grading := options("part", "seed", "salvage"):
            yield from grading
        elif last.rules != now.rules:
            yield "changed rules"
    if (old.penalty, old.attempt, old.status == "late") != (
        new.penalty,
        new.attempt,
        new.status == "late",
    ):
        yield from timing
    yield from options(f"zero {name}")
    for column, was, is_ in zip(
        ("due", "points", "score"), old.decision, new.decision, strict=True
    ):
        if was != is_:
            yield f"a decision: {column} {is_}" if is_ else f"a decision withdrawn: {column} {was}"
