"""Finds signs that the assignment is wrong, rather than the students. They change no score.

A difference from the solution that says more about the task than about a student is withheld from
the students.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from grader.classroom.groups.behaviour import Behaviour, case_of
from grader.classroom.groups.grouping import Group
from grader.classroom.groups.witness import Witness
from grader.classroom.records.summary import CheckSummary
from grader.classroom.scores.grade import Grade
from grader.core.record import part_name

_FEWEST = 3
# Shares of the files that were graded.
_LARGE_GROUP, _NEARLY_ALL, _SPLIT = 0.2, 0.85, 1 / 3
_FEWEST_FOR_NEARLY_ALL = 5


class Doubt(NamedTuple):
    """A sign that the assignment may be wrong.

    `group` is the one to rule on, if there is one. `brief` is the sentence for a terminal.
    """

    kind: Literal["group", "check", "question"]
    part: int
    sentence: str
    group: str = ""
    brief: str = ""

    def __str__(self) -> str:
        return f"{part_name(self.part)}: {self.sentence}"

    @property
    def line(self) -> str:
        return f"{part_name(self.part)}: {self.brief or self.sentence}"


def doubts(
    grades: Sequence[Grade], groups: Sequence[Group], checks: Sequence[CheckSummary]
) -> list[Doubt]:
    """Return the doubts, the strongest first."""
    graded = [grade for grade in grades if grade.summary and grade.summary.status == "graded"]
    against = [candidate for candidate in groups if _outnumbers(candidate, graded)]
    found = []
    for group in (group for group in against if not group.is_settled):
        sentence, brief = _sentences(len(group.members), graded, group.behaviour.witness)
        found.append(Doubt("group", group.part.number, sentence, group.id, brief))
    settled = [candidate for candidate in groups if candidate.is_settled]
    explained = {check for opposed in against for check in opposed.behaviour.slips}
    found += _failed_by_nearly_all(
        graded, [check for check in checks if check.id not in explained], settled
    )
    return found + list(_splits(graded, checks, groups))


def _sentences(count: int, graded: Sequence[Grade], shown: Witness, end: str = "") -> list[str]:
    """Return the sentence in full, and in brief."""
    return [
        f"{count} of {len(graded)} {got.of_many} for {call}; the solution {expected.of_one}.{end}"
        for call, expected, got in (shown, shown.brief)
    ]


def _behaviours(grade: Grade, part: int) -> list[Behaviour]:
    found = grade.summary.behaviours if grade.summary else ()
    return [behaviour for behaviour in found if behaviour.part == part]


def _outnumbers(group: Group, graded: Sequence[Grade]) -> bool:
    """Tell whether it is large, and on its call more files side with it than with the solution."""
    size, own = len(group.members), group.behaviour
    if own.kind not in ("differs", "untested") or size < max(_FEWEST, _LARGE_GROUP * len(graded)):
        return False
    sides = Counter[str]()
    for grade in graded:
        theirs = _behaviours(grade, own.part)
        if theirs and theirs[0].kind not in ("differs", "untested", "open"):
            continue
        slips = {slip for behaviour in theirs for slip in behaviour.defining}
        if own.shown in slips:
            sides["group"] += 1
        elif case_of(own.shown) not in map(case_of, slips):
            sides["solution"] += 1
    return sides["group"] > sides["solution"]


def _failed_by_nearly_all(
    graded: Sequence[Grade], checks: Sequence[CheckSummary], settled: Sequence[Group]
) -> Iterator[Doubt]:
    """Yield a doubt on each Part's worst check, if nearly all files fail that."""
    failed = Counter(
        check
        for grade in graded
        for behaviour in (grade.summary.behaviours if grade.summary else ())
        for check in behaviour.slips.keys() - grade.ruled.excused
        if not behaviour.is_second and all(behaviour.group != group.id for group in settled)
    )
    named: set[int] = set()
    for check in sorted(checks, key=lambda candidate: -failed[candidate.id]):
        count, part = failed[check.id], check.part.number
        if count >= max(_FEWEST_FOR_NEARLY_ALL, _NEARLY_ALL * len(graded)) and part not in named:
            named.add(part)
            yield Doubt("check", part, f'{count} of {len(graded)} fail the check "{check.title}".')


def _splits(
    graded: Sequence[Grade], checks: Sequence[CheckSummary], groups: Sequence[Group]
) -> Iterator[Doubt]:
    """Yield the open questions that split the class.

    Only files that are right in all else count: a faulty one's answer says nothing.
    """
    settled = {candidate.id for candidate in groups if candidate.is_settled}
    for check in checks:
        if check.points:
            continue
        found = (own for grade in graded for own in _behaviours(grade, check.part.number))
        differing = [
            behaviour
            for behaviour in found
            if check.id in behaviour.questions
            and behaviour.kind == "open"
            and behaviour.group not in settled
        ]
        if len(differing) < max(_FEWEST, _SPLIT * len(graded)):
            continue
        ((shown, count),) = Counter(
            behaviour.questions[check.id] for behaviour in differing
        ).most_common(1)
        if count > 1:
            pure = (behaviour for behaviour in differing if behaviour.questions[check.id] == shown)
            ((group, _),) = Counter(behaviour.group for behaviour in pure).most_common(1)
            sentence, brief = _sentences(
                count, graded, shown, " It is an open question, worth 0 points."
            )
            yield Doubt("question", check.part.number, sentence, group, brief)


_FEWEST_SHARING = 3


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
            if count >= _FEWEST_SHARING and 2 * count > len(passing) and not is_costly:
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
