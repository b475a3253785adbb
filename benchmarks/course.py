"""From a solution to an assignment: time, memory, and the example course's samples.

Run from the project's folder: python -m benchmarks.course
"""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.common import GRADE, ROOT, timed, watched
from tests import course, helpers

ROUNDS = 9


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        solution, start = course.COURSE / "lists" / "lists.py", time.perf_counter()
        peak = watched([GRADE, "new", f"{name}/five", "--from", str(solution)])
        print(f"five functions: {time.perf_counter() - start:.0f} s, {peak:.0f} MB")
        own = [GRADE, str(solution), "-a", f"{name}/five"]
        battleship = [GRADE, str(ROOT / "reference" / "course_project.py")]
        rounds = [(timed(own), timed(battleship)) for _ in range(ROUNDS)]
        here, there = map(statistics.median, zip(*rounds, strict=True))
        print(f"one file: {here:.2f} s, and {there:.2f} s for Battleship")

        full: dict[str, list[bool]] = {"right": [], "wrong": []}
        for exercise in course.EXERCISES:
            course.make(exercise, Path(name, exercise))
            for kind, found in full.items():
                for source in course.samples(exercise, kind).values():
                    record = helpers.graded(source, f"{name}/{exercise}")
                    found.append(record["score"] == record["max_score"])
        for kind, found in full.items():
            print(f"{kind} files with full marks: {sum(found)} of {len(found)}")


if __name__ == "__main__":
    main()
