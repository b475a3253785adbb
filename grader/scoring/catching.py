"""Find which faulty solutions a file of tests catches.

Every run is a process of its own, in a new folder of the same path, with the same tests and limits.
So the versions differ in nothing that a test can see but their behaviour.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grader.assignment.assignment import Assignment
from grader.core.cases.files import file_bytes
from grader.core.layout import folders_of
from grader.core.sources import Sources
from grader.sandbox.harness.veil import stand_in
from grader.sandbox.runner.interface import Runner
from grader.sandbox.runner.process import unused_path
from grader.sandbox.runner.sessions import Job, Session, run_tests
from grader.scoring.written_tests import WrittenTests

MOST_TESTS = 1000
# Tests that could go by chance must give the same results in so many more rounds.
_ROUNDS = 3
# Each attempt leaves out the tests that the one before found to vary.
_ATTEMPTS = 12
_SLOWEST_SECONDS = 0.5
Files = Mapping[str, str]


class Catch(NamedTuple):
    """Holds the tests `found`, those `wrong` on the right solution, and those that `vary`.

    `caught` goes by the faulty solutions.
    """

    loads: bool
    found: list[str]
    wrong: list[str]
    vary: list[str]
    caught: list[bool]


def around_their_tests(assignment: Assignment, text: str) -> tuple[dict[str, bytes], list[str]]:
    """Return the project in which a student's tests run, and the folders that Python searches.

    The course's tests may find the code by lying beside it, so each folder of code is searched,
    unless it is a package.
    """
    layout = assignment.layout
    folders = dict.fromkeys(folder for path in assignment.file_names for folder in folders_of(path))
    inits = {folder: f"{folder}/__init__.py" for folder in folders}
    project = {path: b"" for path in inits.values() if path in layout.authors}
    plain = (folder for folder, path in inits.items() if path not in (*project, *layout.own))
    project[assignment.settings.student_tests] = text.encode(errors="replace")
    return project, list(dict.fromkeys([*layout.imports, *plain]))


class StudentTestRunner:
    """Runs one file of tests on versions of the solution."""

    def __init__(self, assignment: Assignment, text: str, runner: Runner) -> None:
        self._runner, self._name = runner, assignment.settings.student_tests
        self.written = WrittenTests(text)
        given = {**assignment.setup.given, **assignment.data_files()}
        modules = (*assignment.file_names, *assignment.setup.given)
        steps = [step for path in modules for step in path.removesuffix(".py").split("/")]
        self._is_steady = self.written.is_steady(steps)
        program = {name: file_bytes(content) for name, content in given.items()}
        own_data = {
            name: assignment.folder / "reference" / name for name in assignment.settings.own_data
        }
        program |= {name: path.read_bytes() for name, path in own_data.items() if path.is_file()}
        program |= {name: stand_in(name) for name in assignment.file_names}
        sources = Sources.of(dict.fromkeys(assignment.file_names, ""))
        project, imports = around_their_tests(assignment, text)
        job = Job("pytest", [self._name], project, "", program, sources)
        self._job = job._replace(root=unused_path(), imports=imports)
        self._salts = itertools.count()

    def run(self, files: Files, only: Sequence[str] | None, stops: bool = True) -> Session:
        job = self._job._replace(
            veiled=files, only=only, stops_at_a_failure=stops, salt=next(self._salts)
        )
        return run_tests(self._runner, [job])

    def catch(self, right: Files, faulty: Sequence[Files]) -> Catch:
        first = self.run(right, None, stops=False)
        self._job = self._job._replace(seconds=min(first.slowest, _SLOWEST_SECONDS))
        found = [test for test in first.results if "::" in test][:MOST_TESTS]
        wrong = [test for test in found if not first.results[test].passed]
        passing = [test for test in found if test not in wrong]
        vary: list[str] = []
        caught = [False] * len(faulty)
        for _ in range(_ATTEMPTS):
            if not (tests := [test for test in passing if test not in vary]):
                break
            rounds = _ROUNDS if vary or not self._is_steady else 0
            catchers, unsteady = self._attempt(right, faulty, tests, rounds)
            if not unsteady:
                caught = list(map(bool, catchers))
                break
            vary += unsteady
        loads = self._name not in first.results
        return Catch(loads, found, wrong, vary, caught)

    def _attempt(
        self, right: Files, faulty: Sequence[Files], tests: Sequence[str], rounds: int
    ) -> tuple[list[str], list[str]]:
        """Return the first test that fails on each faulty solution, or else tests that vary."""
        catchers: list[str] = []
        for _ in range(1 + rounds):
            if failing := self._first_failure(right, tests):
                session = self.run(right, tests, stops=False)
                others = (test for test in tests if not session.result_of(test).passed)
                return [], list(dict.fromkeys([failing, *others]))
            if not catchers:
                catchers = [self._first_failure(files, tests) for files in faulty]
                continue
            for files, before in zip(faulty, catchers, strict=True):
                if before and (now := self._first_failure(files, tests)) != before:
                    return [], [min(filter(None, (before, now)), key=tests.index)]
        return catchers, []

    def _first_failure(self, files: Files, tests: Sequence[str]) -> str:
        session = self.run(files, tests)
        return next((test for test in tests if not session.result_of(test).passed), "")
