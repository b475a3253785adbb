"""Whether a course keeps its scores when it moves, on real assignments and learners' files.

    python -m benchmarks.real_course FOLDER [NAME ...]

FOLDER has a folder for each exercise, and the NAMEs pick those that start so. In each, `project/`
has the author's files, and exercise.json has the options of `grade new` and what the course's own
tool makes of each file: its "score", or how many tests it has "passed".

    {"new": ["--from", "src/tip.py", "--tests", "test"], "files": {"a/tip.py": {"passed": 3}}}

It writes each assignment, and each report that has anything to say, in the exercise's `results/`.
"""

import ast
import json
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click

from benchmarks.common import GRADE
from grader.authoring.course_tests import ADDED_CASES
from grader.authoring.suite import Suite, load_suite
from grader.child.arguments import Start
from grader.compare.answers import plain
from grader.grading.pipeline import grade
from grader.grading.workers import cores
from grader.intake import Submission, read_submission
from grader.record import checks_of
from grader.reports.text import render


def measure(exercise: Path) -> dict[str, Any]:
    settings, results = json.loads((exercise / "exercise.json").read_bytes()), exercise / "results"
    shutil.rmtree(results, ignore_errors=True)
    results.mkdir()
    command = [GRADE, "new", str(results / "assignment"), *settings["new"]]
    start = time.perf_counter()
    ran = subprocess.run(command, cwd=exercise / "project", capture_output=True, text=True)
    found: dict[str, Any] = {"name": exercise.name, "made": ran.returncode == 0, "files": []}
    found["seconds"] = time.perf_counter() - start
    (results / "said.txt").write_text(ran.stdout + ran.stderr, encoding="utf-8")
    if found["made"]:
        suite = load_suite(str(results / "assignment"))
        found["has_added"] = any(it.kind == "added" for it in suite.assignment.checks)
        for name, label in settings["files"].items():
            submission = read_submission(exercise / name, *suite.assignment.wanted)
            own = graded(suite, submission, results / f"{name.replace('/', '-')}.txt")
            is_equal = all(abs(own[key] - value) < 1e-4 for key, value in label.items())
            found["files"].append(own | {"name": name, "label": label, "is_equal": is_equal})
        if source := by_rote(suite):
            submission = Submission.of(suite.assignment.file_name, source)
            found["by_rote"] = graded(suite, submission, results / "by_rote.txt")
    (results / "figures.json").write_text(json.dumps(found), encoding="utf-8")
    return found


def graded(suite: Suite, submission: Submission, report: Path) -> dict[str, Any]:
    record = grade(suite, submission)
    checks, more = checks_of(record), [*record["faults"], *record.get("suspicions", ())]
    if more or record["problem"] or any(it["failure"] for it in checks):
        report.write_text("\n".join([click.unstyle(render(record)), *more]), encoding="utf-8")
    return {
        "score": -1 if record["score"] is None else record["score"],
        "passed": sum(it["kind"] == "test" and it["outcome"] == "passed" for it in checks),
        "is_full": record["score"] == record["max_score"],
        "has_advice": any(it["kind"] == "added" and it["failure"] for it in checks),
        "is_suspected": bool(record.get("suspicions")),
        "has_faults": bool(record["faults"]),
    }


def by_rote(suite: Suite) -> str | None:
    """A file that knows the tests' own cases, and gives the first one's answer to all else.

    It is made where the tests call plain functions with arguments.
    """
    pieces, (_, watched) = [], suite.watched[0]
    for part in watched.assignment.parts:
        batches = [watched.batches[it.id] for it in part.checks if it.group != ADDED_CASES]
        cases = [case for batch in batches for case in batch.cases]
        if part.prints or any(
            it.start != Start.CALL or it.files or it.answer.after for it in cases
        ):
            return None
        table = {repr(tuple(it)): plain(it.answer.results.get(0)) for it in cases}
        try:
            ast.literal_eval(repr(table))
        except (SyntaxError, ValueError):
            return None
        lines = [f"    if args == {args}:\n        return {it!r}\n" for args, it in table.items()]
        pieces.append(f"def {part.function}(*args):\n{''.join(lines)}    return None\n")
    return "\n".join(pieces)


def report(found: list[dict[str, Any]]) -> None:
    made = [it for it in found if it["made"]]
    files = [one for it in made for one in it["files"]]
    rote = [it["by_rote"] for it in made if it.get("by_rote", {}).get("is_full")]
    rows = {
        "Assignments accepted with no edit": [it["made"] for it in found],
        "Those that get an added check": [it["has_added"] for it in made],
        "Files whose score is their own tool's": [it["is_equal"] for it in files],
        "Honest files put under attention": [it["is_suspected"] for it in files],
        "Files with full marks that the added check calls wrong": [
            it["has_advice"] for it in files if it["is_full"]
        ],
        "Files made to pass by rote that are put under attention": [
            it["is_suspected"] for it in rote
        ],
        "Files on which the grader had a fault": [it["has_faults"] for it in files],
    }
    for title, own in rows.items():
        print(f"| {title} | {sum(own)} of {len(own)} | {sum(own) / max(1, len(own)):.1%} |")
    if seconds := [it["seconds"] for it in made]:
        median = statistics.median(seconds)
        print(f"| Time to make one | median {median:.1f} s | longest {max(seconds):.0f} s |")
    for it in found:
        if not it["made"]:
            print(f"Refused: {it['name']}")
        for one in (one for one in it["files"] if not one["is_equal"]):
            ours = {key: one[key] for key in one["label"]}
            print(f"Differs: {it['name']}/{one['name']}: {one['label']}, and here {ours}")


def main(folder: Path, names: list[str]) -> None:
    exercises = sorted(it.parent.resolve() for it in folder.glob("*/exercise.json"))
    chosen = [it for it in exercises if not names or it.name.startswith(tuple(names))]
    with ProcessPoolExecutor(cores()) as pool:
        report(list(pool.map(measure, chosen)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
