"""Write whole records, and show how they differ from a set that was written before.

    python -m benchmarks.records OUT [--beside SAVED] [--courses FOLDER] [--no-corpus]

It grades the corpus of Battleship files, and the exercises in FOLDER, whose layout is that of
`benchmarks.real_course`. What `grade new` prints for an exercise is kept too. Real courses are
other people's code, so run those without a network. The exit status is 1 if anything differs.
"""

import difflib
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import click

from benchmarks.common import GRADE
from grader.assignment.suite import load_suite
from grader.core.record import Record
from grader.grading.pipeline import grade
from grader.grading.workers import cores
from grader.submission.intake import Submission, read_submission
from tests.corpus import CORRECT, MISTAKES

# These change with the release or the machine, and say nothing of the file.
_LEFT_OUT = ("grader_version", "python_version", "case_set", "protections")
_MOST_LINES_SHOWN = 30
_suite_of = cache(load_suite)


def write_record(path: Path, record: Record) -> None:
    kept = {key: value for key, value in record.items() if key not in _LEFT_OUT}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(kept, indent=1) + "\n", encoding="utf-8")


def write_sample(path: Path, source: str) -> None:
    write_record(path, grade(_suite_of("battleship"), Submission.of("course_project.py", source)))


def write_exercise(out: Path, exercise: Path) -> None:
    settings = json.loads((exercise / "exercise.json").read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        command = [GRADE, "new", f"{scratch}/made", *settings["new"]]
        ran = subprocess.run(command, cwd=exercise / "project", capture_output=True, text=True)
        out.mkdir(parents=True)
        said = ran.stdout + (ran.stderr if ran.returncode else "")
        (out / "said.txt").write_text(said.replace(f"{scratch}/", ""), encoding="utf-8")
        if ran.returncode:
            return
        suite = load_suite(f"{scratch}/made")
        for name in settings["files"]:
            submission = read_submission(exercise / name, *suite.assignment.wanted)
            write_record(out / f"{name.replace('/', '-')}.json", grade(suite, submission))


def texts_in(folder: Path) -> dict[str, str]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def show_differences(saved: dict[str, str], written: dict[str, str]) -> int:
    """Print how each file differs, and give the number of those that do."""
    differing = [name for name in {**saved, **written} if saved.get(name) != written.get(name)]
    other_scores = 0
    for name in differing:
        before, now = saved.get(name, ""), written.get(name, "")
        print(f"--- {name}")
        if name.endswith(".json"):
            old, new = (json.loads(text or "{}").get("score", "none") for text in (before, now))
            if old != new:
                other_scores += 1
                print(f"The score was {old}, and is {new}.")
        lines = list(difflib.unified_diff(before.splitlines(), now.splitlines(), n=1, lineterm=""))
        print("\n".join(lines[2:][:_MOST_LINES_SHOWN]))
    print(f"{len(differing)} of {len(written)} files differ, {other_scores} of them in the score.")
    return len(differing)


@click.command(help=__doc__)
@click.argument("out", type=click.Path(path_type=Path, resolve_path=True))
@click.option("--beside", type=click.Path(path_type=Path, exists=True, file_okay=False))
@click.option("--courses", type=click.Path(path_type=Path, exists=True, resolve_path=True))
@click.option("--no-corpus", is_flag=True)
def main(out: Path, beside: Path | None, courses: Path | None, no_corpus: bool) -> None:
    if out.exists():
        raise click.UsageError(f"{out} is already there")
    samples = CORRECT | {mistake.id: mistake.source for mistake in MISTAKES}
    exercises = sorted(path.parent for path in courses.glob("*/exercise.json")) if courses else []
    with ProcessPoolExecutor(cores()) as pool:
        jobs = [pool.submit(write_exercise, out / "courses" / one.name, one) for one in exercises]
        for name, source in () if no_corpus else samples.items():
            jobs.append(pool.submit(write_sample, out / "corpus" / f"{name}.json", source))
        for job in jobs:
            job.result()
    if beside:
        groups = tuple(f"{folder.name}/" for folder in out.iterdir())
        saved = {name: text for name, text in texts_in(beside).items() if name.startswith(groups)}
        sys.exit(bool(show_differences(saved, texts_in(out))))


if __name__ == "__main__":
    main()
