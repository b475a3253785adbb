"""Time and memory of `grade class` on Blackboard zips, and its scores against `grade FILE`.

Run from the project's folder: python -m benchmarks.classroom
"""

import csv
import json
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.common import GRADE, invented_class, timed, watched, write_blackboard_zip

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


def main() -> None:
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            work, files = Path(name), invented_class(size)
            write_blackboard_zip(work / "class.zip", files)
            start = time.perf_counter()
            peak = watched([GRADE, "class", f"{work}/class.zip", "--out", f"{work}/out"])
            print(f"{size} files: {time.perf_counter() - start:.0f} s, {peak:.0f} MB", flush=True)
            print(f"the dashboard opens in {opening_seconds(work / 'out' / 'index.html'):.1f} s")
            if size == SIZES[0]:
                with (work / "out" / "grades.csv").open(encoding="utf-8-sig") as table:
                    scores = {row["student"]: row["score"] for row in csv.DictReader(table)}
                with ThreadPoolExecutor(2) as pool:
                    alone = pool.map(score_alone, [work] * size, files, files.values())
                    equal = sum(scores[login] == it for login, it in zip(files, alone, strict=True))
                print(f"{equal} of {size} scores equal those of `grade FILE`", flush=True)
                rows = "".join(f"{login},,-1,,Changed\n" for login in list(files)[::10])
                (work / "out" / "decisions.csv").write_text(
                    f"student,due,points,score,comment\n{rows}"
                )
                print(f"50 decisions: {timed([GRADE, 'class', '--out', f'{work}/out']):.1f} s")
                print(f"a rerun after {RUNS} runs: {after_a_term(work / 'out', list(files)):.1f} s")


if __name__ == "__main__":
    main()
