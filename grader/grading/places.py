"""Turn the lines of a submission's joined text into lines of its files or cells."""

from collections.abc import Iterator

from grader.intake import Submission
from grader.printable import printable
from grader.record import Place, Problem, Record, StepRecord, TracebackLine, checks_of
from grader.sections import Spot, spot_of, spots

Anywhere = Place | TracebackLine | StepRecord | Problem


def relocate(record: Record, submission: Submission) -> None:
    if any(it.file or it.cell for it in spots(submission.text)):
        for place in _places(record):
            relocate_one(place, submission)


def relocate_one(place: Anywhere, submission: Submission) -> None:
    row = place["line"] or 0
    if (spot := spot_of(submission.text, row)) != Spot(row):
        place["line"], place["row"], place["cell"] = spot.line, row, spot.cell or None
        place["file"] = spot.file or printable(submission.name, 200)


def _places(record: Record) -> Iterator[Anywhere]:
    if record["problem"]:
        yield record["problem"]
    for failure in filter(None, (check["failure"] for check in checks_of(record))):
        yield from failure["where"]
        yield from failure["traceback"]
        yield from failure["steps"]
