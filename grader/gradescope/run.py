"""What run_autograder starts: grade the one submission in Gradescope's folder layout."""

import json
import os
import sys
from pathlib import Path

from grader.authoring.suite import Suite, load_suite
from grader.errors import GraderFault
from grader.faults import Faults
from grader.gradescope.results import Results, has_a_grade, not_graded, results
from grader.grading.pipeline import Options, grade
from grader.intake import read_submission
from grader.record import Record
from grader.runner.confined import ConfinedRunner
from grader.runner.protections import NOBODY
from grader.sources import Sources


def grade_submission(root: Path) -> Results:
    settings = json.loads((root / "source" / "bundle.json").read_bytes())
    suite = load_suite(str(root / "source" / "assignment"))
    assignment = suite.assignment
    submission = read_submission(root / "submission", *assignment.wanted)
    user = _user_for_child(suite)
    shown = grade(
        suite,
        submission,
        Options(examples_only=True, code_only=True),
        ConfinedRunner(assignment.setup, user),
    )

    def save_points(record: Record) -> None:
        """In case the time runs out while they are explained."""
        _save(root, results(shown, record, settings["visibility"]))

    runner = ConfinedRunner(assignment.setup, user)
    whole = grade(suite, submission, Options(), runner, scored=save_points)
    return results(shown, whole, settings["visibility"])


def _user_for_child(suite: Suite) -> int | None:
    """Without Landlock, only file permissions keep the bundle and the results from the child."""
    with ConfinedRunner(suite.assignment.setup) as runner:
        if "landlock" in runner.protections:
            return None
    if os.getuid() != 0:
        raise GraderFault("without Landlock, run_autograder must start as root")
    with ConfinedRunner(suite.assignment.setup, NOBODY) as runner:
        if runner.load(Sources.of({suite.assignment.file_name: "import decimal"})).stop:
            raise GraderFault("an unprivileged user cannot read Python's standard library")
    return NOBODY


def main(root: Path) -> None:
    faults = Faults()
    with faults.contained("running the bundle"):
        made = grade_submission(root)
    if faults.found:
        made = not_graded(faults.found[0])
    _save(root, made)
    if not has_a_grade(made):
        sys.exit(made["output"])


def _save(root: Path, made: Results) -> None:
    unfinished = root / "results" / "results.unfinished"
    unfinished.write_text(json.dumps(made, indent=1), encoding="ascii")
    unfinished.replace(unfinished.with_suffix(".json"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
