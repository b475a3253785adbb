"""Find which student of the course each id in one download stands for."""

from collections.abc import Sequence
from typing import NamedTuple

from grader.classroom.lms import Learner, Person, Roll
from grader.classroom.lms.matching import match_by_address_or_name
from grader.classroom.lms.model import Lms


class Owners(NamedTuple):
    """Gives, by a student's id in the class, one person or a group's members.

    Whoever is `unmatched` has a row of their own, and one who is `unknown` may be another row's.
    """

    people: dict[str, list[Person]]
    unmatched: list[Learner]
    unknown: set[str]


def owners(
    lms: Lms, students: Sequence[Learner], roll: Roll | None, worksheet: Roll | None
) -> Owners:
    """Find whose work each student of the class has handed in.

    `roll` is the course's gradebook, and `worksheet` Moodle's for this assignment.
    """
    handed_in = [student for student in students if not student.absent]
    found = dict(worksheet.roster(lms, handed_in).members) if worksheet else {}
    if roll and (lms == "moodle" or worksheet):
        found = _by_address_or_name(students, found, roll)
    elif roll:
        found = dict(roll.roster(lms, handed_in).members)
    elif lms == "git":
        found = {student.id: student.members for student in handed_in}
    else:
        found = {
            name: [member._replace(key=member.email) for member in own]
            for name, own in found.items()
            if all(member.email for member in own)
        }
    unmatched, unknown = [], set()
    for student in students:
        if student.id in found:
            continue
        key = student.id
        if lms == "moodle" or (lms in ("brightspace", "git") and roll):
            key = f"{student.name} ({student.id})"
            unknown.add(key)
        if roll or lms == "moodle":
            unmatched.append(student)
        found[student.id] = [Person(key, student.name, "")]
    return Owners({student.id: found[student.id] for student in students}, unmatched, unknown)


def _by_address_or_name(
    students: Sequence[Learner], members: dict[str, list[Person]], roll: Roll
) -> dict[str, list[Person]]:
    """Match without Moodle's numbers, which hold for one assignment only."""
    ids, people = [], []
    for student in students:
        for person in members.get(student.id) or [Person("", student.name, "")]:
            ids.append(student.id)
            people.append((person.email, person.name))
    found: dict[str, list[Person]] = {}
    for at, row in sorted(match_by_address_or_name(roll.sheet, people).items()):
        found.setdefault(ids[at], []).append(roll.people[row])
    return found
