"""The dashboard: what to teach next, and whom to talk to."""

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from grader.authoring.part import Check
from grader.classroom.choices import Choices
from grader.classroom.folder import stem_of
from grader.classroom.likeness import Likeness
from grader.classroom.snapshot import Change
from grader.classroom.standing import Standing, figure
from grader.classroom.summary import Mistake
from grader.record import Place
from grader.reports.html import page
from grader.similar import TOO_SHORT

LINES_SHOWN = 3
_BINS = 10


def index_page(
    title: str,
    lms: str,
    choices: Choices,
    checks: Sequence[Check],
    standings: Sequence[Standing],
    changes: Sequence[Change],
    similar: Likeness,
    attention: Mapping[str, list[str]],
    notes: Sequence[str],
) -> str:
    """`attention` has notes about single students, and `notes` those about the whole run."""
    scores = [it.score for it in standings if it.score is not None]
    ran = [it.summary for it in standings if it.summary and it.summary.status == "graded"]
    failed = Counter(name for summary in ran for name in summary.failed)
    most = sum(check.points for check in checks)
    return page(
        "index.html",
        title=title,
        lms=lms,
        choices=choices,
        standings=standings,
        names={it.student.id: it.student.name for it in standings},
        stem_of=stem_of,
        figure=figure,
        statuses=Counter(it.status for it in standings),
        most=most,
        scored=len(scores),
        mean=statistics.mean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        histogram=_histogram(scores, most),
        part_numbers=list(dict.fromkeys(check.part.number for check in checks)),
        ran=len(ran),
        rates=[(check, len(ran) - failed[check.id]) for check in checks],
        mistakes=list(_groups(standings)),
        changes=changes,
        attention=attention,
        notes=notes,
        similar=similar,
        group_of={name: at for at, it in enumerate(similar.groups, 1) for name in it["members"]},
        too_short=TOO_SHORT,
    )


def _histogram(scores: Sequence[Decimal], most: int) -> list[tuple[str, int]]:
    """Full marks have a bar of their own."""
    step, counts = -(-most // _BINS), Counter(map(int, scores))
    bins = [range(low, min(low + step, most)) for low in range(0, most, step)]
    return [
        (f"{it[0]}-{it[-1]}" if len(it) > 1 else str(it[0]), sum(counts[score] for score in it))
        for it in (*bins, range(most, most + 1))
    ]


def _groups(standings: Sequence[Standing]) -> Iterator[dict[str, Any]]:
    makers: dict[Mistake, dict[str, Place | None]] = {}
    for it in standings:
        for mistake, place in it.summary.mistakes if it.summary else ():
            makers.setdefault(mistake, {}).setdefault(it.student.id, place)
    for mistake in sorted(makers, key=lambda it: (-len(makers[it]), it)):
        places = {name: place for name, place in makers[mistake].items() if place}
        # The commonest spellings of the line, and those with a repair before the others.
        common = Counter(place["code"] for place in places.values())
        shown: dict[str, tuple[str, Place]] = {}
        for name, place in sorted(
            places.items(), key=lambda it: (it[1]["why"] != "repair", -common[it[1]["code"]])
        ):
            shown.setdefault(place["code"], (name, place))
        yield {
            "mistake": mistake,
            "students": list(makers[mistake]),
            "repairable": sum(place["why"] == "repair" for place in places.values()),
            "lines": list(shown.values())[:LINES_SHOWN],
        }
