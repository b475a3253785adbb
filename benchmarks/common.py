"""What the benchmarks share: invented classes, and a way to watch a process tree's memory."""

import ast
import contextlib
import random
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil

from tests.corpus import CORRECT, MISTAKES

ROOT = Path(__file__).parent.parent
GRADE = str(Path(sys.executable).with_name("grade"))


def invented_class(size: int, faulty: float = 0.5) -> dict[str, str]:
    """Different files by login: sample solutions, of which a share has one sample mistake."""
    rng = random.Random(size)
    files = {}
    for number in range(size):
        login = f"sample{number:04}"
        wrong = rng.random() < faulty
        source = rng.choice(MISTAKES).source if wrong else rng.choice(list(CORRECT.values()))
        header = (
            f"# Sample {number}\n# {login}\n# {100000000 + number}\n# CSE 101\n# Course Project"
        )
        files[login] = f"{header}\n{ast.unparse(ast.parse(source))}\n"
    return files


def write_blackboard_zip(path: Path, files: dict[str, str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        for login, source in files.items():
            stem = f"Course Project_{login}_attempt_2026-01-05-14-03-22"
            zipped.writestr(
                f"{stem}.txt", f"Name: Sam Sample ({login})\nAssignment: Course Project\n"
            )
            zipped.writestr(f"{stem}_course_project.py", source)


def megabytes(pid: int) -> float:
    """The memory of a process and its descendants. A page that they share counts once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in (top, *top.children(recursive=True)):
            # Until it starts its own program, a new process may have its parent's very memory.
            with contextlib.suppress(psutil.Error):
                if process.memory_info() != psutil.Process(process.ppid()).memory_info():
                    total += process.memory_full_info().pss
    return total / 2**20


def timed(command: list[str], cwd: Path | None = None) -> float:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    # A rival exits with an error for a faulty file; grade does so only when it has broken.
    subprocess.run(command, cwd=cwd, stdout=quiet, stderr=quiet, check=command[0] == GRADE)
    return time.perf_counter() - start


def watched(command: list[str], every: float = 0.2) -> float:
    """Run a command, and give the peak of `megabytes`, sampled `every` so many seconds."""
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(every)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return peak
