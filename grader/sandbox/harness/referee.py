"""Tell the student's code from the staff's as it runs, and report its fouls to the judge.

Each Python that the tests start gets a copy of this module, so it imports nothing of ours.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable
    from types import CodeType, FrameType

# Whose a piece of code is. What is given, and a library, act for whoever calls them.
STUDENT, STAFF, GIVEN, LIBRARY = "student", "staff", "given", "library"
# The kinds of foul.
TRESPASS, ENDING, WILDCARD = "trespass", "ending", "wildcard"
# The modules that run tests on the staff's behalf, even where a student's cell asks for that.
_TOOLS = ("doctests.py", "otters.py", "session.py")


class Referee:
    """Knows whose code is running, and calls fouls.

    `staffs` and `given` are paths in the project. Any other file in `folder` is the student's.

    `texts` are the student's sources, which a test may run under any name. `foul` takes a kind and
    a detail. Unless it `is_strict`, the solution is running, and nothing is refused.
    """

    def __init__(
        self,
        folder: str,
        project: str,
        staffs: Collection[str],
        given: Collection[str],
        texts: Collection[bytes],
        is_strict: bool,
        foul: Callable[[str, str], object],
    ) -> None:
        self.foul, self.is_strict = foul, is_strict
        self._folder, project = _real(folder) + os.sep, _real(project)
        sides = dict.fromkeys(given, GIVEN) | dict.fromkeys(staffs, STAFF)
        self._by_path = {
            os.path.normcase(os.path.join(project, path)): side for path, side in sides.items()
        }
        here = os.path.dirname(Referee.__init__.__code__.co_filename)
        self._by_name = {os.path.join(here, name): STAFF for name in _TOOLS}
        self._texts = set(map(_bare, texts))
        # The student's code that lies in no file, by its id.
        self._adopted: dict[int, CodeType] = {}
        self._has_compiled_a_text = False

    def side_of(self, code: CodeType) -> str:
        if id(code) in self._adopted:
            return STUDENT
        name = code.co_filename
        if name not in self._by_name:
            self._by_name[name] = self._side_of_file(name)
        return self._by_name[name]

    def _side_of_file(self, name: str) -> str:
        if ".py, cell " in name:
            return STUDENT
        if name.startswith("<"):
            return STAFF if name.startswith(("<test>", "<doctest ")) else LIBRARY
        path = _real(name)
        return self._by_path.get(path, STUDENT if path.startswith(self._folder) else LIBRARY)

    def is_students(self, frames: Iterable[FrameType]) -> bool:
        """Say whether the first frame that is the student's or the staff's is the student's."""
        for frame in frames:
            if (side := self.side_of(frame.f_code)) in (STUDENT, STAFF):
                return side == STUDENT
        return False

    def stack(self) -> Iterable[FrameType]:
        """Yield the frames that are running, from the innermost out."""
        frame: FrameType | None = sys._getframe(1)
        while frame:
            yield frame
            frame = frame.f_back

    def compiles(self, source: object) -> None:
        """Note a text that is being compiled, since it may be the student's."""
        self._has_compiled_a_text = isinstance(source, bytes) and _bare(source) in self._texts

    def executes(self, code: CodeType) -> None:
        """Adopt code from no file as the student's, if it is their text or they run it."""
        is_their_text, self._has_compiled_a_text = self._has_compiled_a_text, False
        name = code.co_filename
        if not name.startswith("<") or name.startswith("<frozen "):
            return
        if is_their_text or (_inner(code) and self.is_students(self.stack())):
            pending = [code]
            while pending:
                self._adopted[id(pending[-1])] = pending[-1]
                pending += _inner(pending.pop())


def _inner(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if type(constant) is type(code)]


def _bare(text: bytes) -> bytes:
    return text.replace(b"\r", b"").strip()


def _real(path: str) -> str:
    try:
        return os.path.normcase(os.path.realpath(path))
    except (OSError, TypeError, ValueError):  # it is no path, or a test has mocked `os`
        return path
