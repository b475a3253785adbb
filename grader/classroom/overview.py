"""The dashboard: what to question, what to teach next, and whom to talk to."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal

from grader.classroom.folder import stem_of
from grader.classroom.likeness import Likeness
from grader.classroom.reckoning import Reckoning
from grader.classroom.sheet import figure
from grader.classroom.snapshot import Change
from grader.reports.html import page
from grader.similar import TOO_SHORT

_BINS = 10


def index_page(
    title: str,
    lms: str,
    reckoning: Reckoning,
    changes: Sequence[Change],
    similar: Likeness,
    attention: Mapping[str, list[str]],
    notes: Sequence[str],
) -> str:
    """`attention` has notes about single students, and `notes` those about the whole run."""
    standings, first = reckoning.standings, reckoning.parts[0]
    scores = [it.score for it in standings if it.score is not None]
    ran = [it.summary for it in standings if it.summary and it.summary.status == "graded"]
    failed = Counter(name for summary in ran for name in summary.failed)
    return page(
        "index.html",
        title=title,
        lms=lms,
        choices=reckoning.graded.choices,
        standings=standings,
        names={it.student.id: it.student.name for it in standings},
        stem_of=stem_of,
        figure=figure,
        statuses=Counter(it.status for it in standings),
        most=reckoning.most,
        by_hand=reckoning.most > Decimal(figure(reckoning.autograded_most)),
        scored=len(scores),
        mean=statistics.mean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        histogram=_histogram(scores, math.floor(reckoning.most)),
        part_numbers=[part.number for part in reckoning.parts],
        ran=len(ran),
        rates=[
            (it, len(ran) - failed[it.id])
            for it in reckoning.graded.checks
            if it.points or it.kind == "test"
        ],
        doubts=reckoning.doubts,
        # A file that did not load is in a group for each Part, and is shown once.
        groups=[
            it for it in reckoning.groups if it.behaviour.kind != "unloaded" or it.part is first
        ],
        changes=changes,
        attention=attention,
        notes=notes,
        similar=similar,
        group_of={name: at for at, it in enumerate(similar.groups, 1) for name in it["members"]},
        too_short=TOO_SHORT,
    )


def _histogram(scores: Sequence[Decimal], most: int) -> list[tuple[str, int]]:
    """Full marks have a bar of their own."""
    step, counts = max(1, -(-most // _BINS)), Counter(map(int, scores))
    bins = [range(low, min(low + step, most)) for low in range(0, most, step)]
    return [
        (f"{it[0]}-{it[-1]}" if len(it) > 1 else str(it[0]), sum(counts[score] for score in it))
        for it in (*bins, range(most, most + 1))
    ]
