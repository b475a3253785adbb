"""Add to a submission the student's own modules, and the rest of their tree."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from grader.core.imports import files_reached
from grader.core.layout import Ignored, Layout, folders_of
from grader.core.syntax import parse
from grader.submission.intake.submission import SourceFile, Submission
from grader.submission.intake.trees import MAX_FILES, Tree
from grader.submission.intake.unpacking import Empty, SourceReader
from grader.submission.intake.walk import Member, Refused

MAX_OWN_MODULES = 100
MAX_NAMED_BYTES, MAX_UNNAMED_BYTES = 16 * 2**20, 2**20
_NAMED_AT_MOST = 3
_QUOTED = re.compile(r"""(?<=["'])[^"'\n]{1,200}(?=["'])""")


class Gathering:
    """Gathers what belongs to the assignment's files, which are `wanted`, the main one first.

    Afterwards `used` has the members that were taken, and `left` the reason for some others.
    """

    def __init__(
        self, submission: Submission, wanted: Sequence[str], layout: Layout, tree: Tree
    ) -> None:
        self._submission, self._layout, self._tree = submission, layout, tree
        self._code = {file.role or wanted[0]: _readable(file) for file in submission.files}
        written = {cell.writes: cell.holds for file in submission.files for cell in file.cells}
        self._code = {
            path: text for path, text in written.items() if path.endswith(".py")
        } | self._code
        self._settled = {*wanted, *map(layout.handed_in_as, wanted), *layout.own, *written}
        self._reader = SourceReader()
        self._modules: dict[str, SourceFile | None] = {}
        self._notes: list[str] = []
        self.used: list[Member] = []
        self.left: dict[Member, str] = {}

    def modules(self) -> list[SourceFile]:
        """Return those that the assignment's files import, directly or not."""
        reached = files_reached(self._code, self._text_at, ["", *self._layout.imports])
        reached = [self._from_the_place(path) for path in reached]
        found = {path: file for path in reached if (file := self._modules.get(path))}
        # An empty `__init__.py` is no code to show or to compare.
        code = (
            path for path, file in found.items() if file.text or not path.endswith("__init__.py")
        )
        paths = list(self._layout.fitting(code))
        if paths[MAX_OWN_MODULES:] and not self._layout.has_tests:
            self._notes.append(f"Only {MAX_OWN_MODULES} modules of your own are read.")
        self.used += filter(None, map(self._tree.find, paths[:MAX_OWN_MODULES]))
        return [found[path] for path in paths[:MAX_OWN_MODULES]]

    def whole(self) -> Submission:
        """Return the submission with its modules. With a course's tests, it gets all the rest."""
        submission = replace(self._submission, files=(*self._submission.files, *self.modules()))
        if self._layout.has_tests:
            submission = self._with_the_rest(submission)
        return replace(submission, notes=(*submission.notes, *self._notes))

    def _from_the_place(self, path: str) -> str:
        """An import may start from the project's top, above the layout's place."""
        return path.removeprefix(self._layout.place)

    def _text_at(self, path: str) -> str | None:
        path = self._from_the_place(path)
        if path in self._code:
            return self._code[path]
        if path not in self._modules and path not in self._settled:
            self._modules[path] = None if self._layout.why_ignored(path) else self._module_at(path)
        if file := self._modules.get(path):
            return file.text
        return "" if path in self._layout.authors else None

    def _module_at(self, path: str) -> SourceFile | None:
        if not (member := self._tree.find(path)):
            return None
        try:
            source = self._reader.read(member)
        except Empty:
            return SourceFile(path, b"", "", path)
        except Refused as refusal:
            if not self._layout.has_tests:  # tests get it all the same, as one of the rest
                self._notes.append(f"{path} {refusal}, so it was not graded.")
            return None
        self._notes += source.notes
        return None if source.files[0].cells else replace(source.files[0], name=path, role=path)

    def _with_the_rest(self, submission: Submission) -> Submission:
        layout = self._layout
        code = {*self._settled, *(file.role for file in submission.files)}
        folders = {
            "",
            *(folder for path in (*code, *layout.own_data) for folder in folders_of(path)),
        }
        # To name a folder of code is not to name all that is in it.
        of_code = {posixpath.basename(folder) for path in code for folder in folders_of(path)}
        names = _names_in([submission.text]) - of_code
        paths = dict.fromkeys([*layout.own_data, *self._tree.paths(names, folders), *self._modules])
        members = {
            path: found for path in paths if path not in code and (found := self._tree.find(path))
        }
        self._tell_ignored(members)

        by_size = sorted(members, key=lambda path: (members[path].size, path))
        needed = [path for path in by_size if path in layout.own_data or _is_named(path, names)]
        tests = (data for path, data in layout.authors.items() if path.endswith(".py"))
        in_tests = _names_in(data.decode(errors="replace") for data in tests) - of_code
        asked_for = (
            path for path in by_size if self._modules.get(path) or _is_named(path, in_tests)
        )
        first = dict.fromkeys([*layout.own_data, *needed, *asked_for])
        # Unnamed modules may be imported in a way that only running them shows.
        by_size.sort(key=lambda path: not path.endswith(".py"))
        taken = {*map(id, self.used)}
        order = dict.fromkeys(path for path in (*first, *by_size) if path in members)
        own = [file.role for file in submission.files if file.role not in self._settled]
        room = {True: MAX_NAMED_BYTES, False: MAX_UNNAMED_BYTES}
        others: dict[str, bytes] = {}
        lost = []
        for path in layout.fitting([*own, *order]):
            if not (member := members.get(path)) or (id(member) in taken and path not in first):
                continue
            try:
                if member.size > room[path in first] or len(others) >= MAX_FILES:
                    raise Refused(_too_much(path in first))
                others[path] = member.read(member.size)
                room[path in first] -= member.size
                self.used.append(member)
            except Refused as refusal:
                self.left[member] = f"{path} {refusal}."
                if path in first or path.endswith(".py"):
                    lost.append(f"{path} {refusal}")
        if lost:
            self._notes.append(f"Not used: {some(lost, '; ')}.")
        self._notes += (
            f"{path} was not handed in." for path in layout.own_data if path not in members
        )
        return replace(
            submission,
            others=tuple(sorted(others.items())),
            needed=tuple(sorted(others.keys() & needed)),
        )

    def _tell_ignored(self, members: dict[str, Member]) -> None:
        """The report names only those whose absence the student could notice."""
        told: dict[Ignored, list[str]] = {}
        for path, member in members.items():
            if reason := self._layout.why_ignored(path):
                self.left[member] = f"It is not used: {reason.value}."
                if self._could_matter(path, member, reason):
                    told.setdefault(reason, []).append(path)
        for reason, paths in told.items():
            verb = "were" if paths[1:] else "was"
            self._notes.append(f"Your {some(sorted(paths), ', ')} {verb} not used: {reason.value}.")

    def _could_matter(self, path: str, member: Member, reason: Ignored) -> bool:
        """A student's own version of the tests is expected to count for nothing."""
        if not member.size or self._is_the_authors(path, member):
            return False
        if path in self._modules and posixpath.basename(path) != "__init__.py":
            return True
        if reason is Ignored.CONFIGURATION and path.endswith((".toml", ".cfg", "tox.ini")):
            with suppress(Refused):
                return b"pytest" in path.encode() + member.read(member.size)
        is_harmless = reason in (Ignored.AMONG_TESTS, Ignored.UNFIT)
        return not (is_harmless or self._layout.belongs_to_the_tests(path))

    def _is_the_authors(self, path: str, member: Member) -> bool:
        """Line ends do not count, since git changes them."""
        with suppress(Refused):
            if (authors := self._layout.authors.get(path)) is not None:
                theirs = member.read(2 * len(authors) + 100)
                return theirs.strip().splitlines() == authors.strip().splitlines()
        return False


def some(items: Sequence[str], joiner: str) -> str:
    """Join the first few, and count the rest."""
    more = len(items) - _NAMED_AT_MOST
    return joiner.join(items[:_NAMED_AT_MOST]) + (f" (and {more} more)" if more > 0 else "")


def _too_much(is_named: bool) -> str:
    most, kind = (
        (MAX_NAMED_BYTES, "data") if is_named else (MAX_UNNAMED_BYTES, "files that no code names")
    )
    return f"is past the limit for {kind}, {most >> 20} MB or {MAX_FILES:,} files"


def _readable(file: SourceFile) -> str:
    """Return its code. Of a notebook, that is the cells that Python can read."""
    return "\n".join(cell.code for cell in file.cells if parse(cell.code)) or file.text


def _names_in(texts: Iterable[str]) -> set[str]:
    """Return whatever they have in quotes that could be the name of a file or a folder."""

    def steps(text: str) -> Iterator[str]:
        return (step for quoted in _QUOTED.findall(text) for step in re.split(r"[/\\]", quoted))

    return {step for text in texts for step in steps(text) if not step.startswith(".")} - {""}


def _is_named(path: str, names: Collection[str]) -> bool:
    return any(
        step in names for step in (*path.split("/"), posixpath.basename(path).removesuffix(".py"))
    )
