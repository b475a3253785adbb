"""From a solution to an assignment: time, memory, and the example course's samples.

Run from the project's folder: python -m benchmarks.course
"""

import re
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.common import GRADE, ROOT, timed, watched
from tests import course, helpers

ROUNDS = 9


def large_inputs(folder: Path) -> dict[str, list[Path | str]]:
    """What follows `--from`, for a long solution, a long sample and a large data file."""
    lists = helpers.text(course.COURSE / "lists" / "lists.py")
    names = re.findall(r"(?m)^def (\w+)", lists)
    copies = (re.sub(rf"\b({'|'.join(names)})\(", rf"\1_{it}(", lists) for it in "abcd")
    (folder / "twenty.py").write_text("\n".join(copies))
    shutil.copy(course.COURSE / "guess" / "guess.py", folder)
    (folder / "long.txt").write_text("".join(f"{50 + it % 37}\n" for it in range(199)) + "42\n")
    scores = shutil.copytree(course.COURSE / "scores", folder / "scores-source")
    rows = helpers.text(scores / "scores.txt")
    (scores / "scores.txt").write_text(rows * (100_000 // len(rows)))
    return {
        "20 functions": [folder / "twenty.py"],
        "200 typed lines": [folder / "guess.py", "--typed", folder / "long.txt"],
        "100 KB of data": [scores / "scores.py"],
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        solution, start = course.COURSE / "lists" / "lists.py", time.perf_counter()
        peak = watched([GRADE, "new", f"{name}/five", "--from", str(solution)])
        print(f"five functions: {time.perf_counter() - start:.0f} s, {peak:.0f} MB")
        for title, arguments in large_inputs(Path(name)).items():
            start = time.perf_counter()
            peak = watched([GRADE, "new", f"{name}/{title}", "--from", *map(str, arguments)])
            print(f"{title}: {time.perf_counter() - start:.0f} s, {peak:.0f} MB", flush=True)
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
