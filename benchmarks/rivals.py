"""Time grade beside check50 and gradescope-utils, whose checks are our 18 examples.

Run from the project's folder: python -m benchmarks.rivals [--short]
With --short it times single files, and no class.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.common import GRADE, ROOT, invented_class, timed
from grader.assignment.assignment import BUILT_IN
from grader.assignment.suite import load_suite
from grader.feedback.explaining.reproduction import script
from grader.sandbox.runner.interface import Observation
from grader.scoring.verdicts import judge_call

ROUNDS = 15
CLASS_SIZE = 200
CHECK50 = str(Path(sys.executable).with_name("check50"))
FILES = {"correct": ROOT / "reference/course_project.py", "faulty": ROOT / "examples/two_slips.py"}


def example_tests() -> dict[str, str]:
    """Each example as statements that call the module `student` and assert the outcome."""
    suite, tests = load_suite("battleship"), {}
    for check in suite.assignment.checks:
        if check.kind == "example":
            part, (case,) = check.part, suite.batches[check.id].cases
            call = judge_call(check, case, Observation())
            code = script(suite.assignment, part.function, call, [], []) or ""
            _, *lines, last = code.split("\n")
            lines.append(f"assert student.{last[len('print(') : -1]} == {call.expected_results[0]}")
            for position, board in (call.expected_after or {}).items():
                lines.append(f"assert vars({part.parameters[position]}) == {vars(board)!a}")
            tests[check.id.replace(".", "_")] = "\n".join(lines)
    return tests


def set_up_rivals(folder: Path) -> dict[str, list[str]]:
    """The commands that grade the course_project.py in the working directory."""
    tests, checks = example_tests(), folder / "checks"
    checks.mkdir()
    shutil.copy(ROOT / "reference/battleship.py", checks)
    (checks / ".cs50.yml").write_text("check50: true\n")
    prelude = f"import sys\nsys.path[:0] = ['.', {str(checks)!r}]\nimport battleship\n"
    load = "student = check50.py.import_('course_project.py')\n"
    (checks / "__init__.py").write_text(
        f"{prelude}import check50, check50.py\n"
        + "".join(
            f"@check50.check()\ndef {name}():\n" + textwrap.indent(f"'{name}'\n{load}{body}\n", " ")
            for name, body in tests.items()
        )
    )
    (checks / "run_tests.py").write_text(
        f"{prelude}import unittest, course_project as student\n"
        "from gradescope_utils.autograder_utils.decorators import weight\n"
        "from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner\n"
        "class Examples(unittest.TestCase):\n"
        + "".join(
            f" @weight(1)\n def test_{name}(self):\n" + textwrap.indent(f"{body}\n", "  ")
            for name, body in tests.items()
        )
        + "JSONTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(Examples))\n"
    )
    return {
        "check50": [CHECK50, "--dev", str(checks), "-o", "json"],
        "gradescope-utils": [sys.executable, str(checks / "run_tests.py")],
    }


def student_folder(parent: Path, name: str, source: str) -> Path:
    (folder := parent / name).mkdir(parents=True)
    (folder / "course_project.py").write_text(source, encoding="utf-8")
    return folder


def as_an_authors_own(work: Path) -> str:
    """Copy Battleship to a folder of its own, where its cases are built for each run."""
    copy = shutil.copytree(BUILT_IN / "battleship", work / "own", ignore=lambda *_: ["__pycache__"])
    shutil.copytree(ROOT / "student_template", copy / "student_template")
    return str(copy)


def one_file(work: Path, rivals: dict[str, list[str]]) -> None:
    built_in = [GRADE, "course_project.py"]
    commands = [built_in, [*built_in, "-a", as_an_authors_own(work)], *rivals.values()]
    for kind, path in FILES.items():
        folder = student_folder(work, kind, path.read_text(encoding="utf-8"))
        said = [
            json.loads(subprocess.check_output(it, cwd=folder, stderr=subprocess.DEVNULL))
            for it in rivals.values()
        ]
        if not sum(it["passed"] for it in said[0]["results"]) == said[1]["score"] == 18:
            raise SystemExit(f"a rival does not pass the 18 examples: {said}")
        # Interleaved, so that a slow spell of the machine falls on all alike.
        rounds = [[timed(command, folder) for command in commands] for _ in range(ROUNDS)]
        ours, own, *theirs = map(statistics.median, zip(*rounds, strict=True))
        report(f"One {kind} file", ours, *theirs)
        report("The same, as an author's own assignment", own, *theirs)
        if kind == "faulty":
            early = statistics.median(until_the_points(folder) for _ in range(ROUNDS))
            report("One faulty file, until its points show", early, *theirs)


def until_the_points(folder: Path) -> float:
    start = time.perf_counter()
    with subprocess.Popen([GRADE, "course_project.py"], cwd=folder, stdout=subprocess.PIPE) as ran:
        assert ran.stdout
        next(line for line in ran.stdout if b"Total" in line)
        seconds = time.perf_counter() - start
        ran.stdout.read()
    return seconds


def whole_class(work: Path, rivals: dict[str, list[str]]) -> None:
    for kind, faulty in (("correct", 0), ("faulty", 1)):
        source, files = work / f"class-{kind}", invented_class(CLASS_SIZE, faulty)
        folders = [student_folder(source, name, text) for name, text in files.items()]
        out = work / f"out-{kind}"
        times = [timed([GRADE, "class", str(source), "--out", str(out), "--jobs", "2"])]
        if len(list(out.glob("students/*.json"))) != CLASS_SIZE:
            raise SystemExit("grade class failed")
        for command in rivals.values():
            start = time.perf_counter()
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(timed, [command] * len(folders), folders))
            times.append(time.perf_counter() - start)
        report(f"A class of {kind} files, for each", *(it / CLASS_SIZE for it in times))


def report(work: str, grade: float, check50: float, utils: float) -> None:
    print(
        f"| {work} | {grade:.3f} s | {check50:.3f} s | {utils:.3f} s | {grade / check50:.2f}"
        f" | {grade / utils:.2f} |",
        flush=True,
    )


def main() -> None:
    print(
        "| Work | grade | check50 | gradescope-utils | / check50 | / utils |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as name:
        rivals = set_up_rivals(Path(name))
        one_file(Path(name), rivals)
        if "--short" not in sys.argv:
            whole_class(Path(name), rivals)
    print(
        f"grade --help: {statistics.median(timed([GRADE, '--help']) for _ in range(ROUNDS)):.3f} s"
    )


if __name__ == "__main__":
    main()
