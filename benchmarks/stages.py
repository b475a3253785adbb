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
    importlib.import_module("grader.cli")
    from grader.authoring.suite import load_suite
    from grader.intake import read_submission
    from grader.judge.grading import Grading, Options, start_runner

    yield "Import Click and the grader"
    suite = load_suite("battleship")
    checks = suite.assignment.checks
    yield "Build and pack the cases"
    from grader.judge.session import run_checks

    yield "Import pytest"
    submission = read_submission(FILE, suite.assignment.functions, suite.assignment.file_name)
    with start_runner(suite) as runner:
        grading = Grading(suite, runner, submission, Options(search=True))
        yield "Start and confine the child"
        grading.examiner.observe(checks)
        yield "Make the calls, and read the replies"
        for check in checks:
            grading.examiner.verdict(check)
        yield "Judge the replies"
        outcomes = {check.id: grading.examine(check) for check in checks}
        yield "Explain the failures"
        run_checks(checks, lambda check: outcomes[check.id])
        yield "Run pytest's session"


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
