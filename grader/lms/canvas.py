"""Canvas: `<name>[_LATE]_<user id>_<attachment id>_<file name>`."""

import re

from grader.lms.model import TYPED_ANSWER, Attempt, Tops

_UPLOAD = r"_(?:(?P<attachment>\d+)_(?P<file>.+)|(?:text|link)\.html)"
_ANONYMOUS = re.compile(r"(?P<late>LATE_|late_)?(?P<name>anon)_(?P<id>[^\W_]+)" + _UPLOAD)
_NAMED = re.compile(r"(?P<name>[^\s.]*?)(?P<late>_LATE|_late)?_(?P<id>\d+)" + _UPLOAD)
_ANONYMOUS_LATE = re.compile(r"(?P<name>anon)_(?P<id>[^\W_]+)(?P<late>_LATE|_late)" + _UPLOAD)


def _parse(top: str) -> re.Match[str] | None:
    match = _ANONYMOUS_LATE.fullmatch(top) or _ANONYMOUS.fullmatch(top)
    return match if match and match["id"].lower() != "late" else _NAMED.fullmatch(top)


def recognise(tops: Tops) -> list[str]:
    """The names that are Canvas's."""
    matches = list(filter(None, map(_parse, tops)))
    # Canvas numbers every upload afresh, unlike a folder of `project_2026_01_<student>.py`.
    uploads = {(match["id"], match["attachment"]) for match in matches}
    return [match.string for match in matches] if 2 * len(uploads) >= len(matches) else []


def attempts(tops: Tops) -> list[Attempt]:
    """One attempt a student: Canvas gives only the current one."""
    found: dict[str, Attempt] = {}
    for match in filter(None, map(_parse, tops)):
        attempt = found.setdefault(match["id"], Attempt(match["id"], match["name"]))
        attempt.marked_late |= bool(match["late"])
        for member in tops[match.string]:
            if not match["file"]:
                attempt.extras[member] = TYPED_ANSWER
            else:
                attempt.add_upload(member, match.string, match["file"])
    return list(found.values())
