"""Find the differences from the solution that say more about the task than about a student."""

from collections import Counter
from collections.abc import Iterator, Sequence

from grader.classroom.groups.behaviour import Behaviour, case_of
from grader.classroom.records.summary import CheckSummary
from grader.classroom.scores.grade import Grade

_FEWEST = 3


def with_shared_differences_withheld(
    grades: Sequence[Grade], checks: Sequence[CheckSummary]
) -> list[Grade]:
    """Keep from each student a difference that most files which pass the Part's tests share.

    One that costs points is shown all the same.
    """
    withheld: dict[str, list[str]] = {}
    for check in (check for check in checks if check.kind == "added" and not check.points):
        passing = list(_passing(grades, check.part.number))
        differing = [(grade, own) for grade, own in passing if own and check.id in own.slips]
        files = Counter(
            case for _, own in differing for case in set(map(case_of, own.slips[check.id].split()))
        )
        for grade, own in differing:
            count = files[case_of(own.shown)]
            effects = (effect for effect in grade.ruled.effects if effect.part == own.part)
            is_costly = any(effect.after < effect.before for effect in effects)
            if count >= _FEWEST and 2 * count > len(passing) and not is_costly:
                withheld.setdefault(grade.student.id, []).append(check.id)
    return [grade._replace(withheld=withheld.get(grade.student.id, ())) for grade in grades]


def _passing(grades: Sequence[Grade], part: int) -> Iterator[tuple[Grade, Behaviour | None]]:
    """Yield those who pass the Part's tests, or those of a function that the added check faults.

    Each comes with any behaviour on the added check.
    """
    for grade in grades:
        if grade.summary and grade.summary.status == "graded":
            latest_first = reversed(grade.summary.behaviours)
            own = next((one for one in latest_first if one.part == part), None)
            if not own or own.kind == "untested":
                yield grade, own
