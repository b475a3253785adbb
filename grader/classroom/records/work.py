"""Keeps what a marker reads of a student's work: the graded code, other files and the notebook."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from grader.classroom.folder import ClassFolder
from grader.classroom.instructor.lines import Lines
from grader.classroom.records.storing import WORK, kept_record
from grader.core.printable import printable, shown_line
from grader.core.staging import write
from grader.submission.intake import MAX_FILE_BYTES, Submission, decode, kind_of

MOST_OTHER_FILES = 30
MOST_OTHER_LINES = 2000


class Section(NamedTuple):
    """A file or a cell, which comments know by its `name`. `row` is 0 outside the record."""

    name: str
    heading: str
    lines: list[str]
    row: int = 0

    @property
    def is_python(self) -> bool:
        return bool(self.row) or self.name.endswith(".py")


class KeptWork(NamedTuple):
    """Holds what is stored of a student's work beside the record.

    `texts` has the lines of each file that the record lacks, and `notebooks` each one's JSON.
    `unshown` are the paths of the other files.
    """

    texts: dict[str, list[str]]
    unshown: list[str]
    notebooks: dict[str, str]


def keep_work(folder: ClassFolder, key: str, submission: Submission) -> None:
    """Store what the record leaves out, unless an earlier run has."""
    if (path := folder.kept(key, WORK)).exists():
        return
    files = dict(sorted(submission.others, key=lambda file: not file[0].endswith(".py")))
    if tests := submission.tests:
        files = {tests.role or tests.name: tests.data} | files
    work = KeptWork({}, [], {})
    for name, data in files.items():
        has_room = len(work.texts) < MOST_OTHER_FILES and len(data) <= MAX_FILE_BYTES
        lines = decode(data).rstrip().split("\n") if has_room and not kind_of(data) else []
        if 0 < len(lines) <= MOST_OTHER_LINES:
            work.texts[printable(name)] = list(map(shown_line, lines))
        else:
            work.unshown.append(printable(name))
    for file in submission.files:
        if file.notebook:
            work.notebooks[printable(file.name)] = decode(file.notebook)
    write(path, json.dumps(work))


def kept_work(folder: ClassFolder, key: str) -> KeptWork:
    """Return what is stored. That is nothing in a folder that an older version ran last."""
    try:
        return KeptWork(*json.loads(folder.kept(key, WORK).read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):
        return KeptWork({}, [], {})


def sections_of(folder: ClassFolder, key: str) -> list[Section]:
    """Return all that can be commented on, with the graded code first."""
    record = kept_record(folder, key)
    source, starts = record["source"], record.get("sections", [])
    sections = [] if starts else [Section("", record["file"]["name"], source, 1)]
    ends = [*(start["row"] for start in starts[1:]), len(source) + 1]
    for start, end in zip(starts, ends, strict=False):
        name = f"cell {start['cell']}" if start["cell"] else start["file"]
        heading = name.capitalize() if start["cell"] else name
        sections.append(Section(name, heading, source[start["row"] - 1 : end - 1], start["row"]))
    graded = {section.name for section in sections}
    others = kept_work(folder, key).texts.items()
    return sections + [Section(name, name, lines) for name, lines in others if name not in graded]


def section_with(lines: Lines, sections: Sequence[Section]) -> Section | None:
    """Find the file or cell that has these lines. Letter case counts only between namesakes."""
    wanted = lines.section.casefold()
    alike = [own for own in sections if wanted in (own.name.casefold(), own.heading.casefold())]
    alike.sort(key=lambda section: section.name != lines.section)
    return alike[0] if alike and lines.last <= len(alike[0].lines) else None


def why_not_found(lines: Lines, sections: Sequence[Section]) -> str:
    """Say that these lines do not exist, and which do."""
    existing = [str(Lines(1, len(own.lines), own.name)) for own in sections if own.lines]
    more = ", and more" if existing[8:] else ""
    return f"this student's work has no {lines}. It has {', '.join(existing[:8])}{more}."
