"""Reads a plain folder, which has one file, zip or subfolder for each student."""

import re
from collections.abc import Collection
from contextlib import suppress

from grader.classroom.lms.model import Attempt, Tops
from grader.submission.intake import (
    MAX_FILE_BYTES,
    Member,
    Refused,
    count_definitions,
    decode,
    kind_of,
)

_ENDING = re.compile(r"(?<=.)(\.py|\.tar)*\.\w+$", re.IGNORECASE)
_IMPORT = re.compile(r"^(?:from|import) +(\w+)", re.MULTILINE)


def attempts(tops: Tops, root: str, functions: Collection[str], file_name: str) -> list[Attempt]:
    """Return one attempt for each stem or subfolder, apart from the course's own loose files."""
    loose = {top: members[0] for top, members in tops.items() if members[0].path == root + top}
    course_files = _course_files(loose, functions, file_name)
    found: dict[str, Attempt] = {}
    for top, members in tops.items():
        if top not in course_files:
            student = _ENDING.sub("", top) if top in loose else top
            found.setdefault(student, Attempt(student, student)).files += members
    return list(found.values())


def _course_files(loose: dict[str, Member], functions: Collection[str], file_name: str) -> set[str]:
    """Return the texts that define no graded function and are notes, support modules or drivers."""
    module = file_name.rpartition("/")[2].removesuffix(".py")
    imported: set[str] = set()
    modules, others = set(), set()
    for top, member in loose.items():
        with suppress(Refused):
            data = member.read(MAX_FILE_BYTES)
            if kind_of(data):
                continue
            text = decode(data)
            imports = _IMPORT.findall(text)
            if count_definitions(text, functions)[1]:
                imported.update(name for name in imports if name + ".py" in loose)
            elif ".py" not in top.lower() or (top.startswith(module) and module in imports):
                others.add(top)
            else:
                modules.add(top)
    return others | (modules & {name + ".py" for name in imported})
