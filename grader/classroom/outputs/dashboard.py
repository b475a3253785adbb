"""Makes the dashboard, which shows what to question, what to teach next, and whom to talk to."""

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
    """Return the dashboard's HTML.

    `attention` has notes about single students, and `notes` those about the whole run.
    """
    grades = results.grades
    scores = [grade.score for grade in grades if grade.score is not None]
    ran = [
        (grade.summary, grade.ruled)
        for grade in grades
        if grade.summary and grade.summary.status == "graded"
    ]
    failed = Counter(
        check for summary, ruled in ran for check in set(summary.failed) - ruled.excused
    )
    return page(
        "index.html",
        title=results.graded.title,
        lms=results.graded.lms,
        choices=results.choices,
        grades=grades,
        names={grade.student.id: grade.student.name for grade in grades},
        stem_of=stem_of,
        figure=figure,
        statuses=Counter(grade.status for grade in grades),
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
            (check, len(ran) - failed[check.id])
            for check in results.graded.checks
            if check.points or check.kind == "test"
        ],
        missed=_missed_bugs(results),
        doubts=results.doubts,
        groups=results.groups,
        changes=changes,
        attention=attention,
        notes=notes,
        similar=similar,
        group_of={
            name: at for at, group in enumerate(similar.groups, 1) for name in group["members"]
        },
        too_short=TOO_SHORT,
    )


def percent(some: int, of: int) -> int:
    """Round to the nearest, but keep 0 for nobody and 100 for everybody."""
    nearest = (200 * some + of) // (2 * of)
    return min(max(nearest, 1), 99) if 0 < some < of else nearest


def _missed_bugs(results: Results) -> list[tuple[str, int]]:
    """Return each bug that the students' own tests miss, with how many do, the commonest first."""
    titles = {check.id: check.title for check in results.graded.checks}
    missed = Counter[str]()
    for group in (
        candidate for candidate in results.groups if candidate.behaviour.kind == "misses"
    ):
        missed.update(dict.fromkeys(group.behaviour.slips, len(group.members)))
    return [(titles[check], count) for check, count in missed.most_common()]


def _histogram(scores: Sequence[Decimal], most: int) -> list[tuple[str, int]]:
    """Return the bars. Full marks have their own, and so have scores below 0 and above full."""
    step, counts = max(1, -(-most // _BINS)), Counter(map(math.floor, scores))
    below, above = sum(score < 0 for score in scores), sum(score >= most + 1 for score in scores)
    bins = [range(low, min(low + step, most)) for low in range(0, most, step)]
    bars = [
        (
            f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]),
            sum(counts[score] for score in span),
        )
        for span in (*bins, range(most, most + 1))
    ]
    if below:
        bars.insert(0, ("<0", below))
    if above:
        bars.append((f">{most}", above))
    return bars
