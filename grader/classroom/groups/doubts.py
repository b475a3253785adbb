"""What suggests that the assignment is wrong, rather than the students. It changes no score."""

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
    """`group` is the one to rule on, if there is one. `brief` is the sentence for a terminal."""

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
    """The strongest first."""
    graded = [it for it in grades if it.summary and it.summary.status == "graded"]
    against = [it for it in groups if _outnumbers(it, graded)]
    found = []
    for group in (group for group in against if not group.is_settled):
        sentence, brief = _said(len(group.members), graded, group.behaviour.witness)
        found.append(Doubt("group", group.part.number, sentence, group.id, brief))
    settled = [it for it in groups if it.is_settled]
    explained = {check for it in against for check in it.behaviour.slips}
    found += _failed_by_nearly_all(graded, [it for it in checks if it.id not in explained], settled)
    return found + list(_splits(graded, checks, groups))


def _said(count: int, graded: Sequence[Grade], shown: Witness, end: str = "") -> list[str]:
    """Return the sentence in full, and in brief."""
    return [
        f"{count} of {len(graded)} {got.of_many} for {call}; the solution {expected.of_one}.{end}"
        for call, expected, got in (shown, shown.brief)
    ]


def _behaviours(grade: Grade, part: int) -> list[Behaviour]:
    found = grade.summary.behaviours if grade.summary else ()
    return [behaviour for behaviour in found if behaviour.part == part]


def _outnumbers(group: Group, graded: Sequence[Grade]) -> bool:
    """Whether it is large, and on its call more files side with it than with the solution."""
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
    """Only the worst of each Part."""
    failed = Counter(
        check
        for grade in graded
        for it in (grade.summary.behaviours if grade.summary else ())
        for check in it.slips.keys() - grade.ruled.excused
        if not it.is_second and all(it.group != group.id for group in settled)
    )
    named: set[int] = set()
    for check in sorted(checks, key=lambda it: -failed[it.id]):
        count, part = failed[check.id], check.part.number
        if count >= max(_FEWEST_FOR_NEARLY_ALL, _NEARLY_ALL * len(graded)) and part not in named:
            named.add(part)
            yield Doubt("check", part, f'{count} of {len(graded)} fail the check "{check.title}".')


def _splits(
    graded: Sequence[Grade], checks: Sequence[CheckSummary], groups: Sequence[Group]
) -> Iterator[Doubt]:
    """Only files that are right in all else count: a faulty one's answer says nothing."""
    settled = {it.id for it in groups if it.is_settled}
    for check in checks:
        if check.points:
            continue
        found = (own for grade in graded for own in _behaviours(grade, check.part.number))
        differing = [
            it
            for it in found
            if check.id in it.questions and it.kind == "open" and it.group not in settled
        ]
        if len(differing) < max(_FEWEST, _SPLIT * len(graded)):
            continue
        ((shown, count),) = Counter(it.questions[check.id] for it in differing).most_common(1)
        if count > 1:
            pure = (it for it in differing if it.questions[check.id] == shown)
            ((group, _),) = Counter(it.group for it in pure).most_common(1)
            sentence, brief = _said(
                count, graded, shown, " It is an open question, worth 0 points."
            )
            yield Doubt("question", check.part.number, sentence, group, brief)
