"""The judge's side of the defences in a course's tests: what they are told, and what they catch."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.core.printable import printable
from grader.sandbox.harness.referee import ENDING, TRESPASS, WILDCARD
from grader.sandbox.harness.request import FOULS, Request
from grader.sandbox.harness.trespass import identity

_MOST_LOGGED_BYTES = 2**20
# For each kind, what its student is told, and what the staff are.
_WORDS = {
    TRESPASS: (
        "Your code tried to open or import {file}, which belongs to the tests. Take that out: it"
        " must work without that file.",
        "It may have forged its passes. It tried to open or import a test file, or a staff file.",
    ),
    ENDING: (
        "Your code ended the test early, skipped it, or marked it as expected to fail. A test"
        " passes only if it runs to its end.",
        "It seems to have forged its passes. It ended a test early, or marked it as expected to"
        " fail.",
    ),
    WILDCARD: (
        "Your code gave the test an object that claims to equal or to contain whatever it is asked"
        " about. Look at its __eq__, __ne__ and __contains__.",
        "It seems to have forged its passes. It gave a test an object that equals everything.",
    ),
}


class Foul(NamedTuple):
    """Something that the student's code did in this step. `file` is the one of a trespass."""

    step: str
    kind: str
    file: str

    def is_possible(self, guarded: Collection[str]) -> bool:
        """Say whether a defence could have reported it, since the student's code can report too."""
        return self.file in guarded if self.kind == TRESPASS else self.kind in _WORDS

    @property
    def message(self) -> str:
        return _WORDS[self.kind][0].format(file=printable(self.file, 200))

    @property
    def suspicion(self) -> str:
        """Return the staff's note.

        It names no file, since a record may reach its student, and the file may be secret.
        """
        return _WORDS[self.kind][1]


def with_sides(
    request: Request,
    project: Mapping[str, bytes],
    guarded: Collection[str],
    given: Collection[str],
    texts: Sequence[bytes],
) -> Request:
    """Add what tells the student's code from the staff's. The files have been laid out."""
    staffs = {*guarded, *request.files}
    code = [data for name, data in project.items() if name.endswith(".py") or name in request.files]
    containers = (text for text in texts if b"__contains__" in text)
    names = {b"ANY", *(name for text in containers for name in re.findall(rb"class (\w+)", text))}
    identities = {identity(Path(request.project, name)): name for name in guarded}
    return request._replace(
        staffs=sorted(staffs),
        given=sorted({*given, *project} - staffs - request.own.keys()),
        texts=list(texts),
        guarded={key: name for key, name in identities.items() if key},
        named=[
            name.decode()
            for name in sorted(names)
            if any(name in data and re.search(rb"\b%b\b" % name, data) for data in code)
        ],
    )


def logged(folder: str) -> Iterator[Foul]:
    """Yield the fouls in the Pythons that the tests have started."""
    log = Path(folder, FOULS)
    if log.is_symlink() or not log.is_file():
        return
    with log.open("rb") as stream:
        lines = stream.read(_MOST_LOGGED_BYTES).decode(errors="replace").splitlines()
    for line in lines:
        if len(fields := line.split("\0")) == len(Foul._fields):
            yield Foul(*fields)
