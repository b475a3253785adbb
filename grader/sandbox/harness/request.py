"""What one run of a course's tests is asked to do."""

import os
import re
from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple

# The environment variable that names the test in hand.
CURRENT_TEST = "GRADE_TEST"
# The id of a test that we add, and that no honest run passes.
MUST_FAIL = "must fail"
# The key under which a row of gradescope-utils' results has the id of its test.
STEP = "grade_test"
# The file of the run's folder in which the Pythons that the tests start note their fouls.
FOULS = "fouls"
_GRADESCOPES_FOLDER = re.compile(rb"(?<![\w./}~-])/autograder(?![\w.-])")


def in_the_runs_folder(code: bytes, folder: str) -> bytes:
    """Return the code with each path that starts at Gradescope's /autograder moved to the run's."""
    ours = os.fsencode(os.path.join(folder, "autograder")).replace(b"\\", b"/")
    return _GRADESCOPES_FOLDER.sub(ours, code)


class Request(NamedTuple):
    """Describes one run of a course's tests.

    A test's id is the path of its file, "::" and its name. Paths are relative to `project`.

    `own` has the assignment's name for each of the student's files, by its path. The last is the
    one that is run. `only` names the tests that are wanted, if not all. After a process has died,
    the next passes over the steps that are `done`, among them those that `died`. `cells` are those
    of the student's notebook, as `Sources` and `SourceFile` have them.
    """

    folder: str
    project: str
    tool: str
    files: Sequence[str]
    own: dict[str, str]
    only: Sequence[str] | None = None
    done: Sequence[str] = ()
    died: Sequence[str] = ()
    cells: Sequence[Mapping[str, Any]] = ()
    # Those that the tests need, beside the solution's.
    packages: Sequence[str] = ()
    stops_at_a_failure: bool = False
    # The settings of the recorder, as JSON, while an assignment is being made.
    recording: str = ""
    # While a student's tests run: the solution's texts by file, which lie on no disk; and a number
    # that differs from run to run.
    veiled: MutableMapping[str, str] | None = None
    salt: int = 0
    # The folders in which Python looks for modules, after the project's own.
    imports: Sequence[str] = ()
    # For each command that is wanted, its `step` and those fields that the harness may know.
    commands: Sequence[Mapping[str, Any]] = ()
    # The course's run_tests.py, and the rows of its results for each test that is done, as JSON.
    runner: str = ""
    rows: Mapping[str, str] = {}
    # To explain failures: the tests whose runs are traced, and those of them that never end; or
    # the edits to try, as `TryingReport` describes them.
    traced: Sequence[str] = ()
    loops: Sequence[str] = ()
    trial: Mapping[str, Any] | None = None
    # What the defences against forgery need, as `Referee`, `Guard` and `Wildcards` describe it.
    staffs: Sequence[str] = ()
    given: Sequence[str] = ()
    texts: Sequence[bytes] = ()
    guarded: Mapping[tuple[int, ...], str] = {}
    named: Sequence[str] = ()
    # As in the plan: pytest's plugins, and all tests in the order of the solution's run.
    plugins: Sequence[str] | None = None
    planned: Sequence[str] = ()
    # Whether the tool only tells which tests there are.
    only_finds: bool = False

    @property
    def sides(self) -> tuple[str, str, Sequence[str], Sequence[str], Sequence[bytes], bool]:
        """Return the arguments of a `Referee`, but for its last."""
        return self.folder, self.project, self.staffs, self.given, self.texts, self.only is not None

    @property
    def tracing(self) -> tuple[str, list[str], Sequence[str], Sequence[str], str]:
        """Return the arguments of a `Tracer`, but for its last."""
        names = [*self.own.values(), *(cell["label"] for cell in self.cells if cell["number"])]
        return self.folder, names, self.traced, self.loops, CURRENT_TEST

    @property
    def main(self) -> str:
        """Return the path of the student's file that is run."""
        return next(reversed(self.own))

    def wants(self, test: str) -> bool:
        return test not in self.done and (self.only is None or test in self.only)
