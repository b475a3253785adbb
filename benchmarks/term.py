"""Time and memory of `grade course` on 12 assignments and 300 invented students.

Run from the project's folder: python -m benchmarks.term
"""

import random
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.common import GRADE, timed, watched

ASSIGNMENTS, STUDENTS = 12, 300
EXAMPLE = Path(__file__).parent.parent / "examples" / "term" / "leap"
# Each student's file is a text of their own, and one in five has a bug.
ANSWERS = ["year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)"] * 4 + ["year % 4 == 0"]


def write_course(folder: Path) -> list[list[str]]:
    """Returns the arguments with which each class is run by itself."""
    rng, logins = random.Random(0), [f"s{number:03}" for number in range(STUDENTS)]
    names = [f"hw{number}" for number in range(1, ASSIGNMENTS + 1)]
    columns = ",".join(f"{name} [Total Pts: 10 Score] |{at}" for at, name in enumerate(names, 1))
    rows = "".join(f"Invented,{login}{',' * ASSIGNMENTS}\n" for login in logins)
    (book := folder / "book.csv").write_text(f"Last Name,Username,{columns}\n{rows}")
    text, classes = 'title = "CS 0"\ngradebook = "book.csv"\nlate = [10, 25]\nlate_days = 3\n', []
    for week, name in enumerate(names):
        due = datetime(2026, 1, 5, 12) + timedelta(weeks=week)
        (download := folder / "in" / name).mkdir(parents=True)
        for login in logins:
            # The first student, who gets the extension, is always late.
            is_late = login == logins[0] or rng.random() < 0.1
            when = due + timedelta(hours=5 if is_late else -5)
            source = f"# {login} {name}\ndef is_leap(year):\n    return {rng.choice(ANSWERS)}\n"
            (download / f"P_{login}_attempt_{when:%Y-%m-%d-%H-%M-%S}_leap.py").write_text(source)
        text += (
            f'[[assignments]]\nname = "{name}"\nassignment = "{EXAMPLE}"\ndownload = "in/{name}"\n'
            f'due = {due.isoformat()}\ncolumn = "{name}"\n'
        )
        policy = ["--due", due.isoformat(), "--late", "10,25"]
        where = [str(download), "--out", str(folder / "alone" / name), "-a", str(EXAMPLE)]
        classes.append([*where, *policy, "--gradebook", str(book), "--column", name])
    (folder / "course.toml").write_text(text)
    return classes


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        alone = sum(timed([GRADE, "class", *it]) for it in write_course(folder))
        command = [GRADE, "course", str(folder / "course.toml"), "--out", str(folder / "term")]
        start = time.perf_counter()
        megabytes = watched(command)
        seconds = time.perf_counter() - start
        print(f"The first run: {seconds:.0f} s, {seconds / alone:.2f} times its class runs")
        print(f"Its memory: {megabytes:.0f} MB")
        print(f"Nothing new: {timed(command):.1f} s")
        (folder / "term" / "hw1" / "decisions.csv").write_text("student,due\ns000,2026-01-07\n")
        print(f"After one extension: {timed(command):.1f} s")


if __name__ == "__main__":
    main()
