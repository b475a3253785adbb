"""Time and memory of `grade class` on Blackboard zips, and its scores against `grade FILE`.

Run from the project's folder: python -m benchmarks.classroom [SIZE ...]
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.common import GRADE, invented_class, timed, watched, write_blackboard_zip
from grader.assignment.part import Check
from grader.assignment.suite import load_suite
from grader.classroom.folder import ClassFolder
from grader.classroom.groups.behaviour import behaviours
from grader.classroom.review.view import View
from grader.grading.pipeline import grade
from grader.scoring.verdicts import Verdict
from grader.submission.intake import Submission

SIZES = (500, 5000)
RUNS = 50


def score_alone(folder: Path, login: str, source: str) -> str:
    (path := folder / f"{login}.py").write_text(source, encoding="utf-8")
    return str(json.loads(subprocess.check_output([GRADE, str(path), "--json"]))["score"])


def opening_seconds(path: Path) -> float:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - start


def after_a_term(out: Path, logins: list[str]) -> float:
    """Each run of the term changes ten scores, and the last one none."""
    for run in range(RUNS):
        rows = "".join(f"{login},,-2,,\n" for login in logins[: 10 * (run + 1)])
        (out / "decisions.csv").write_text(f"student,due,points,score,comment\n{rows}")
        timed([GRADE, "class", "--out", str(out)])
    return timed([GRADE, "class", "--out", str(out)])


def after_a_change(out: Path, logins: list[str]) -> None:
    with (out / "groups.csv").open(encoding="utf-8-sig") as table:
        ((largest, _),) = Counter(row["group"] for row in csv.DictReader(table)).most_common(1)
    changes = {
        "50 decisions": {
            "decisions.csv": "".join(["student,points\n", *(f"{it},-1\n" for it in logins[::10])])
        },
        "a ruling": {"rulings.csv": f"group,ruling\n{largest},accept\n"},
        "a rubric": {"rubric.csv": "item,points\nStyle,5\n"},
        "a mark": {"marks/ann.csv": f"student,item,points\n{logins[0]},Style,4\n"},
    }
    (out / "marks").mkdir(exist_ok=True)
    for title, files in changes.items():
        for name, text in files.items():
            (out / name).write_text(text)
        print(f"{title}: {timed([GRADE, 'class', '--out', str(out)]):.1f} s", flush=True)
    (out / "rubric.csv").write_text("item,points\n")
    (out / "marks" / "ann.csv").write_text("student,item,points\n")


def grouping(files: dict[str, str], out: Path, seconds: float) -> None:
    """What finding each file's behaviour adds to grading it, and the class's groups to the run."""
    suite, spent = load_suite("battleship"), [0.0]

    def judged(verdicts: Mapping[Check, Verdict]) -> None:
        start = time.perf_counter()
        list(behaviours(suite, verdicts))
        spent[0] += time.perf_counter() - start

    start = time.perf_counter()
    for source in list(files.values())[:100]:
        grade(suite, Submission.of("course_project.py", source), judged=judged)
    share = spent[0] / (time.perf_counter() - start - spent[0])
    results = View(ClassFolder(out), "nobody").results()
    start = time.perf_counter()
    count = len(results.groups) + len(results.doubts)
    share += (time.perf_counter() - start) / seconds
    print(f"{count} groups and doubts add {share:.1%}", flush=True)


def equal_scores(work: Path, files: dict[str, str]) -> None:
    with (work / "out" / "grades.csv").open(encoding="utf-8-sig") as table:
        scores = {row["student"]: row["score"] for row in csv.DictReader(table)}
    some = list(files)[::10]
    with ThreadPoolExecutor(2) as pool:
        alone = pool.map(lambda login: score_alone(work, login, files[login]), some)
        equal = sum(scores[login] == it for login, it in zip(some, alone, strict=True))
    print(f"{equal} of {len(some)} scores equal those of `grade FILE`", flush=True)


def main(sizes: Sequence[int]) -> None:
    for size in sizes:
        with tempfile.TemporaryDirectory() as name:
            work, files = Path(name), invented_class(size)
            write_blackboard_zip(work / "class.zip", files)
            out, start = work / "out", time.perf_counter()
            peak = watched([GRADE, "class", f"{work}/class.zip", "--out", str(out)])
            seconds = time.perf_counter() - start
            print(f"{size} files: {seconds:.0f} s, {peak:.0f} MB", flush=True)
            print(f"the dashboard opens in {opening_seconds(out / 'index.html'):.1f} s")
            grouping(files, out, seconds)
            if size == SIZES[0]:
                equal_scores(work, files)
                after_a_change(out, list(files))
                print(f"a rerun after {RUNS} runs: {after_a_term(out, list(files)):.1f} s")


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or SIZES)
