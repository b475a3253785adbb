"""Find the attempt, folder or file that an instructor has named as the one that counts."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from grader.classroom.lms.model import Attempt
from grader.submission.intake import Choice, Member
from grader.submission.intake.trees import likeness
from grader.submission.intake.unpacking import Unpacker

Chooser = Callable[[Sequence[Member]], Choice]
_SHORTEST_TIME = len("2026-01-05 14:03")
_SHORTEST_COMMIT, _MOST_OFFERED = 7, 50


def offered(attempts: Sequence[Attempt]) -> list[str]:
    """Return names that can be picked: each attempt's commit or time, and the files of code."""
    timed = (attempt for attempt in reversed(attempts) if attempt.time)
    times = [attempt.commit[:7] or str(attempt.time) for attempt in timed]
    paths = (member.path for attempt in reversed(attempts) for member in attempt.files)
    code = dict.fromkeys(path for path in paths if path.lower().endswith((".py", ".ipynb")))
    return [*times[:_MOST_OFFERED], *list(code)[:_MOST_OFFERED]]


class Picker:
    """Zips that it looks into stay open as long as the `stack`. `wanted` are the task's files."""

    def __init__(self, stack: ExitStack, wanted: Sequence[str], choose: Chooser) -> None:
        self._stack, self._wanted, self._choose = stack, wanted, choose

    def pick(self, name: str, attempt: Attempt) -> list[Attempt]:
        """Return the attempt as each reading of the name leaves it."""
        name = name.replace("\\", "/").strip("/")
        if not name:
            return []
        if len(name) >= _SHORTEST_TIME and str(attempt.time).startswith(name.replace("T", " ")):
            return [attempt]
        if len(name) >= _SHORTEST_COMMIT and attempt.commit.startswith(name.lower()):
            return [attempt]
        loose = self._in(attempt, attempt.files, name)
        return loose or self._in(attempt, self._unpacked(attempt.files), name)

    def _unpacked(self, files: Sequence[Member]) -> list[Member]:
        members = []
        for label, member, holder in Unpacker(self._stack, self._wanted[0], False).leaves(files):
            inner = label.removeprefix(holder.own_name or holder.path)
            members.append(replace(member, path=holder.path + inner))
        return members

    def _in(self, attempt: Attempt, files: Sequence[Member], name: str) -> list[Attempt]:
        """The name is the end of a file's or a folder's path, or a file's name before upload."""
        named = [file for file in files if f"/{file.path}".endswith(f"/{name}")]
        named = named or [file for file in files if file.own_name == name]
        readings = [self._without_rivals(file, files) for file in named]
        paths = (f"/{file.path}".partition(f"/{name}/") for file in files)
        for folder in sorted({start + middle for start, middle, _ in paths if middle}):
            readings.append([file for file in files if f"/{file.path}".startswith(folder)])
        reason = f"The instructor chose {name}."
        return [
            replace(
                attempt,
                files=kept,
                extras=attempt.extras
                | {file: reason for file in attempt.files if file not in kept},
            )
            for kept in readings
        ]

    def _without_rivals(self, named: Member, files: Sequence[Member]) -> list[Member]:
        """Return the file with those of the others that do not take its place."""
        roles = [path for path in self._wanted if likeness(named.name, path)] or self._wanted[:1]
        kept = [file for file in files if file is named or not likeness(file.name, roles[0])]
        while len(kept) > 1:
            choice = self._choose(kept)
            if named is choice.chosen or named in choice.beside:
                break
            kept = (
                [file for file in kept if file is not choice.chosen] if choice.chosen else [named]
            )
        return kept
