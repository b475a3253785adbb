"""Chance over many private seeds, and the time of exercises with chance or with pandas.

Run from the project's folder: python -m benchmarks.first_year [SEEDS]
"""

import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.common import GRADE, ROOT, timed
from grader.assignment.assignment import Assignment
from grader.assignment.suite import Suite
from grader.authoring.freezing import private_cases
from grader.grading.pipeline import grade
from grader.grading.workers import cores
from grader.submission.intake import Submission
from tests import course

SEEDS, NEW_ODDS, ROUNDS, CLASS = 1000, 100, 9, 200


def wronged(folder: Path, seeds: range) -> int:
    """How many right files lose points. The solution's odds are drawn anew for each range."""
    assignment, count = Assignment(str(folder)), 0
    frozen = private_cases(assignment, seeds[0])
    for seed in seeds:
        suite = Suite(assignment, frozen.replace(f'["seed",{seeds[0]}]', f'["seed",{seed}]'))
        assert all(it.cases[0].seed == seed for it in suite.batches.values())
        for source in course.samples(folder.name, "right").values():
            record = grade(suite, Submission.of(assignment.file_name, source))
            count += record["score"] != record["max_score"]
    return count


def over_seeds(work: Path, count: int) -> None:
    ranges = [range(at, min(at + NEW_ODDS, count + 1)) for at in range(1, count + 1, NEW_ODDS)]
    for name in ("dice", "secret"):
        with ProcessPoolExecutor(cores()) as pool:
            lost = sum(pool.map(wronged, [work / name] * len(ranges), ranges))
        files = len(course.samples(name, "right"))
        print(f"{name}: {files} right files on {count} seeds lose points {lost} times", flush=True)


def one_file(work: Path) -> None:
    commands = {"Battleship": [GRADE, str(ROOT / "reference" / "course_project.py")]}
    for name in ("dice", "secret"):
        for path in sorted((course.COURSE / name / "right").glob("*.py")):
            commands[f"{name}, {path.stem}"] = [GRADE, str(path), "-a", str(work / name)]
    rounds = [list(map(timed, commands.values())) for _ in range(ROUNDS)]
    for title, times in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"{title}: {statistics.median(times):.2f} s", flush=True)


def classes(work: Path) -> None:
    """Of an exercise's samples, right and wrong by turns, each with a comment of its own."""
    for name in ("lists", "weather"):
        (source := work / f"{name}-class").mkdir()
        kinds = [list(course.samples(name, kind).values()) for kind in ("right", "wrong")]
        for at in range(CLASS):
            own = kinds[at % 2]
            (source / f"sample{at}.py").write_text(f"{own[at // 2 % len(own)]}# {at}\n")
        command = [GRADE, "class", str(source), "-a", str(work / name), "--out", f"{source}-out"]
        print(f"a class on {name}: {timed(command) / CLASS:.3f} s for each file", flush=True)


def main(seeds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        for exercise in ("dice", "secret", "lists", "weather"):
            course.make(exercise, Path(name, exercise))
        one_file(Path(name))
        classes(Path(name))
        over_seeds(Path(name), seeds)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else SEEDS)
