"""A course's own tests, as an assignment holds them.

Each copy is a plan.json beside a folder `tests`. The whole one is in `reference/`. The public one
is in the assignment's own folder, and has only whole files that may be published.

Two more copies stay with the staff, and have tests cut out of their files. They keep hidden tests
away from the runs whose messages students see. `reference/visible/` has the visible tests, where
some of those are not public. `reference/feedback/` lacks only those that are hidden for good.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from grader.assignment import checks_file, frozen
from grader.assignment.checks_file import Checks
from grader.assignment.part import Part, PartOfTests
from grader.assignment.settings import read_text
from grader.core.errors import InputError
from grader.sandbox.runner.limits import CALL_SECONDS
from grader.sandbox.runner.packages import NOTEBOOK_TOOLS

# Format 2 has `imports`, `published`, `lent` and `plugins`. In a new one, `place` is ".".
# Its `packages` name otter and nbgrader, whose listings hold their settings under the key "".
FORMAT = 2
PLAN, TESTS, VISIBLE, FEEDBACK = "plan.json", "tests", "visible", "feedback"
# The group of a watched unit's new cases.
ADDED_CASES = "added"


class RecordedUnit(NamedTuple):
    """A function, class or program whose tests were watched. Its cases are in cases.json.

    `groups` has the group of each test's own cases, by the test's id. `telling` are values from
    those cases that a solution has no reason to hold.
    """

    id: str
    signature: str | None
    groups: Mapping[str, str]
    has_added_cases: bool = False
    prints: bool = False
    seconds: float = CALL_SECONDS
    unchanged: bool = False
    telling: Sequence[str] = ()

    def as_part(self) -> Part:
        part = Part(self.id, self.signature, prints=self.prints, seconds=self.seconds)
        added = [ADDED_CASES] if self.has_added_cases else []
        for group in dict.fromkeys([*self.groups.values(), *added]):
            part.like_solution(group, "", points=0, unchanged=self.unchanged, strictness="meaning")
        return part


class Plan(NamedTuple):
    """How to run the tests.

    `files` has those that hold tests, by their tool. A student's files go in the folder `place`,
    and `names` has the file for each name that the tests use. `weights` has each test that runs,
    with the points that it states. `seconds` is for the slowest of them. `added` has the units of
    each added check.

    Python looks for modules in the project's folder, and then in the folders of `imports`. Of the
    project's files, students get those that are `published`. Those that are `lent` stay with the
    staff, but the solution itself opens them, so a student's code may too. Format 1 does not say.
    """

    files: Mapping[str, Sequence[str]]
    place: str
    packages: Sequence[str]
    names: Mapping[str, str]
    weights: Mapping[str, float | None] = {}
    seconds: float = 0
    units: Sequence[RecordedUnit] = ()
    added: Mapping[str, Sequence[str]] = {}
    # In the public copy: its own checks, and whether more count.
    checks: Mapping[str, Any] = {}
    has_more: bool = False
    imports: Sequence[str] = ()
    published: Sequence[str] = ()
    lent: Sequence[str] | None = None
    # Whether the solution itself hands the tests an object that equals everything.
    has_wildcards: bool = False
    # The course's run_tests.py, and the solution's total there divided by the sum of its tests.
    runner: str = ""
    scale: float = 1
    # What the solution earns from the tests that state no points.
    bonuses: Mapping[str, float] = {}
    # The modules of pytest's plugins, whose packages are among `packages`. Without them, as in
    # format 1, pytest runs without the course's `addopts`.
    plugins: Sequence[str] | None = None

    @property
    def test_files(self) -> list[str]:
        return [file for files in self.files.values() for file in files]

    def guarded(self, project: Mapping[str, bytes]) -> list[str]:
        """Return the project's files that a student's code may neither open nor import."""
        tests = {name for name in self.test_files if name not in self.files.get("pairs", ())}
        if self.lent is None:
            return sorted(tests)
        staffs = {name for name, data in project.items() if data.strip()} - set(self.test_files)
        return sorted((tests | (staffs - set(self.published))) - set(self.lent))

    def dumps(self) -> str:
        units = [unit._asdict() for unit in self.units]
        return json.dumps({"format": FORMAT, **self._asdict(), "units": units}, indent=1) + "\n"


def read_plan(path: Path) -> Plan:
    try:
        stored = json.loads(read_text(path))
        if (version := stored.pop("format")) not in range(1, FORMAT + 1):
            raise InputError(f"{path}: this version of grade reads only format 1 to {FORMAT}")
        if version == 1:
            stored["imports"] = [stored["place"]]
            tools = (NOTEBOOK_TOOLS.get(tool) for tool in stored["files"])
            stored["packages"] += filter(None, tools)
        return Plan(**stored | {"units": [RecordedUnit(**unit) for unit in stored["units"]]})
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}); make the assignment again") from None


class TestsCopy:
    def __init__(self, folder: Path) -> None:
        self.folder, self.plan = folder, read_plan(folder / PLAN)

    @cached_property
    def paths(self) -> list[Path]:
        found = (self.folder / TESTS).rglob("*")
        files = (path for path in found if path.is_file() and "__pycache__" not in path.parts)
        return sorted(files, key=lambda path: path.parts)  # Windows would ignore their case

    @cached_property
    def project(self) -> dict[str, bytes]:
        top = self.folder / TESTS
        return {path.relative_to(top).as_posix(): path.read_bytes() for path in self.paths}


def _copy_in(folder: Path) -> TestsCopy | None:
    return TestsCopy(folder) if (folder / PLAN).exists() else None


class CourseTests:
    """Holds each copy of a course's tests.

    `whole` is None where `reference/` is not there. The `checks` are then the public ones.
    """

    def __init__(self, folder: Path) -> None:
        self.public = TestsCopy(folder)
        self.public_checks = checks_file.checks_from(self.public.plan.checks)
        reference = folder / "reference"
        self.whole = _copy_in(reference)
        self.checks = self.public_checks
        # All files that grading reads, but for the public cases.
        self.sources = [folder / PLAN, *self.public.paths]
        if self.whole:
            self.checks = self._listed(reference / checks_file.FILE_NAME, self.whole.plan)
            own = (PLAN, checks_file.FILE_NAME, frozen.FILE_NAME)
            self.sources += [*(reference / name for name in own), *self.whole.paths]
        hides_nothing = all(row.visibility == "visible" for row in self.checks.rows)
        self.visible = _copy_in(reference / VISIBLE) or self.public
        if hides_nothing and self.whole and self.visible is self.public:
            self.visible = self.whole
        self.for_feedback = _copy_in(reference / FEEDBACK) or self.visible
        for cut in dict.fromkeys([self.visible, self.for_feedback]):
            if cut not in (self.public, self.whole):
                self.sources += [*sorted(cut.folder.glob("*.json")), *cut.paths]

    def _listed(self, path: Path, plan: Plan) -> Checks:
        checks = checks_file.read_checks(path)
        for row in checks.rows:
            if row.test not in plan.weights and not row.is_added:
                raise InputError(
                    f"{path} lists {row.test}, which is none of the tests. To take in a new"
                    f" test, run: grade new {path.parent.parent} --update"
                )
        if not any(row.test in plan.weights for row in checks.rows):
            raise InputError(f"{path} lists no test")
        copies = filter(None, (self.public, _copy_in(path.parent / VISIBLE)))
        return checks.only(
            {*plan.weights, *plan.added}.union(*(copy.plan.added for copy in copies))
        )

    @property
    def has_more(self) -> bool:
        """Tell whether anything counts that a run for a student leaves out."""
        if not self.whole:
            return self.public.plan.has_more
        return not all(self.is_shown(row.test) for row in self.checks.rows)

    def is_shown(self, test: str) -> bool:
        """Tell whether a run for a student has this check, as on the upload page."""
        return test in self._shown

    @cached_property
    def _shown(self) -> set[str]:
        public = {*self.visible.plan.added, *(row.test for row in self.public_checks.rows)}
        visible = (row for row in self.checks.rows if row.visibility == "visible")
        return {row.test for row in visible if row.test in public or not row.is_added}

    def parts(self) -> list[Part]:
        parts: list[Part] = []
        for number, (title, rows) in enumerate(self.checks.parts, 1):
            parts.append(part := PartOfTests(title))
            part.number = number
            for row in rows:
                part.take(row.test, "added" if row.is_added else "test", *row[1:])
        return parts
