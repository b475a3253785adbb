"""A class of 100 on a course's own tests, beside the tool that they were written for.

    python -m benchmarks.beside_tools [OTTER | --short]

Each grades two files at a time, and half of the files are faulty. OTTER is the path of otter's
command, which is slow, and so gets 6 files. Our "tests alone" runs them and takes their points.
Our "whole" is `grade class`, with the added check, explanations, pages and the copy check.
With --short it times only gradescope-utils, three times over.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.common import GRADE, timed
from grader.assignment.suite import Suite, load_suite
from grader.grading.workers import Workers
from grader.sandbox.runner.confined import ConfinedRunner
from grader.scoring.testing import run_copy
from grader.submission.intake import read_submission

SIZE, FOR_OTTER = 100, 6
SOLUTION = """def largest(numbers):
    best = numbers[0]
    for number in numbers:
        if number > best:
            best = number
    return best
"""
MAIN = (
    '\n\nif __name__ == "__main__":\n    print(largest([int(it) for it in input("? ").split()]))\n'
)
SLIPS = [("> best", "< best"), ("numbers[0]", "0"), ("in numbers", "in numbers[:-1]")]
LISTS = [[3 * at - 14, 17 - 4 * at, at * at - 20][: 1 + at % 3] for at in range(10)]
RUNNER = """import unittest, sys
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
JSONTestRunner(stream=sys.stdout).run(unittest.defaultTestLoader.discover("."))
"""


def each(template: str) -> str:
    rows = (
        template.format(at=at, numbers=it, typed=" ".join(map(str, it)), best=max(it))
        for at, it in enumerate(LISTS)
    )
    return "".join(rows)


TESTS = {
    "gradescope-utils": "import unittest\nfrom hw import largest\n"
    "from gradescope_utils.autograder_utils.decorators import weight\n"
    "class Test(unittest.TestCase):\n"
    + each(" @weight(1)\n def test_{at}(self): self.assertEqual(largest({numbers}), {best})\n"),
    "pytest": "from hw import largest\n"
    + each("def test_{at}(): assert largest({numbers}) == {best}\n"),
    "check50": "import check50\n"
    + each(
        '@check50.check()\ndef c{at}():\n "c"\n'
        ' check50.run("python3 hw.py").stdin("{typed}").stdout(r"(?<![-\\d]){best}\\s").exit(0)\n'
    ),
    "a command": "from hw import largest\n"
    + each("print('right:' if largest({numbers}) == {best} else 'wrong:', {at})\n"),
    "otter": "OK_FORMAT = True\ntest = {'name': 'q1', 'points': 10, 'suites': [{'cases': ["
    + each("{{'code': '>>> largest({numbers})\\n{best}', 'hidden': False}},")
    + "]}]}",
}


def text_for(tool: str, number: int) -> str:
    code = SOLUTION.replace(*SLIPS[number % 3]) if number % 2 else SOLUTION
    code = code.replace("best", f"best{number}") + MAIN * (tool == "check50")
    cell = {
        "cell_type": "code",
        "source": code,
        "metadata": {},
        "outputs": [],
        "execution_count": 1,
    }
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    notebook = {"cells": [cell], "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook) if tool == "otter" else code


def tests_alone(suite: Suite, path: Path) -> int:
    assignment = suite.assignment
    assert assignment.tests and assignment.tests.whole
    submission = read_submission(path, *assignment.wanted)
    with ConfinedRunner(assignment.setup) as runner:
        session = run_copy(assignment, assignment.tests.whole, submission, runner)
    return sum(it.passed for it in session.results.values())


def per_file(work: Callable[[], object], count: int) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) / count


def measure(tool: str, work: Path, otter: str) -> None:
    name = "hw.ipynb" if tool == "otter" else "hw.py"
    tests = {"check50": "__init__.py", "otter": "q1.py"}.get(tool, "test_hw.py")
    (work / "tests").mkdir()
    (work / "tests" / tests).write_text(TESTS[tool])
    if tool == "check50":
        (work / "tests" / ".cs50.yml").write_text("check50: true")
    (work / name).write_text(text_for(tool, 0))
    options = ["--tests", "tests"]
    if tool == "a command":
        shutil.copy(work / "tests" / tests, work)
        options = ["--run", f"python {tests}", "--result-line", "right: (?P<name>.*)"]
    timed([GRADE, "new", "made", "--from", name, *options], work)
    folders = [work / "class" / f"sample{number:03}" for number in range(SIZE)]
    for number, folder in enumerate(folders):
        folder.mkdir(parents=True)
        (folder / name).write_text(text_for(tool, number))

    def alone() -> None:
        with Workers(load_suite(str(work / "made")), 2) as workers:
            jobs = [workers.submit(tests_alone, it) for it in folders]
            assert [it.result() == len(LISTS) for it in jobs] == [True, False] * (SIZE // 2)

    ours = per_file(alone, SIZE)
    whole = timed([GRADE, "class", "class", "-a", "made", "--out", "out"], work) / SIZE
    command = {
        "gradescope-utils": [sys.executable, "-c", RUNNER],
        "pytest": [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"],
        "a command": [sys.executable, tests],
        "check50": [
            str(Path(GRADE).with_name("check50")),
            "--dev",
            str(work / "tests"),
            "-o",
            "json",
        ],
        "otter": [otter, "run", "-a", str(work / "autograder.zip"), name],
    }[tool]
    if tool == "otter":
        subprocess.run([otter, "generate"], cwd=work, check=True, capture_output=True)
        folders = folders[:FOR_OTTER]
    for folder in folders if tests == "test_hw.py" else ():
        shutil.copy(work / "tests" / tests, folder)
    with ThreadPoolExecutor(2) as pool:
        theirs = per_file(
            lambda: list(pool.map(lambda it: timed(command, it), folders)), len(folders)
        )
    times = " | ".join(f"{it * 1000:.0f} ms" for it in (theirs, ours, whole))
    print(f"| {tool} | {times} | {ours / theirs:.2f} | {whole / theirs:.2f} |", flush=True)


def main(otter: str = "") -> None:
    print("| Tool | Its own | The tests alone | Whole | Ratio, alone | Ratio, whole |")
    tools = list(TESTS) if otter else list(TESTS)[:-1]
    for tool in ["gradescope-utils"] * 3 if otter == "--short" else tools:
        with tempfile.TemporaryDirectory() as name:
            measure(tool, Path(name), otter)


if __name__ == "__main__":
    main(*sys.argv[1:])
