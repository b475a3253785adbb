"""The dashboard: what to question, what to teach next, and whom to talk to."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal

from grader.classroom.folder import stem_of
from grader.classroom.instructor.sheet import figure
from grader.classroom.manifest import HistoryEvent
from grader.classroom.outputs.similar_files import Likeness
from grader.classroom.scores.results import Results
from grader.classroom.similar import TOO_SHORT
from grader.feedback.reports.html import page

_BINS = 10


def index_page(
    results: Results,
    changes: Sequence[HistoryEvent],
    similar: Likeness,
    attention: Mapping[str, list[str]],
    notes: Sequence[str],
) -> str:
    """`attention` has notes about single students, and `notes` those about the whole run."""
    grades = results.grades
    scores = [it.score for it in grades if it.score is not None]
    ran = [(it.summary, it.ruled) for it in grades if it.summary and it.summary.status == "graded"]
    failed = Counter(it for summary, ruled in ran for it in set(summary.failed) - ruled.excused)
    return page(
        "index.html",
        title=results.graded.title,
        lms=results.graded.lms,
        choices=results.choices,
        grades=grades,
        names={it.student.id: it.student.name for it in grades},
        stem_of=stem_of,
        figure=figure,
        statuses=Counter(it.status for it in grades),
        most=results.most,
        by_hand=results.most > Decimal(figure(results.autograded_most)),
        scored=len(scores),
        mean=statistics.mean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        histogram=_histogram(scores, math.floor(results.most)),
        part_numbers=[part.number for part in results.parts],
        ran=len(ran),
        percent=percent,
        rates=[
            (it, len(ran) - failed[it.id])
            for it in results.graded.checks
            if it.points or it.kind == "test"
        ],
        missed=_missed_bugs(results),
        doubts=results.doubts,
        groups=results.groups,
        changes=changes,
        attention=attention,
        notes=notes,
        similar=similar,
        group_of={name: at for at, it in enumerate(similar.groups, 1) for name in it["members"]},
        too_short=TOO_SHORT,
    )


def percent(some: int, of: int) -> int:
    """Round to the nearest, but keep 0 for nobody and 100 for everybody."""
    nearest = (200 * some + of) // (2 * of)
    return min(max(nearest, 1), 99) if 0 < some < of else nearest


def _missed_bugs(results: Results) -> list[tuple[str, int]]:
    """Each bug that the students' own tests miss, with how many do. The commonest first."""
    titles = {check.id: check.title for check in results.graded.checks}
    missed = Counter[str]()
    for group in (it for it in results.groups if it.behaviour.kind == "misses"):
        missed.update(dict.fromkeys(group.behaviour.slips, len(group.members)))
    return [(titles[check], count) for check, count in missed.most_common()]


def _histogram(scores: Sequence[Decimal], most: int) -> list[tuple[str, int]]:
    """Full marks have a bar of their own, and so have the scores below 0 and above them."""
    step, counts = max(1, -(-most // _BINS)), Counter(map(math.floor, scores))
    below, above = sum(score < 0 for score in scores), sum(score >= most + 1 for score in scores)
    bins = [range(low, min(low + step, most)) for low in range(0, most, step)]
    bars = [
        (f"{it[0]}-{it[-1]}" if len(it) > 1 else str(it[0]), sum(counts[score] for score in it))
        for it in (*bins, range(most, most + 1))
    ]
    return [*[("<0", below)] * bool(below), *bars, *[(f">{most}", above)] * bool(above)]
