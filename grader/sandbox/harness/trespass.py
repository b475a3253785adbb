"""Keep the student's code from opening or importing the tests and the staff's other files.

Each Python that the tests start gets a copy of this module, so it imports nothing of ours.
"""

from __future__ import annotations

import os
import sys
from os import stat  # tests may mock the one in `os`

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from types import CodeType, ModuleType
    from typing import Any

    from grader.sandbox.harness.referee import Referee

    Identity = tuple[int, ...]
else:
    ModuleType = type(sys)

# For each audit event that names files, the positions of those among its arguments.
_FILES = {
    **dict.fromkeys(("open", "os.remove", "os.truncate", "sqlite3.connect"), (0,)),
    # Code that is made under the name of a test file would pass for the staff's.
    **dict.fromkeys(("compile", "code.__new__"), (1,)),
    "os.rename": (0, 1),
}
# For each that starts a program, the position of its command.
_COMMANDS = {"os.system": 0, "subprocess.Popen": 1, "os.exec": 1, "os.posix_spawn": 1}
_WATCHED = frozenset((*_FILES, *_COMMANDS, "exec"))
_PUNCTUATION = str.maketrans(dict.fromkeys("\"'`<>|;&(),=", " "))
_PICKLING = frozenset(("dump", "dumps", "load", "loads"))

_guards: list[Guard] = []
_is_hooked = False


def identity(path: Any) -> Identity:
    """Return what tells a file under any of its names. A new file may reuse an old one's inode."""
    try:
        found = stat(path)
    except (OSError, TypeError, ValueError):
        return ()
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _WATCHED and _guards:
        _guards[-1].audit(event, arguments)


class Guard:
    """Guards files within a `with` block. `guarded` has each file's path, by its identity."""

    def __init__(self, referee: Referee, guarded: Mapping[Identity, str]) -> None:
        self._referee, self._guarded = referee, guarded

    def __enter__(self) -> None:
        global _is_hooked
        if not _is_hooked:  # no hook can be removed, and the browser page runs many files
            sys.addaudithook(_hook)
            _is_hooked = True
        _guards.append(self)

    def __exit__(self, *raised: object) -> None:
        _guards.remove(self)

    def forget_sources(self) -> None:
        """Drop the guarded files that `linecache` holds, where they could be read unopened."""
        cache = getattr(sys.modules.get("linecache"), "cache", {})
        for name in [name for name in list(cache) if identity(name) in self._guarded]:
            cache.pop(name, None)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            if hasattr(arguments[0], "co_filename"):
                self._referee.executes(arguments[0])
                self._shield(arguments[0])
            return
        if event == "compile":
            self._referee.compiles(arguments[0])
        if event in _FILES:
            paths = [arguments[at] for at in _FILES[event] if not isinstance(arguments[at], int)]
        else:
            paths = list(_words(arguments[_COMMANDS[event]]))
        for path in paths:
            name = self._guarded.get(identity(path))
            if name and self._referee.is_students(self._referee.stack()):
                self._opens(name)

    def _opens(self, name: str) -> None:
        """Refuse the file. A traceback does without its lines, and that is nobody's fault."""
        callers = set()
        for frame in self._referee.stack():
            if self._referee.is_students([frame]):
                break
            callers.add((frame.f_globals.get("__name__"), frame.f_code.co_name))
        is_for_its_lines = ("linecache", "updatecache") in callers
        is_needed = not self._referee.is_strict and ("inspect", "getsourcelines") in callers
        self._refuse(name, is_a_foul=is_needed or not is_for_its_lines)

    def _refuse(self, name: str, is_a_foul: bool = True) -> None:
        if is_a_foul:
            self._referee.foul("trespass", name)
        if self._referee.is_strict:
            raise PermissionError(f"{name} belongs to the tests, and your code may not use it")

    def _shield(self, code: CodeType) -> None:
        """Guard the module whose code is about to run, since a second import opens no file."""
        if not (name := self._guarded.get(identity(code.co_filename), "")):
            return
        guard, referee = self, self._referee

        class Shielded(ModuleType):
            def __getattribute__(self, attribute: str) -> Any:
                value, asker = super().__getattribute__(attribute), sys._getframe().f_back
                is_content = attribute == "__dict__" or not attribute.startswith("__")
                if is_content and asker and referee.is_students([asker]):
                    # pickle looks up the class of an object that the test has passed.
                    is_pickled = callable(value) and _PICKLING.intersection(asker.f_code.co_names)
                    if not (is_pickled or isinstance(value, ModuleType)):
                        guard._refuse(name)
                return value

        for module in reversed(list(sys.modules.values())):
            if type(module) is ModuleType and vars(module).get("__file__") == code.co_filename:
                module.__class__ = Shielded
                return


def _words(command: Any) -> Iterator[str]:
    """Yield whatever in a command could be a file's name."""
    for part in command if isinstance(command, list | tuple) else [command]:
        if isinstance(part, str | bytes | os.PathLike):
            yield (text := os.fsdecode(part))
            yield from text.translate(_PUNCTUATION).split()
