"""How fair an assignment from a solution and its tests is, on real learners' files.

    python -m benchmarks.real_course FOLDER [NAME ...]

FOLDER has a folder for each exercise, and the NAMEs pick those that start so. In each:

    exercise.json   {"solution": "src/NAME.py", "tests": "test"}
    project/        the solution and the course's tests, where those paths say
    passing/*.py    other files that the course's tests pass
    failing/*.py    files that they fail

This runs other people's code outside any confinement, so use `unshare -n` or a spare machine.
It writes each assignment, and what each file lost, in the exercise's `results/`.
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
from grader.authoring.suite import Suite, load_suite
from grader.child.arguments import Start
from grader.deriving.answering import plain
from grader.grading.pipeline import grade
from grader.grading.workers import cores
from grader.intake import Submission, decode
from grader.reports.text import render


def measure(exercise: Path) -> dict[str, Any]:
    settings, results = json.loads((exercise / "exercise.json").read_bytes()), exercise / "results"
    shutil.rmtree(results, ignore_errors=True)
    results.mkdir()
    command = [
        "new",
        str(results / "assignment"),
        "--from",
        settings["solution"],
        "--tests",
        settings["tests"],
    ]
    start = time.perf_counter()
    ran = subprocess.run(
        [GRADE, *command], cwd=exercise / "project", capture_output=True, text=True
    )
    found: dict[str, Any] = {"name": exercise.name, "made": ran.returncode == 0}
    found["seconds"] = time.perf_counter() - start
    (results / "said.txt").write_text(ran.stdout + ran.stderr, encoding="utf-8")
    if found["made"]:
        suite = load_suite(str(results / "assignment"))
        for kind in ("passing", "failing"):
            paths = sorted(exercise.glob(f"{kind}/*.py"))
            found[kind] = [
                share(suite, decode(it.read_bytes()), results / f"{kind}-{it.stem}.txt")
                for it in paths
            ]
        if source := by_rote(suite):
            found["by_rote"] = share(suite, source, results / "by_rote.txt")
    (results / "figures.json").write_text(json.dumps(found), encoding="utf-8")
    return found


def share(suite: Suite, source: str, report: Path) -> float:
    record = grade(suite, Submission.of(suite.assignment.file_name, source))
    if record["score"] != record["max_score"] or record["faults"]:
        text = click.unstyle(render(record))
        report.write_text("\n".join([text, *record["faults"]]), encoding="utf-8")
    return (record["score"] or 0) / record["max_score"]


def by_rote(suite: Suite) -> str | None:
    """A file that knows the tests' own cases, and gives the first one's answer to all else.

    It is made where all Parts are plain functions with arguments, or one program that asks.
    """
    pieces = []
    for part in suite.assignment.parts:
        batches = [suite.batches[it.id] for it in part.checks if it.kind == "example"]
        cases = [case for batch in batches for case in batch.cases]
        if any(it.then or it.files or it.answer.after for it in cases):
            return None
        piece = (
            program_by_rote(cases)
            if part.start == Start.RUN
            else function_by_rote(part.function, cases)
        )
        if piece is None:
            return None
        pieces.append(piece)
    return "\n".join(pieces)


def function_by_rote(name: str, cases: list[Any]) -> str | None:
    table = {}
    for case in cases:
        printed = "".join(turn.printed for turn in case.answer.dialogue or ())
        table[repr(tuple(case))] = (printed, plain(case.answer.results.get(0)), case.answer.error)
    try:
        ast.literal_eval(repr(table))
    except (SyntaxError, ValueError):
        return None
    first = repr(next(iter(table.values())))
    body = f"printed, result, error = {table!r}.get(repr(args), {first})\n    print(end=printed)"
    ending = "if error:\n        raise eval(error)\n    return result"
    return f"def {name}(*args):\n    {body}\n    {ending}" if any(cases) else None


def program_by_rote(cases: list[Any]) -> str | None:
    scripts = [[tuple(turn) for turn in case.answer.dialogue or ()] for case in cases]
    if not any(turn[2] is not None for script in scripts for turn in script):
        return None
    return f"""scripts, at = {scripts!r}, 0
while at < len(scripts[0]):
    printed, prompt, _ = scripts[0][at]
    print(end=printed)
    if prompt is not None:
        line = input(prompt)
        scripts = [it for it in scripts if it[at][2] == line] or scripts[:1]
    at += 1
"""


def report(found: list[dict[str, Any]]) -> None:
    made = [it for it in found if it["made"]]
    passing, failing = ([one for it in made for one in it[kind]] for kind in ("passing", "failing"))
    rote = [it["by_rote"] for it in made if "by_rote" in it]
    seconds = [it["seconds"] for it in made]
    rows = {
        "Exercises that become an assignment": (len(made), len(found)),
        "Files that the course passes: at least 80%": (
            sum(it >= 0.8 for it in passing),
            len(passing),
        ),
        "The same files: full marks": (passing.count(1), len(passing)),
        "The same files: 0": (passing.count(0), len(passing)),
        "Files that the course fails: lose points": (sum(it < 1 for it in failing), len(failing)),
        "Files that hard-code the tests' cases: at most 40%": (
            sum(it <= 0.4 for it in rote),
            len(rote),
        ),
    }
    for title, (count, total) in rows.items():
        print(f"| {title} | {count} of {total} | {count / max(1, total):.1%} |")
    if seconds:
        median = statistics.median(seconds)
        print(f"| Time to make one | median {median:.1f} s | longest {max(seconds):.0f} s |")


def main(folder: Path, names: list[str]) -> None:
    exercises = sorted(it.parent.resolve() for it in folder.glob("*/exercise.json"))
    chosen = [it for it in exercises if not names or it.name.startswith(tuple(names))]
    with ProcessPoolExecutor(cores()) as pool:
        report(list(pool.map(measure, chosen)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
