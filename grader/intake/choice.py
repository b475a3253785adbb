"""Pick the file to grade from all that a student handed in."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from grader.intake.definitions import count_definitions
from grader.intake.kinds import HEAD_BYTES, NOTEBOOK, ZIP, kind_of, kind_of_zip
from grader.intake.notebooks import MAX_NOTEBOOK_BYTES, read_notebook
from grader.intake.submission import MAX_FILE_BYTES, SourceFile, Submission
from grader.intake.text import decode, encoding_of
from grader.intake.walk import MAX_ENTRY_BYTES, Member, Refused, walk

MAX_ENTRIES = 20_000
MAX_FILES_READ = 500
MAX_ZIP_DEPTH = 2

_NAMED_AT_MOST = 3
_DEFINES_NONE = "defines none of the graded functions"


@dataclass(frozen=True)
class Choice:
    """The submission, the member that gave it, and why each of the others did not."""

    submission: Submission
    chosen: Member | None
    ignored: dict[Member, str]
    refused: dict[Member, str]
    notes: list[str]
    # Those that gave its other files.
    beside: Sequence[Member] = ()


class _Rank(NamedTuple):
    """The greater is the better file to grade."""

    written: int
    defines_any: bool
    likeness: int
    ends_in_py: bool


_NO_RANK = _Rank(0, False, 0, False)


class _File(NamedTuple):
    """A source file, or the reason why something is not one."""

    label: str
    source: Submission | None = None
    reason: str = ""


@dataclass
class _Reader:
    """Reads one student's files, and those in their zips, on one budget."""

    file_name: str
    files_left: int = MAX_FILES_READ
    zip_bytes_left: int = MAX_ENTRY_BYTES
    notebook_bytes_left: int = 4 * MAX_NOTEBOOK_BYTES
    entries_left: int = MAX_ENTRIES

    def likely_first(self, members: Sequence[Member]) -> list[Member]:
        files = [member for member in members if not (member.clutter or member.is_empty_folder)]
        return sorted(files, key=lambda m: (m.name != self.file_name, not m.name.endswith(".py")))

    def files_in(self, member: Member, label: str, depth: int = 0) -> Iterator[_File]:
        try:
            if self.files_left <= 0:
                raise Refused(f"was not read: only a submission's first {MAX_FILES_READ} files are")
            self.files_left -= 1
            too_large = member.size > MAX_FILE_BYTES
            data = member.read(HEAD_BYTES if too_large else MAX_FILE_BYTES)
            kind = kind_of(data)
            if kind == ZIP:
                self.files_left += 1  # only the files in it count
                yield from self._files_in_zip(member, label, depth)
            elif kind == NOTEBOOK:
                yield _File(label, self._notebook(member))
            elif kind:
                raise Refused(f"is {kind}, not Python source")
            elif too_large:
                raise Refused(f"is larger than {MAX_FILE_BYTES >> 10} KB, the limit for one file")
            elif not (text := decode(data)).strip():
                raise Refused("is empty")
            else:
                file = SourceFile(member.name, data, text)
                yield _File(label, Submission(member.name, (file,), notes=_about_encoding(file)))
        except Refused as refusal:
            yield _File(label, reason=str(refusal))

    def _notebook(self, member: Member) -> Submission:
        if member.size > min(MAX_NOTEBOOK_BYTES, self.notebook_bytes_left):
            raise Refused(f"is larger than {MAX_NOTEBOOK_BYTES >> 20} MB. Clear its outputs")
        self.notebook_bytes_left -= member.size
        file, notes = read_notebook(member.name, member.read(MAX_NOTEBOOK_BYTES))
        if len(file.data) > MAX_FILE_BYTES:
            raise Refused(f"has more than {MAX_FILE_BYTES >> 10} KB of code")
        if not file.cells:
            raise Refused("is a notebook without code")
        return Submission(member.name, (file,), notes=tuple(notes))

    def _files_in_zip(self, member: Member, label: str, depth: int) -> Iterator[_File]:
        if depth == MAX_ZIP_DEPTH:
            raise Refused(f"is a zip inside {MAX_ZIP_DEPTH} others")
        if member.size > self.zip_bytes_left:
            raise Refused(f"takes this submission's zips past {MAX_ENTRY_BYTES >> 20} MB")
        if self.entries_left <= 0:
            raise Refused(f"takes this submission's zips past {MAX_ENTRIES:,} entries")
        self.zip_bytes_left -= member.size
        with walk(member.read(member.size), MAX_ENTRIES) as members:
            self.entries_left -= len(members)
            if kind := kind_of_zip({inner.path for inner in members}):
                raise Refused(f"is {kind}, not Python source")
            if not (files := self.likely_first(members)):
                raise Refused("holds no Python file")
            for inner in files:
                yield from self.files_in(inner, f"{label}/{inner.path}", depth + 1)


@dataclass
class _Contest:
    """Keeps the best file so far, and only the names of the others."""

    best: _File | None = None
    holder: Member | None = None
    rank: _Rank = _NO_RANK
    tied: list[str] = field(default_factory=list)
    solutions: list[str] = field(default_factory=list)

    def enter(self, file: _File, holder: Member, rank: _Rank) -> None:
        if self.best and _code(file) == _code(self.best):
            if rank <= self.rank:
                return
            self.solutions = [label for label in self.solutions if label != self.best.label]
        if rank.written:
            self.solutions.append(file.label)
        if self.best is None or rank > self.rank:
            self.best, self.holder, self.rank, self.tied = file, holder, rank, []
        elif rank == self.rank and rank.written:
            self.tied.append(file.label)


def choose(
    members: Sequence[Member],
    functions: Collection[str],
    file_name: str,
    modules: Sequence[str] = (),
    tests_name: str = "",
    *,
    folder: str | None = None,
) -> Choice:
    """Choose among one student's members; `folder` names the folder that they came in, if any.

    The most functions written wins, then the expected name. A file that defines none is taken
    only if it has the expected name, or if it came alone and loose. The other files
    that the assignment asks for, its `modules` and the student's tests, are known by their names.
    """
    reader, contest = _Reader(file_name), _Contest()
    candidates = reader.likely_first(members)
    ignored: dict[Member, str] = {}
    refused: dict[Member, str] = {}
    unread: list[str] = []
    unrelated: list[str] = []
    beside = {name: _Contest() for name in modules}
    tests = _Contest()
    lacking = {role: f"{role} was not handed in." for role in (file_name, *modules)}
    for member in candidates:
        label = member.own_name or member.path
        for file in reader.files_in(member, label):
            if file.source is None:
                unread.append(f"{file.label} {file.reason}")
                refused.setdefault(member, unread[-1] + ".")
                for expected in lacking:
                    if _likeness(file.label.rpartition("/")[2], expected):
                        lacking[expected] = f"{unread[-1]}, so it was not graded."
                continue
            if tests_name and _are_tests(file.source.name, tests_name, (file_name, *modules)):
                tests.enter(
                    file, member, _Rank(0, False, _likeness(file.source.name, tests_name), True)
                )
                unrelated.append(f"{file.label} holds tests")
                ignored.setdefault(member, "Another file of tests was preferred.")
                continue
            role = next((it for it in modules if _likeness(file.source.name, it)), None)
            rank = _rank(file.source, functions, role or file_name)
            alone = len(candidates) == 1 and file.label == label and folder is None
            if rank.defines_any or rank.likeness or alone:
                (beside[role] if role else contest).enter(file, member, rank)
                ignored[member] = "Another of the student's files was preferred."
            else:
                unrelated.append(f"{file.label} {_DEFINES_NONE}")
                ignored.setdefault(member, unrelated[-1] + ".")
    refused = {member: reason for member, reason in refused.items() if member not in ignored}

    best = contest.best
    won = {role: it for role, it in {file_name: contest, **beside}.items() if it.best}
    of_tests = tests.best and tests.best.source
    own_tests = replace(of_tests.files[0], role=tests_name) if of_tests else None
    if won and not contest.tied:
        first, *others = dict.fromkeys(it.holder for it in (*won.values(), tests) if it.holder)
        ignored = {member: it for member, it in ignored.items() if member not in (first, *others)}
        notes = _notes(contest, best, unread) if best else []
        submission = replace(_together(won, lacking), tests=own_tests)
        return Choice(submission, first, ignored, refused, notes, others)
    name = folder or (candidates[0].name if candidates else file_name)
    if best:
        problem = (
            f"{_some([best.label, *contest.tied], ' and ')} are different solutions, and nothing "
            f"shows which one counts. Hand in only one, named {file_name}."
        )
        ignored = dict.fromkeys(ignored, problem)
    else:
        findings = _some(unread + unrelated, "; ") or f"{name} holds no Python file"
        problem = f"{findings}. Hand in {file_name} itself, as your Python editor saved it."
    ignored = {member: it for member, it in ignored.items() if member is not tests.holder}
    return Choice(
        Submission(name, problem=problem, tests=own_tests), tests.holder, ignored, refused, []
    )


def _are_tests(name: str, expected: str, code: Sequence[str]) -> bool:
    """By the name that is asked for, or one that pytest would take for a file of tests."""
    if any(_likeness(name, it) for it in code):
        return False
    return bool(_likeness(name, expected) or re.fullmatch(r"(?i)(test.*|.*_tests?)\.py", name))


def _together(won: dict[str, _Contest], lacking: dict[str, str]) -> Submission:
    """`lacking` has, for each of the assignment's files, what to say if it is not there."""
    found = {role: it.best.source for role, it in won.items() if it.best and it.best.source}
    first = next(iter(found.values()))
    if len(lacking) == 1:
        return first
    files = tuple(replace(it.files[0], role=role) for role, it in found.items())
    written = {cell.writes for file in files for cell in file.cells}
    notes = [note for it in found.values() for note in it.notes]
    notes += [note for role, note in lacking.items() if role not in {*found, *written}]
    return Submission(first.name, files, notes=tuple(notes))


def _about_encoding(file: SourceFile) -> tuple[str, ...]:
    if file.text.isascii() or encoding_of(file.data).lower().startswith("utf"):
        return ()
    return (
        f"{file.name} is not saved as UTF-8, so its accents and symbols may have been misread."
        " Save it as UTF-8.",
    )


def _rank(source: Submission, functions: Collection[str], file_name: str) -> _Rank:
    written, defined = count_definitions(source.text, functions)
    likeness = _likeness(source.name, file_name)
    return _Rank(written, defined > 0, likeness, source.name.lower().endswith(".py"))


def _likeness(name: str, expected: str) -> int:
    """2 for that very name, and 1 for a copy's."""
    name, expected = name.lower(), expected.lower()
    stem = re.escape(expected.removesuffix(".py"))
    if re.fullmatch(stem + r"( ?\(\d+\)|[- ]\d+)?(\.py)*(\.txt|\.ipynb)?", name):
        return 2 if name == expected else 1
    return 0


def _code(file: _File) -> list[str]:
    text = file.source.text if file.source else ""
    return list(filter(None, map(str.rstrip, text.split("\n"))))


def _notes(contest: _Contest, best: _File, unread: list[str]) -> list[str]:
    notes = []
    if not contest.rank.defines_any:
        notes.append(f"{best.label} {_DEFINES_NONE}.")
    if others := [label for label in contest.solutions if label != best.label]:
        notes.append(f"Graded {best.label}; there is other work in {_some(others, ' and ')}.")
    if unread:
        notes.append(f"Not read: {_some(unread, '; ')}.")
    return notes


def _some(items: list[str], joiner: str) -> str:
    more = len(items) - _NAMED_AT_MOST
    return joiner.join(items[:_NAMED_AT_MOST]) + (f" (and {more} more)" if more > 0 else "")
