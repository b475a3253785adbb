"""Reads Canvas's names: `<name>[_LATE]_<user id>_<attachment id>_<file name>`."""

import re
from statistics import median

from grader.classroom.lms.model import TYPED_ANSWER, Attempt, Tops

_UPLOAD = r"_(?:(?P<attachment>\d+)_(?P<file>.+)|(?:text|link)\.html)"
_ANONYMOUS = re.compile(r"(?P<late>LATE_|late_)?anon_(?P<id>[^\W_]+)" + _UPLOAD)
_ANONYMOUS_LATE = re.compile(r"anon_(?P<id>[^\W_]+)(?P<late>_LATE|_late)" + _UPLOAD)
_AFTER_NAME = re.compile(r"(?P<late>_LATE|_late)?_(?P<id>\d+)" + _UPLOAD)
_NUMBERS = ("id", "attachment")


def _readings(top: str) -> list[re.Match[str]]:
    """Return several readings if the student's name ends in a number or the file's starts so."""
    match = _ANONYMOUS_LATE.fullmatch(top) or _ANONYMOUS.fullmatch(top)
    if match and match["id"].lower() != "late":
        return [match]
    readings: dict[int, re.Match[str]] = {}
    for end in re.finditer("_", re.split(r"[\s.]", top, maxsplit=1)[0]):
        if match := _AFTER_NAME.fullmatch(top, end.start()):
            readings.setdefault(match.start("id"), match)
    return list(readings.values())


def _parse(tops: Tops) -> list[re.Match[str]]:
    """Choose each name's reading whose numbers are as long as those in the clear names."""
    names = list(filter(None, map(_readings, tops)))
    clear = [first for first, *others in names if not others and first["attachment"]]
    usual = {key: median(len(reading[key]) for reading in clear) for key in _NUMBERS if clear}

    def oddness(match: re.Match[str]) -> float:
        if not usual:
            return len(match["id"]) < 3  # more likely the number of a team
        return sum(abs(len(match[key]) - usual[key]) for key in _NUMBERS if match[key])

    return [min(readings, key=oddness) for readings in names]


def recognise(tops: Tops) -> list[str]:
    """Return the names that are Canvas's."""
    matches = _parse(tops)
    # Canvas numbers every upload afresh, unlike a folder of `project_2026_01_<student>.py`.
    uploads = {(match["id"], match["attachment"]) for match in matches}
    return [match.string for match in matches] if 2 * len(uploads) >= len(matches) else []


def attempts(tops: Tops) -> list[Attempt]:
    """Return one attempt for each student: Canvas gives only the current one."""
    found: dict[str, Attempt] = {}
    for match in _parse(tops):
        name = match.string[: match.start()] if match.re is _AFTER_NAME else "anon"
        attempt = found.setdefault(match["id"], Attempt(match["id"], name))
        attempt.marked_late |= bool(match["late"])
        for member in tops[match.string]:
            if not match["file"]:
                attempt.extras[member] = TYPED_ANSWER
            else:
                attempt.add_upload(member, match.string, match["file"])
    return list(found.values())
