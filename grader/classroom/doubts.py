"""What suggests that the assignment is wrong, rather than the students. It changes no score."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from grader.authoring.part import Check
from grader.classroom.behaviour import Behaviour, case_of
from grader.classroom.groups import Group
from grader.classroom.standing import Standing
from grader.classroom.witness import Witness
from grader.record import part_name

_FEWEST = 3
# Shares of the files that were graded.
_LARGE_GROUP, _NEARLY_ALL, _SPLIT = 0.2, 0.85, 1 / 3
_FEWEST_FOR_NEARLY_ALL = 5


class Doubt(NamedTuple):
    """`group` is the one to rule on, if there is one."""

    kind: Literal["group", "check", "question"]
    part: int
    sentence: str
    group: str = ""

    def __str__(self) -> str:
        return f"{part_name(self.part)}: {self.sentence}"


def doubts(
    standings: Sequence[Standing], groups: Sequence[Group], checks: Sequence[Check]
) -> list[Doubt]:
    """The strongest first. A group that has a ruling is settled."""
    graded = [it for it in standings if it.summary and it.summary.status == "graded"]
    against = [it for it in groups if _outnumbers(it, graded)]
    found = [
        Doubt("group", it.part.number, _said(len(it.members), graded, it.behaviour.witness), it.id)
        for it in against
        if not it.ruling
    ]
    settled = [it for it in groups if it.ruling]
    explained = {check for it in against for check in it.behaviour.slips}
    found += _failed_by_nearly_all(graded, [it for it in checks if it.id not in explained], settled)
    return found + list(_splits(graded, checks, groups))


def _said(count: int, graded: Sequence[Standing], shown: Witness) -> str:
    return (
        f"{count} of {len(graded)} {shown.got.of_many} for {shown.call};"
        f" the solution {shown.expected.of_one}."
    )


def _behaviour(standing: Standing, part: int) -> Behaviour | None:
    found = standing.summary.behaviours if standing.summary else ()
    return next((it for it in found if it.part == part), None)


def _outnumbers(group: Group, graded: Sequence[Standing]) -> bool:
    """Whether it is large, and on its call more files side with it than with the solution."""
    size, own = len(group.members), group.behaviour
    if own.kind not in ("differs", "untested") or size < max(_FEWEST, _LARGE_GROUP * len(graded)):
        return False
    sides = Counter[str]()
    for standing in graded:
        it = _behaviour(standing, own.part)
        if it and it.kind not in ("differs", "untested", "open"):
            continue
        slips = it.defining if it else set()
        if own.shown in slips:
            sides["group"] += 1
        elif case_of(own.shown) not in map(case_of, slips):
            sides["solution"] += 1
    return sides["group"] > sides["solution"]


def _failed_by_nearly_all(
    graded: Sequence[Standing], checks: Sequence[Check], settled: Sequence[Group]
) -> Iterator[Doubt]:
    """Only the worst of each Part."""
    failed = Counter(
        check
        for standing in graded
        for it in (standing.summary.behaviours if standing.summary else ())
        for check in it.slips.keys() - standing.ruled.excused
        if all(it.group != group.id for group in settled)
    )
    named: set[int] = set()
    for check in sorted(checks, key=lambda it: -failed[it.id]):
        count, part = failed[check.id], check.part.number
        if count >= max(_FEWEST_FOR_NEARLY_ALL, _NEARLY_ALL * len(graded)) and part not in named:
            named.add(part)
            yield Doubt("check", part, f'{count} of {len(graded)} fail the check "{check.title}".')


def _splits(
    graded: Sequence[Standing], checks: Sequence[Check], groups: Sequence[Group]
) -> Iterator[Doubt]:
    """Only files that are right in all else count: a faulty one's answer says nothing."""
    settled = {it.id for it in groups if it.ruling}
    for check in checks:
        if check.points:
            continue
        found = (_behaviour(standing, check.part.number) for standing in graded)
        differing = [
            it
            for it in found
            if it and check.id in it.questions and it.kind == "open" and it.group not in settled
        ]
        if len(differing) < max(_FEWEST, _SPLIT * len(graded)):
            continue
        ((shown, count),) = Counter(it.questions[check.id] for it in differing).most_common(1)
        if count > 1:
            pure = (it for it in differing if it.questions[check.id] == shown)
            ((group, _),) = Counter(it.group for it in pure).most_common(1)
            sentence = f"{_said(count, graded, shown)} It is an open question, worth 0 points."
            yield Doubt("question", check.part.number, sentence, group)
