"""Group the students who behave alike on a Part."""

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
    """A student in a group.

    `score` is for the Part, after rulings. `place` is the line that the report names first. One who
    `fails_tests` has the bug of an "untested" group, and fails other tests of the Part.
    """

    student: str
    score: Decimal | float | None
    place: Place | None
    fails_tests: bool = False


class Group(NamedTuple):
    """Holds the students who behave alike on one Part.

    `behaviour` is its first member's. `most` is the points that a ruling can give.
    """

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
        """Tell whether it has a ruling. A comment alone settles nothing."""
        return bool(self.ruling and self.ruling.ruling)


def groups_of(
    grades: Sequence[Grade], parts: Sequence[PartSummary], rulings: Mapping[str, Ruling]
) -> list[Group]:
    """Return the groups. Those with a call to judge come first, and of them the largest."""
    by_number = {part.number: (at, part) for at, part in enumerate(parts)}
    groups: dict[str, Group] = {}
    for grade in grades:
        if not (summary := grade.summary):
            continue
        for behaviour in summary.behaviours:
            at, part = by_number[behaviour.part]
            most, score = part.points, grade.ruled.parts[at]
            if behaviour.kind == "unloaded":
                if at:
                    continue
                own = [
                    by_number[one.part] for one in summary.behaviours if one.kind == behaviour.kind
                ]
                most = total(part.points for _, part in own)
                score = total(float(grade.ruled.parts[index] or 0) for index, _ in own)
            name = behaviour.whole_group
            group = groups.setdefault(name, Group(part, most, behaviour, [], rulings.get(name)))
            place = None if behaviour.is_second else summary.places[at]
            group.members.append(GroupMember(grade.student.id, score, place, behaviour.is_second))
    for group in groups.values():
        group.members.sort(key=lambda member: member.fails_tests)
    return sorted(
        _told_apart(list(groups.values())),
        key=lambda group: (_ORDER.index(group.behaviour.kind), -len(group.members), group.id),
    )


def _told_apart(groups: Sequence[Group]) -> Iterator[Group]:
    """Give each group a call that is not accepted, nor wrong alike in one with fewer slips."""
    slips = {group.id: group.behaviour.defining for group in groups}
    accepted = [group for group in groups if group.ruling and group.ruling.ruling == ACCEPT]
    simpler: dict[int, set[str]] = {}
    for group in sorted(
        groups, key=lambda group: (len(slips[group.id]), -len(group.members), group.id)
    ):
        own, taken = group.behaviour, simpler.setdefault(group.part.number, set())
        right = [
            slips[other.id] for other in accepted if other.part == group.part and other is not group
        ]
        calls = {**own.others, own.shown: own.witness}
        *_, shown = min(
            (
                any(slip in allowed for allowed in right),
                slip in taken,
                slip != own.shown,
                len(call),
                slip,
            )
            for slip, (call, _, _) in calls.items()
        )
        if own.kind in ("differs", "untested"):
            taken |= slips[group.id]
        yield group._replace(behaviour=own._replace(shown=shown, witness=calls[shown]))
