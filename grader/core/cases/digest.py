"""A short name for a case that follows from its content alone."""

import hashlib
import sys
from collections.abc import Container

from grader.core.cases.case import Given
from grader.core.values import pack

DIGEST_BYTES = 4


def digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=DIGEST_BYTES).hexdigest()


def digest_of(case: Given, classes: Container[str] = ()) -> str:
    """Return a name for the case that outlasts a change to the rules around it."""
    typed = "\n".join(case.lines).rstrip("\n")
    data: list[object] = [list(case), typed, dict(case.files), list(case.then)]
    data += filter(None, [list(case.argv), case.now])
    return digest(pack(data, classes, room=sys.maxsize))
