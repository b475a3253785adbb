"""The share of mistakes that get a hint, the slowest files, a busy machine, and peak memory.

Run from the project's folder: python -m benchmarks.grading
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import GRADE, ROOT, invented_class, timed, watched
from grader.assignment.suite import Suite, load_suite
from grader.core.record import Record, checks_of
from grader.grading.pipeline import grade
from grader.grading.workers import cores
from grader.sandbox.runner.protections import WITHOUT
from grader.submission.intake import Submission
from tests.corpus import BASE, MISTAKES

SLOW = {
    "blocks": "threading.Event().wait()",
    "just under the limit": "end = time.thread_time() + 0.23\n"
    "    while time.thread_time() < end: sum(range(9999))",
}


def record_of(suite: Suite, source: str) -> Record:
    return grade(suite, Submission.of("course_project.py", source))


def hints(suite: Suite) -> None:
    records = [record_of(suite, mistake.source) for mistake in MISTAKES]
    hinted = [any(it["failure"] and it["failure"]["hint"] for it in checks_of(r)) for r in records]
    due = [has for has, mistake in zip(hinted, MISTAKES, strict=True) if mistake.true_hints]
    print(f"hinted: {sum(hinted)} of {len(MISTAKES)}; of the {len(due)} that one fits: {sum(due)}")


def slowest(suite: Suite) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "loops.py")
        functions = (part.function for part in suite.assignment.parts)
        path.write_text("".join(f"def {it}(*args):\n    while True: pass\n" for it in functions))
        print(f"loops in all six functions: {timed([GRADE, str(path)]):.1f} s")
        for name, body in SLOW.items():
            slow = re.sub(r"(?m)^def .*\n", rf"\g<0>    {body}\n", BASE)
            (other := path.with_name("slow.py")).write_text(f"import threading, time\n{slow}")
            print(f"{name} in all six functions: {timed([GRADE, str(other)]):.1f} s")
        os.environ[WITHOUT] = "landlock,seccomp,resource_limits,cpu_timer"
        print(f"the same by the wall clock alone: {timed([GRADE, str(path)]):.1f} s")
        del os.environ[WITHOUT]
    classic = str(ROOT / "reference/classic/classic_project.py")
    print(f"the classic reference: {timed([GRADE, classic, '-a', 'classic']):.1f} s")


def bundle_memory() -> None:
    """What run_autograder starts, on a file that takes all the memory it can."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        timed([GRADE, "gradescope", f"{name}/bundle.zip"])
        shutil.unpack_archive(root / "bundle.zip", root / "source")
        for folder in ("submission", "results"):
            (root / folder).mkdir()
        hog = "\nkept = []\ndef attack(*args):\n    while True: kept.append(b'x' * 10**7)\n"
        for kind, source in (("correct", BASE), ("memory hog", BASE + hog)):
            (root / "submission" / "course_project.py").write_text(source, encoding="utf-8")
            peak = watched([sys.executable, "-m", "grader.apps.gradescope.run", name], every=0.005)
            print(f"Gradescope, {kind}: {peak:.0f} MB")


def under_load(suite: Suite) -> None:
    sources = [*invented_class(48).values()]
    sources += [
        BASE + "\ndef attack(*args):\n    while True: pass\n",
        BASE + "\nwhile True: pass\n",
    ]
    quiet = [record_of(suite, source)["score"] for source in sources]
    spin = [sys.executable, "-c", "while True: pass"]
    busy = [subprocess.Popen(spin) for _ in range(2 * cores())]
    try:
        loaded = [record_of(suite, source)["score"] for source in sources]
    finally:
        for process in busy:
            process.kill()
            process.wait()
    same = sum(one == other for one, other in zip(quiet, loaded, strict=True))
    print(f"the same score beside {len(busy)} busy processes: {same} of {len(sources)}")


if __name__ == "__main__":
    battleship = load_suite("battleship")
    for measure in (hints, slowest, under_load):
        measure(battleship)
    bundle_memory()
