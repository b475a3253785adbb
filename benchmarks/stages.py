"""Where one faulty file's time goes: the stages of `grade FILE`, run one after another.

Run from the project's folder: python -m benchmarks.stages
"""

import gc
import importlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

ROUNDS = 15
FILE = Path("examples/two_slips.py")


def stages() -> Iterator[str]:
    """Do a stage, then yield its name."""
    importlib.import_module("grader.apps.cli")
    from grader.assignment.suite import load_suite
    from grader.grading import pipeline  # noqa: F401 - it is timed
    from grader.sandbox.runner.confined import ConfinedRunner
    from grader.scoring.judge import Judge
    from grader.scoring.points import award
    from grader.submission.intake import read_submission
    from grader.submission.loading.program import load

    yield "Import Click and the grader"
    suite = load_suite("battleship")
    assignment = suite.assignment
    yield "Load the cases"
    importlib.import_module("grader.scoring.session")
    yield "Import pytest"
    submission = read_submission(FILE, assignment.functions, assignment.file_name)
    with ConfinedRunner(assignment.setup) as runner:
        program = load(assignment, runner, submission, suite.files)
        yield "Read the file, and start the child"
        judge = Judge(suite, runner, program)
        verdicts = judge.verdicts(assignment.checks)
        yield "Make the calls, and judge the replies"
        award(verdicts)
        yield "Run pytest's session"
        from grader.core.faults import Faults
        from grader.feedback.explaining.failures import explain
        from grader.feedback.explaining.inquiry import Inquiry

        inquiry = Inquiry(suite, program, FILE.name, verdicts, runner.run, Faults())
        explain(inquiry, assignment.checks, search=True)
        yield "Explain the failures"


def one_round() -> None:
    gc.set_threshold(1_000_000)  # as the command does
    times, start = {}, time.perf_counter()
    for name in stages():
        times[name], start = time.perf_counter() - start, time.perf_counter()
    print(json.dumps(times))


def main() -> None:
    command = [sys.executable, "-c", "from benchmarks.stages import one_round; one_round()"]
    rounds = [json.loads(subprocess.check_output(command)) for _ in range(ROUNDS)]
    for name in rounds[0]:
        print(f"| {name} | {1000 * statistics.median(it[name] for it in rounds):.0f} ms |")


if __name__ == "__main__":
    main()
