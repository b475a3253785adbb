"""Time and memory of `grade class` on Blackboard zips, and its scores against `grade FILE`.

Run from the project's folder: python -m benchmarks.classroom
"""

import csv
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.common import GRADE, invented_class, watched, write_blackboard_zip

SIZES = (500, 5000)


def score_alone(folder: Path, login: str, source: str) -> str:
    (path := folder / f"{login}.py").write_text(source, encoding="utf-8")
    return str(json.loads(subprocess.check_output([GRADE, str(path), "--json"]))["score"])


def main() -> None:
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            work, files = Path(name), invented_class(size)
            write_blackboard_zip(work / "class.zip", files)
            start = time.perf_counter()
            peak = watched([GRADE, "class", f"{work}/class.zip", "--out", f"{work}/out"])
            print(f"{size} files: {time.perf_counter() - start:.0f} s, {peak:.0f} MB", flush=True)
            if size == SIZES[0]:
                with (work / "out" / "grades.csv").open(encoding="utf-8-sig") as table:
                    scores = {row["student"]: row["score"] for row in csv.DictReader(table)}
                with ThreadPoolExecutor(2) as pool:
                    alone = pool.map(score_alone, [work] * size, files, files.values())
                    equal = sum(scores[login] == it for login, it in zip(files, alone, strict=True))
                print(f"{equal} of {size} scores equal those of `grade FILE`", flush=True)


if __name__ == "__main__":
    main()
