"""Pick the files to grade from all that a student handed in."""

import posixpath
import re
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from grader.core.layout import Layout
from grader.core.uses import PROGRAM
from grader.submission.intake.own_files import Gathering, some
from grader.submission.intake.submission import SourceFile, Submission
from grader.submission.intake.trees import (
    Anchor,
    HandedIn,
    Tree,
    likeness,
    namesakes,
    project_roots,
)
from grader.submission.intake.unpacking import Empty, Leaf, SourceReader, Unpacker
from grader.submission.intake.walk import Member, Refused

_DEFINITION = re.compile(
    r"^(?P<indent>[ \t]*+)"
    r"(?:(?:def|class)[ \t]+(?P<name>\w++)(?!\(self\b)|(?P<bound>\w++) *= *lambda\b)"
    r"|^(?P<variable>\w++) *=(?!=)(?P<blank> *(\.\.\.|None) *$)?",
    re.MULTILINE,
)
_PROSE = re.compile(r"#.*|(\"\"\"|''')[\s\S]*?(?:\1|\Z)")
_SIGNATURE = re.compile(r" *:|[^()]*+\([^)]*+\)[^:\n]*+:?|.*")
_STUB_LINE = re.compile(r"pass|\.\.\.|return( +None)?|raise NotImplementedError.*|def .*:|@.*|")


def count_definitions(text: str, functions: Collection[str]) -> tuple[int, int]:
    """Count the functions that are written, and those that are there at all, stubs included.

    An answer may also be a variable. This reads lines, so a syntax error is no bar.
    """
    every = list(_DEFINITION.finditer(text))
    found = [match for match in every if (match["name"] or match["bound"]) in functions]
    written = {
        match["variable"]: not match["blank"] for match in every if match["variable"] in functions
    }
    if PROGRAM in functions and re.search(r"\b(print|input) *\(|\bsys\.std", _PROSE.sub("", text)):
        written[PROGRAM] = True
    for index, definition in enumerate(found, 1):
        end = found[index].start() if index < len(found) else len(text)
        is_written = not definition["name"] or not _is_stub(
            text[definition.end() : end], len(definition["indent"])
        )
        written[definition["name"] or definition["bound"]] = is_written
    return sum(written.values()), len(written)


def _is_stub(after_name: str, indent: int) -> bool:
    first, *rest = _SIGNATURE.sub("", _PROSE.sub("", after_name), count=1).split("\n")
    if not _STUB_LINE.fullmatch(first.strip()):
        return False
    for line in filter(str.strip, rest):
        if len(line) - len(line.lstrip()) <= indent:
            break
        if not _STUB_LINE.fullmatch(line.strip()):
            return False
    return True


NO_LAYOUT = Layout()
_DEFINES_NONE = "defines none of the graded functions"
_PASSED_OVER = "Another of the student's files was preferred."


@dataclass(frozen=True)
class Choice:
    """Holds the submission, the member that gave it, and why each of the others did not."""

    submission: Submission
    chosen: Member | None
    ignored: dict[Member, str]
    refused: dict[Member, str]
    notes: list[str]
    # Those that gave its other files.
    beside: Sequence[Member] = ()


class _Rank(NamedTuple):
    """The greater is the better file to grade."""

    written: int = 0
    defines_any: bool = False
    likeness: int = 0
    ends_in_py: bool = False


class _File(NamedTuple):
    leaf: Leaf
    source: Submission


@dataclass
class _Contest:
    """Keeps the best file so far, and only the names of the others."""

    best: _File | None = None
    rank: _Rank = field(default_factory=_Rank)
    tied: list[str] = field(default_factory=list)
    solutions: list[str] = field(default_factory=list)

    def enter(self, file: _File, rank: _Rank) -> None:
        if self.best and _code(file.source) == _code(self.best.source):
            if rank <= self.rank:
                return
            self.solutions = [label for label in self.solutions if label != self.best.leaf.label]
        if rank.written:
            self.solutions.append(file.leaf.label)
        if self.best is None or rank > self.rank:
            self.best, self.rank, self.tied = file, rank, []
        elif rank == self.rank and rank.written:
            self.tied.append(file.leaf.label)


def choose(
    members: Sequence[Member],
    functions: Collection[str],
    file_name: str,
    modules: Sequence[str] = (),
    tests_name: str = "",
    layout: Layout = NO_LAYOUT,
    *,
    folder: str | None = None,
    around: Tree | None = None,
) -> Choice:
    """Choose among one student's members; `folder` names the folder that they came in, if any.

    With a course's tests, a file at its own path counts. Otherwise the most functions written
    wins, then the expected name. A file that defines none is taken only if it has the expected
    name, or if it came alone and loose. The other files that the assignment asks for, its
    `modules` and the student's tests, are known by their names.

    With `around`, the first member was named by itself, and the rest of its tree is found there.
    """
    with ExitStack() as stack:
        unpacker = Unpacker(stack, layout.handed_in_as(file_name), layout.has_tests)
        leaves = list(unpacker.leaves(members))
        picker = _FilePicker(leaves, functions, [file_name, *modules], tests_name, layout)
        if layout.has_tests:
            picker.by_path()
        is_alone = folder is None and (around or len(leaves) == 1)
        picker.by_name(members[0] if is_alone else None)
        if not picker.has_code:
            return picker.refusal(folder or (leaves[0].holder.name if leaves else file_name))
        return picker.choice(around)


class _FilePicker:
    """Finds a file for each role. That is one of the `wanted` paths, or the student's tests."""

    def __init__(
        self,
        leaves: Sequence[Leaf],
        functions: Collection[str],
        wanted: Sequence[str],
        tests_name: str,
        layout: Layout,
    ) -> None:
        self._leaves, self._functions, self._layout = leaves, functions, layout
        self._wanted, self._main, self._tests_name = wanted, wanted[0], tests_name
        self._reader = SourceReader()
        self._contests = {role: _Contest() for role in (*wanted, tests_name) if role}
        self._tree: HandedIn | None = None
        # The roles that a file at their own path has settled, whatever it holds.
        self._placed: dict[str, Leaf] = {}
        self._lacking = {role: f"{role} was not handed in." for role in wanted}
        self._ignored: dict[Member, str] = {}
        self._refused: dict[Member, str] = {}
        self._unread: list[str] = []
        self._unrelated: list[str] = []

    @property
    def _won(self) -> dict[str, _File]:
        return {role: best for role in self._wanted if (best := self._contests[role].best)}

    @property
    def _tie(self) -> list[str]:
        main = self._contests[self._main]
        return [main.best.leaf.label, *main.tied] if main.best and main.tied else []

    @property
    def has_code(self) -> bool:
        return not self._tie and any(file.source.text for file in self._won.values())

    def by_path(self) -> None:
        """Find the project's top, and take what lies at the wanted paths from there."""
        by_label = {leaf.label: leaf for leaf in reversed(self._leaves)}
        paths = list(map(self._layout.handed_in_as, self._wanted))
        path, roots = project_roots(by_label, paths, self._layout)
        if roots[1:]:
            contest = _Contest()
            for leaf in (by_label[root + path] for root in sorted(roots)):
                with suppress(Refused):
                    file = _File(leaf, self._reader.read(leaf.member))
                    contest.enter(file, self._rank(file.source, path))
            if not contest.best or contest.tied:
                return  # their names then give the same tie
            roots = [contest.best.leaf.label.removesuffix(path)]
        if roots:
            self._place(Anchor(roots[0]))

    def _place(self, anchor: Anchor) -> None:
        self._tree = HandedIn(self._leaves, anchor, self._layout)
        taken = {contest.best.leaf for contest in self._contests.values() if contest.best}
        for role, contest in self._contests.items() if self._layout.has_tests else ():
            leaf = self._tree.leaves.get(self._layout.handed_in_as(role))
            if not leaf or contest.best or leaf in taken:
                continue
            self._placed[role] = leaf
            try:
                source = self._reader.read(leaf.member)
                contest.enter(_File(leaf, source), self._rank(source, role))
            except Refused as refusal:
                self._refuse(leaf, refusal, [role])
                if isinstance(refusal, Empty) and role in self._wanted:
                    name = leaf.member.name
                    notes = () if role.endswith("__init__.py") else (f"{role} is empty.",)
                    contest.best = _File(
                        leaf, Submission(name, (SourceFile(name, b"", ""),), notes=notes)
                    )

    def by_name(self, alone: Member | None) -> None:
        """Fill the roles that are left. The member that came `alone` is taken whatever it holds."""
        if self._contests.keys() <= self._placed.keys():
            return
        in_place = self._tree.leaves if self._tree else {}
        spoken_for = {in_place[path] for path in self._layout.authors if path in in_place}
        spoken_for = {leaf for leaf in spoken_for if leaf.member is not alone}
        spoken_for |= set(self._placed.values())
        helpers: set[Member] = set()
        for leaf in self._leaves:
            if leaf in spoken_for or leaf.member in helpers:
                continue
            roles = namesakes(leaf.label, self._wanted)
            try:
                file = _File(leaf, self._reader.read(leaf.member))
            except Refused as refusal:
                self._refuse(leaf, refusal, [role for role in roles if role not in self._placed])
                continue
            if self._tests_name and not roles and _are_tests(leaf.label, self._tests_name):
                if self._tests_name not in self._placed:
                    rank = _Rank(likeness=likeness(leaf.label, self._tests_name))
                    self._contests[self._tests_name].enter(file, rank)
                self._unrelated.append(f"{leaf.label} holds tests")
                self._ignored.setdefault(leaf.holder, "Another file of tests was preferred.")
                continue
            # Of several roles with one name, only the folders can tell.
            is_unclear = len(set(map(posixpath.basename, roles))) < len(roles)
            role = roles[-1] if roles else self._main
            if is_unclear or role in self._placed or self._is_another_package(leaf, role):
                continue
            if self._is_misplaced(leaf, role):
                if roles:
                    self._lacking[role] = f"The tests look for {role}, and not for {leaf.label}."
                continue
            whole = file.source
            if role == self._main and likeness(leaf.label, role) == 2 and self._leaves[1:]:
                tree = HandedIn(self._leaves, Anchor.of(leaf.label, role), self._layout)
                gathering = Gathering(whole, self._wanted, self._layout, tree)
                whole = replace(whole, files=(*whole.files, *gathering.modules()))
                helpers.update(gathering.used)
            rank = self._rank(whole, role)
            if rank.defines_any or rank.likeness or leaf.member is alone:
                self._contests[role].enter(file, rank)
                self._ignored[leaf.holder] = _PASSED_OVER
            else:
                self._unrelated.append(f"{leaf.label} {_DEFINES_NONE}")
                self._ignored.setdefault(leaf.holder, self._unrelated[-1] + ".")
        if not self._tree and self._won:
            role, file = next(iter(self._won.items()))
            self._place(Anchor.of(file.leaf.label, role))

    def _is_misplaced(self, leaf: Leaf, role: str) -> bool:
        """Where the project's folders have been handed in, a file counts only in its own."""
        if not (self._tree and any("/" in placed for placed in self._placed)):
            return False
        folder = posixpath.dirname(leaf.label.removeprefix(self._tree.top))
        return folder != posixpath.dirname(role) and leaf.label.startswith(self._tree.top)

    def _is_another_package(self, leaf: Leaf, role: str) -> bool:
        is_an_init = leaf.member.name == posixpath.basename(role) == "__init__.py"
        return bool(self._tree and is_an_init and not f"/{leaf.label}".endswith(f"/{role}"))

    def _refuse(self, leaf: Leaf, refusal: Refused, roles: Sequence[str]) -> None:
        self._unread.append(sentence := f"{leaf.label} {refusal}")
        self._refused.setdefault(leaf.holder, sentence + ".")
        for role in self._lacking.keys() & roles:
            self._lacking[role] = f"{sentence}, so it was not graded."

    def _rank(self, source: Submission, role: str) -> _Rank:
        # The last definition counts, so the file comes after the modules that it imports.
        text = "\n".join(file.text for file in reversed(source.files))
        written, defined = count_definitions(text, self._functions)
        is_py = source.name.lower().endswith(".py")
        return _Rank(written, defined > 0, likeness(source.name, role), is_py)

    def _tests(self) -> tuple[SourceFile | None, list[Member]]:
        """Return the student's tests, and the member that gave them."""
        if not (best := self._tests_name and self._contests[self._tests_name].best):
            return None, []
        return replace(best.source.files[0], role=self._tests_name), [best.leaf.holder]

    def choice(self, around: Tree | None) -> Choice:
        assert self._tree
        won, (tests, of_tests) = self._won, self._tests()
        is_from_a_zip = any(file.leaf.member is not file.leaf.holder for file in won.values())
        tree = around if around and not is_from_a_zip else self._tree
        for role, file in won.items():
            self._tree.leave_out(file.leaf, role)
        gathering = Gathering(self._together(), self._wanted, self._layout, tree)
        submission = replace(gathering.whole(), tests=tests)

        holders = {leaf.member: leaf.holder for leaf in self._leaves}
        used = [*(file.leaf.holder for file in won.values()), *of_tests]
        used += (holders[member] for member in gathering.used if member in holders)
        first, *beside = counting = dict.fromkeys(used)
        left = {holders[member]: why for member, why in gathering.left.items() if member in holders}
        ignored, refused = self._fates(counting, left)
        return Choice(submission, first, ignored, refused, self._notes(), beside)

    def refusal(self, name: str) -> Choice:
        tests, of_tests = self._tests()
        reasons = {}
        if tie := self._tie:
            problem = (
                f"{some(tie, ' and ')} are different solutions, and nothing "
                f"shows which one counts. Hand in only one, named {self._main}."
            )
            reasons = {held: problem for held, why in self._ignored.items() if why == _PASSED_OVER}
        else:
            findings = some(self._unread + self._unrelated, "; ")
            findings = (
                findings
                or (self._leaves and self._lacking[self._main][:-1])
                or f"{name} holds no Python file"
            )
            problem = f"{findings}. Hand in {self._main} itself, as your Python editor saved it."
        submission = Submission(name, problem=problem, tests=tests)
        return Choice(submission, next(iter(of_tests), None), *self._fates(of_tests, reasons), [])

    def _fates(
        self, used: Collection[Member], reasons: dict[Member, str]
    ) -> tuple[dict[Member, str], dict[Member, str]]:
        """Return why each member that is not used was ignored, or else why it was refused."""
        ignored, refused = {}, {}
        for holder in (leaf.holder for leaf in self._leaves if leaf.holder not in used):
            if holder in self._refused and holder not in self._ignored:
                refused[holder] = self._refused[holder]
            else:
                ignored[holder] = reasons.get(holder) or self._ignored.get(holder, _PASSED_OVER)
        return ignored, refused

    def _together(self) -> Submission:
        files = []
        notes: list[str] = []
        for role, (_, source) in self._won.items():
            (file,) = source.files
            name = role if file.name == posixpath.basename(role) else file.name
            files.append(replace(file, name=name, role=role if self._wanted[1:] else ""))
            notes += source.notes
            if role in self._placed and (copies := self._other_copies(role, source)):
                notes.append(f"{name} was graded, and not {some(copies, ' or ')}.")
        there = {*self._won, *(cell.writes for file in files for cell in file.cells)}
        # A package works without one, and a test that needs its content says so.
        there |= {role for role in self._wanted if role.endswith("/__init__.py")}
        notes += (note for role, note in self._lacking.items() if role not in there)
        return Submission(files[0].name, tuple(files), notes=tuple(notes))

    def _other_copies(self, role: str, source: Submission) -> list[str]:
        """Return the files with the role's name that hold other work than the one that counts."""
        taken, found = {file.leaf for file in self._won.values()}, []
        for leaf in self._leaves:
            if (
                leaf in taken
                or not likeness(leaf.label, role)
                or self._is_another_package(leaf, role)
            ):
                continue
            with suppress(Refused):
                other = self._reader.read(leaf.member)
                if _code(other) != _code(source) and self._rank(other, role).written:
                    found.append(leaf.label.removeprefix(self._tree.top if self._tree else ""))
        return found

    def _notes(self) -> list[str]:
        """Return what only the instructor is told."""
        contest, notes = self._contests[self._main], []
        if not contest.best or self._main in self._placed:
            return []
        best = contest.best.leaf.label
        if not contest.rank.defines_any:
            notes.append(f"{best} {_DEFINES_NONE}.")
        if others := [label for label in contest.solutions if label != best]:
            notes.append(f"Graded {best}; there is other work in {some(others, ' and ')}.")
        if self._unread:
            notes.append(f"Not read: {some(self._unread, '; ')}.")
        return notes


def _are_tests(label: str, expected: str) -> bool:
    """Tell by the name that is asked for, or one that pytest would take for a file of tests."""
    name = posixpath.basename(label)
    return bool(likeness(name, expected) or re.fullmatch(r"(?i)(test.*|.*_tests?)\.py", name))


def _code(source: Submission) -> list[str]:
    return list(filter(None, map(str.rstrip, source.text.split("\n"))))
