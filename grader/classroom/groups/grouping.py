"""The students who behave alike on a Part."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from grader.classroom.groups.behaviour import Behaviour
from grader.classroom.instructor.rulings import ACCEPT, Ruling
from grader.classroom.records.summary import PartSummary
from grader.classroom.scores.grade import Grade
from grader.core.record import Place, total

_ORDER = ("differs", "untested", "misses", "open", "stub", "unwritten", "unloaded")


class GroupMember(NamedTuple):
    """`score` is for the Part, after rulings. `place` is the line that the report names first.

    One who `fails_tests` has the bug of an "untested" group, and fails other tests of the Part.
    """

    student: str
    score: Decimal | float | None
    place: Place | None
    fails_tests: bool = False


class Group(NamedTuple):
    """`behaviour` is its first member's. `most` is the points that a ruling can give."""

    part: PartSummary
    most: float
    behaviour: Behaviour
    members: list[GroupMember]
    ruling: Ruling | None

    @property
    def id(self) -> str:
        return self.behaviour.whole_group

    @property
    def is_settled(self) -> bool:
        """A comment alone settles nothing."""
        return bool(self.ruling and self.ruling.ruling)


def groups_of(
    grades: Sequence[Grade], parts: Sequence[PartSummary], rulings: Mapping[str, Ruling]
) -> list[Group]:
    """Those with a call to judge come first, and of them the largest."""
    by_number = {part.number: (at, part) for at, part in enumerate(parts)}
    groups: dict[str, Group] = {}
    for grade in grades:
        if not (summary := grade.summary):
            continue
        for it in summary.behaviours:
            at, part = by_number[it.part]
            most, score = part.points, grade.ruled.parts[at]
            if it.kind == "unloaded":
                if at:
                    continue
                own = [by_number[one.part] for one in summary.behaviours if one.kind == it.kind]
                most = total(part.points for _, part in own)
                score = total(float(grade.ruled.parts[index] or 0) for index, _ in own)
            name = it.whole_group
            group = groups.setdefault(name, Group(part, most, it, [], rulings.get(name)))
            place = None if it.is_second else summary.places[at]
            group.members.append(GroupMember(grade.student.id, score, place, it.is_second))
    for group in groups.values():
        group.members.sort(key=lambda member: member.fails_tests)
    return sorted(
        _told_apart(list(groups.values())),
        key=lambda it: (_ORDER.index(it.behaviour.kind), -len(it.members), it.id),
    )


def _told_apart(groups: Sequence[Group]) -> Iterator[Group]:
    """Each with a call that is not accepted, and that no group with fewer slips has wrong alike."""
    slips = {it.id: it.behaviour.defining for it in groups}
    accepted = [it for it in groups if it.ruling and it.ruling.ruling == ACCEPT]
    simpler: dict[int, set[str]] = {}
    for group in sorted(groups, key=lambda it: (len(slips[it.id]), -len(it.members), it.id)):
        own, taken = group.behaviour, simpler.setdefault(group.part.number, set())
        right = [slips[it.id] for it in accepted if it.part == group.part and it is not group]
        calls = {**own.others, own.shown: own.witness}
        *_, shown = min(
            (any(slip in it for it in right), slip in taken, slip != own.shown, len(call), slip)
            for slip, (call, _, _) in calls.items()
        )
        if own.kind in ("differs", "untested"):
            taken |= slips[group.id]
        yield group._replace(behaviour=own._replace(shown=shown, witness=calls[shown]))
