"""Grade the one submission in Gradescope's folders. The script run_autograder starts this."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from grader.apps.gradescope.results import Results, has_a_grade, not_graded, results
from grader.assignment.suite import Suite, load_suite
from grader.core.errors import GraderFault
from grader.core.faults import Faults
from grader.core.record import Record
from grader.core.sources import Sources
from grader.grading.pipeline import Options, grade
from grader.sandbox.harness.clocks import MEMORY_FOR_ALL
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.metadata import without_secrets
from grader.sandbox.runner.protections import NOBODY
from grader.submission.intake import Submission, read_submission

# What Gradescope gives a container unless the course asks for more, and what the grader keeps.
_CONTAINER_BYTES, _OWN_BYTES = 768 * 2**20, 256 * 2**20
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def grade_submission(root: Path) -> Results:
    settings = json.loads((root / "source" / "bundle.json").read_bytes())
    suite = load_suite(str(root / "source" / "assignment"))
    assignment = suite.assignment
    submission = read_submission(root / "submission", *assignment.wanted)
    user = _user_for_child(suite)
    setup = replace(assignment.setup, memory_for_tests=memory_for_tests())

    def with_metadata(keeps_scores: bool) -> Submission:
        if not (assignment.tests and (path := root / "submission_metadata.json").exists()):
            return submission
        return replace(submission, metadata=without_secrets(path.read_bytes(), keeps_scores))

    public = Options(examples_only=True, code_only=True)
    shown = grade(suite, with_metadata(keeps_scores=False), public, ConfinedRunner(setup, user))

    def save_points(record: Record) -> None:
        """Save the points now, in case the time runs out while they are explained."""
        _save(root, results(shown, record, settings["visibility"]))

    runner = ConfinedRunner(setup, user)
    whole = grade(suite, with_metadata(keeps_scores=True), Options(), runner, scored=save_points)
    return results(shown, whole, settings["visibility"])


def memory_for_tests() -> int:
    """Return the bytes that the container has to spare. Without a known limit, it is the usual."""
    texts = (path.read_text().strip() for path in map(Path, _CGROUP_LIMITS) if path.exists())
    limits = (int(text) for text in texts if text.isdigit() and int(text) < 2**60)
    container = next(limits, _CONTAINER_BYTES)
    return min(MEMORY_FOR_ALL, max(container - _OWN_BYTES, container // 2))


def _user_for_child(suite: Suite) -> int | None:
    """Return who runs the code. Without Landlock, only file permissions keep it from the bundle."""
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
