"""Find which rows of a gradebook are whose."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from grader.classroom.lms.columns import GradebookSheet
from grader.classroom.lms.model import Learner, Lms, Person
from grader.core.errors import InputError

# By a student's id, the indexes of their rows among the sheet's students.
Rows = dict[str, list[int]]
_OF_A_MEMBER: Sequence[Callable[[Person], str]] = (
    lambda member: member.email,
    lambda member: member.email.partition("@")[0],
    lambda member: member.key,
)


class Matching(NamedTuple):
    """`ids` has, for each row, the id of a student who is known by that row alone."""

    rows: Rows
    ids: list[str]


def match(
    sheet: GradebookSheet, gradebook: Lms, download: Lms, students: Sequence[Learner]
) -> Matching:
    if download == "brightspace":
        people = [(student.number, student.name) for student in students]
        found = match_by_address_or_name(sheet, people)
        return Matching({students[at].id: [row] for at, row in found.items()}, sheet.logins)
    if download == gradebook == "moodle" and (groups := _by_group(sheet, students)):
        # A group's number may be some participant's too.
        return Matching(groups, [f"Participant {number}" for number in sheet.keys[0]])
    prefixes = ["", *(_prefixes(students) if download in ("folder", "git") else ())]
    identifiers = [
        {student.id: [student.id.removeprefix(prefix)] for student in students}
        for prefix in prefixes
    ]
    if download == "git":
        identifiers += (
            {student.id: list(map(identifier, student.members)) for student in students}
            for identifier in _OF_A_MEMBER
        )
    # Everyone by one kind of identifier, lest one student's id be another's number.
    options = [
        Matching(_by_key(sheet, keys, own), keys) for own in identifiers for keys in sheet.keys
    ]
    return max(options, key=lambda option: sum(map(len, option.rows.values())))


def _by_key(
    sheet: GradebookSheet, keys: list[str], identifiers: Mapping[str, Sequence[str]]
) -> Rows:
    by_key = defaultdict(list)
    for index, key in enumerate(keys):
        by_key[key.casefold()].append(index)
    rows: Rows = {}
    for student, own in identifiers.items():
        for identifier in filter(None, own):
            found = by_key.get(identifier.casefold(), [])
            if len({sheet.keys[0][index].casefold() for index in found}) == 1:
                rows.setdefault(student, []).extend(found)
    return rows


def _prefixes(students: Sequence[Learner]) -> list[str]:
    """Return what the names of most cloned repositories start with, such as "hw6-"."""
    starts = Counter(
        student.id[: cut.end()] for student in students for cut in re.finditer("[-_]", student.id)
    )
    return sorted((start for start in starts if 2 * starts[start] >= len(students)), key=len)


def match_by_address_or_name(
    sheet: GradebookSheet, people: Sequence[tuple[str, str]]
) -> dict[int, int]:
    """Return, by each matched person's index, that of their row.

    Each person is an address or the school's number, which may be empty, and a name. Addresses are
    looked up in the column that has most of them. A name must be unique on both sides.
    """
    addresses = {at: own.casefold().lstrip("0") for at, (own, _) in enumerate(people) if own}
    options = []
    for keys in sheet.keys:
        row_of = {key.casefold().lstrip("0"): row for row, key in enumerate(keys) if key}
        options.append({at: row_of[own] for at, own in addresses.items() if own in row_of})
    found = max(options, key=len)
    names = {at: _words(name) for at, (_, name) in enumerate(people) if at not in found}
    if names and not (any(sheet.names) or found):
        raise InputError(
            "This download can be matched to a gradebook only by name, and the gradebook has"
            " no names. Export it again with Last Name and First Name."
        )
    taken, rows_named = set(found.values()), defaultdict(list)
    for row, name in enumerate(sheet.names):
        if row not in taken:
            rows_named[_words(name)].append(row)
    namesakes = Counter(names.values())
    for at, words in names.items():
        if namesakes[words] == len(rows_named[words]) == 1:
            found[at] = rows_named[words][0]
    return found


def _by_group(sheet: GradebookSheet, students: Sequence[Learner]) -> Rows:
    """Return each group's members if the download is group work, and otherwise nothing."""
    # Under blind marking the name is the word in the identifier.
    names = {
        number: [re.sub(r"\d+$", "", text) for text in (name, *row.values[:2])]
        for number, name, row in zip(sheet.keys[0], sheet.names, sheet.students, strict=True)
    }
    numbered = [student for student in students if student.id in names]
    own = [
        student
        for student in numbered
        if any(_is_named(student, name) for name in names[student.id])
    ]
    groups: Rows = {}
    for column in sheet.group_columns:
        members = defaultdict(list)
        for index, row in enumerate(sheet.students):
            members[_letters(row[column])].append(index)
        found = {
            student.id: members[name]
            for student in students
            if members[name := _letters(student.name)]
        }
        groups = max(groups, found, key=len)
    if len(groups) > len(own):
        if len(set(map(tuple, groups.values()))) < len(groups):
            raise InputError("Two groups of the download have the same name. Rename one in Moodle.")
        return groups
    if 2 * len(own) < len(numbered):
        stray = next(student for student in numbered if student not in own)
        raise InputError(
            f"The download has {stray.name!r} under the number {stray.id}, and the worksheet has"
            " someone else there. With group work the number is the group's, so a grade would go"
            " to the wrong student. Download this assignment's worksheet again, with its Group"
            " column."
        )
    return {}


def is_a_canvas_group(student: Learner, name: str) -> bool:
    """Tell whether the download has other letters than this name's, as a group's name would give.

    Canvas joins the name's words, and may drop or respell letters that are not Latin ones.
    """
    own, given = Counter(_letters(name)), Counter(_letters(student.name))
    return student.name != "anon" and "".join(own).isascii() and bool(given - own and own)


def _is_named(student: Learner, name: str) -> bool:
    """Tell whether it is this student's name, which older Moodles put after the group's."""
    letters = _letters(name)
    return bool(letters) and (
        _words(student.name) == _words(name) or _letters(student.name).endswith(letters)
    )


def _words(name: str) -> tuple[str, ...]:
    """Return a name's words, sorted, and without the marks that a file name may have lost."""
    return tuple(sorted(filter(None, map(_letters, re.split(r"[\s,_-]+", name)))))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
