"""The students who behave alike on a Part."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from grader.authoring.part import Part
from grader.classroom.behaviour import Behaviour
from grader.classroom.rulings import Ruling
from grader.classroom.standing import Standing
from grader.record import Place

_ORDER = ("differs", "untested", "open", "stub", "unwritten", "unloaded")


class Member(NamedTuple):
    """`score` is for the Part, after rulings. `place` is the line that the report names first."""

    student: str
    score: Decimal | float | None
    place: Place | None


class Group(NamedTuple):
    """`behaviour` is its first member's."""

    part: Part
    behaviour: Behaviour
    members: list[Member]
    ruling: Ruling | None

    @property
    def id(self) -> str:
        return self.behaviour.group


def groups_of(
    standings: Sequence[Standing], parts: Sequence[Part], rulings: Mapping[str, Ruling]
) -> list[Group]:
    """Those with a call to judge come first, and of them the largest."""
    by_number = {part.number: (at, part) for at, part in enumerate(parts)}
    groups: dict[str, Group] = {}
    for standing in standings:
        if not (summary := standing.summary):
            continue
        for it in summary.behaviours:
            at, part = by_number[it.part]
            group = groups.setdefault(it.group, Group(part, it, [], rulings.get(it.group)))
            score, place = standing.ruled.parts[at], summary.places[at]
            group.members.append(Member(standing.student.id, score, place))
    return sorted(
        groups.values(),
        key=lambda it: (_ORDER.index(it.behaviour.kind), -len(it.members), it.id),
    )
