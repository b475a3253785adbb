"""Tell the places in a record as people know them: by file or cell, and the line within it."""

from collections.abc import Iterator

from grader.core.printable import printable
from grader.core.record import (
    Place,
    Problem,
    Record,
    SectionRecord,
    StepRecord,
    TracebackLine,
    checks_of,
)
from grader.core.sources import Sources

Anywhere = Place | TracebackLine | StepRecord | Problem


def relocate(record: Record, sources: Sources) -> None:
    if _has_sections(sources):
        name = record["file"]["name"]
        record["sections"] = [
            SectionRecord(
                file=_file(sources, row + 1, name), cell=section.cell or None, row=row + 1
            )
            for section, row in zip(sources.sections, sources.offsets, strict=False)
        ]
        for place in _places(record):
            relocate_one(place, sources, name)


def relocate_one(place: Anywhere, sources: Sources, name: str) -> None:
    """Turn a row into its file or cell and line. `name` is that of the student's file."""
    if (row := place["line"]) and _has_sections(sources) and "row" not in place:
        spot = sources.spot(row)
        place["line"], place["row"], place["cell"] = spot.line, row, spot.cell or None
        place["file"] = _file(sources, row, name)


def _has_sections(sources: Sources) -> bool:
    return len(sources.sections) > 1 or any(section.cell for section in sources.sections)


def _file(sources: Sources, row: int, name: str) -> str:
    spot = sources.spot(row)
    return printable(name, 200) if spot.cell else spot.file


def _places(record: Record) -> Iterator[Anywhere]:
    if record["problem"]:
        yield record["problem"]
    for failure in filter(None, (check["failure"] for check in checks_of(record))):
        yield from failure["where"]
        yield from failure["traceback"]
        yield from failure["steps"]
