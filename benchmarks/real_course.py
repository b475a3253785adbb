"""Whether a course keeps its scores when it moves, on real assignments and learners' files.

    python -m benchmarks.real_course FOLDER [NAME ...]

FOLDER has a folder for each exercise, and the NAMEs pick those that start so. In each, `project/`
has the author's files, and exercise.json has the options of `grade new` and what the course's own
tool makes of each file: its "score", or how many tests it has "passed", or whether it
"is_full". This runs other people's code outside the grader too, so run it without a network.

    {"new": ["--from", "src/tip.py", "--tests", "test"], "files": {"a/tip.py": {"passed": 3}}}

It writes each assignment, and each report that has anything to say, in the exercise's `results/`.
"""

import ast
import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click

from benchmarks.common import GRADE
from grader.assignment.compare.answers import plain
from grader.assignment.course_tests import ADDED_CASES
from grader.assignment.suite import Suite, load_suite
from grader.core.arguments import Start
from grader.core.record import Failure, checks_of
from grader.core.uses import DEFINITIONS
from grader.feedback.reports.findings import findings
from grader.feedback.reports.text import render
from grader.grading.pipeline import grade
from grader.grading.workers import cores
from grader.submission.intake import Submission, read_submission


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
        if suite.watched and (source := by_rote(suite)):
            submission = Submission.of(suite.assignment.file_name, source)
            found["by_rote"] = graded(suite, submission, results / "by_rote.txt")
    (results / "figures.json").write_text(json.dumps(found), encoding="utf-8")
    return found


def graded(suite: Suite, submission: Submission, report: Path) -> dict[str, Any]:
    record = grade(suite, submission)
    checks, more = checks_of(record), [*record["faults"], *record.get("suspicions", ())]
    if more or record["problem"] or any(it["failure"] for it in checks):
        report.write_text("\n".join([click.unstyle(render(record)), *more]), encoding="utf-8")
    first = next((it.shown.failure for it in findings(record) if not it.not_started), None)
    return {
        "has_reason": first and bool(first.get("reason") or first["hint"] or _loops(first)),
        "can_be_tried": first and first["reproduce"] and shows_it(suite, submission, first),
        "score": -1 if record["score"] is None else record["score"],
        "passed": sum(it["kind"] == "test" and it["outcome"] == "passed" for it in checks),
        "is_full": record["score"] == record["max_score"],
        "has_advice": any(it["kind"] == "added" and it["failure"] for it in checks),
        "is_suspected": bool(record.get("suspicions")),
        "has_faults": bool(record["faults"]),
    }


def _loops(failure: Failure) -> bool:
    return any("never ended" in place["text"] for place in failure["where"])


def shows_it(suite: Suite, submission: Submission, failure: Failure) -> bool:
    """Whether the lines to try, pasted after the student's functions, go wrong as reported."""
    assignment = suite.assignment
    sources = submission.sources(assignment.file_names)
    with tempfile.TemporaryDirectory() as folder:
        for name, data in assignment.handouts().items():
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        for name in sources.files:
            Path(folder, name).write_text(sources.text_of(name), encoding="utf-8")
        lines = sources.text_of(assignment.file_name).split("\n")
        definitions = (it for it in ast.parse("\n".join(lines)).body if isinstance(it, DEFINITIONS))
        end = max((it.end_lineno or 0 for it in definitions), default=0)
        pasted = "\n".join([*lines[:end], failure["reproduce"] or ""])
        Path(folder, assignment.file_name).write_text(pasted, encoding="utf-8")
        try:
            ran = subprocess.run(
                [sys.executable, assignment.file_name],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=2,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
            )
        except subprocess.TimeoutExpired:
            return failure["kind"] in ("timeout", "memory")
    if failure["error"] or failure["kind"] == "memory":
        return (failure["error"] or "MemoryError") in ran.stderr
    returned = (failure["returned"] or "").strip("'").partition("...")[0]
    return ran.returncode == 0 and (
        returned in ran.stdout or not returned.isascii() or "<" in returned
    )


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
        "Faulty files whose first cause has a reason": [
            it["has_reason"] for it in files if it["has_reason"] is not None
        ],
        "Lines to try that run and show the failure": [
            it["can_be_tried"] for it in files if isinstance(it["can_be_tried"], bool)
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
