"""A class of git repositories beside the same class as plain folders.

python -m benchmarks.repositories [STUDENTS [COMMITS]]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import GRADE, invented_class, timed
from tests.git.repositories import with_history

NAME = "course_project.py"
START = 1_767_225_600  # the start of 2026


def main(students: int = 200, commits: int = 50) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        for login, source in invented_class(students).items():
            lines = source.splitlines(keepends=True)
            versions = [
                (START + 3600 * number, "".join(lines[: len(lines) * number // commits]))
                for number in range(1, commits + 1)
            ]
            with_history(top / "git" / f"hw-{login}", NAME, versions)
            (top / "plain" / f"hw-{login}").mkdir(parents=True)
            (top / "plain" / f"hw-{login}" / NAME).write_text(source, encoding="utf-8")
        times = {}
        for name, options in (("plain", []), ("git", ["--due", "2027-01-01", "--zone", "UTC"])):
            command = [GRADE, "class", name, "--out", f"{name}_results", *options]
            times[name], again = timed(command, top), timed(command, top)
            print(f"{name}: {times[name]:.1f} s, and with nothing new {again:.1f} s")
        print(f"Repositories take {times['git'] / times['plain']:.2f} times as long.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
