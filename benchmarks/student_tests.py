"""A file of 20 tests against 20 faulty solutions, beside 21 runs of plain pytest.

Run from the project's folder: python -m benchmarks.student_tests
"""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.common import GRADE, timed

COUNT, RUNS = 20, 5
RIGHT = "def double(n: int) -> int:\n    return 2 * n\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tests = (f"def test_{n}():\n    assert double({n}) == {2 * n}\n" for n in range(COUNT))
        versions = {"right": RIGHT}
        versions |= {
            f"faulty/{n}": RIGHT.replace("2 * n", f"2 * n + (n == {n})") for n in range(COUNT)
        }
        text = f"from task import double\n{''.join(tests)}"
        for place, source in versions.items():
            (folder / place).mkdir(parents=True)
            (folder / place / "task.py").write_text(source)
            (folder / place / "test_task.py").write_text(text)
        sources = ["--from", "right/task.py", "--student-tests", "right/test_task.py"]
        timed([GRADE, "new", "task", *sources, "--buggy", "faulty"], folder)
        # Without the plugins that happen to be installed, which would slow it.
        pytest = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
        ours, plain = [], []
        for _ in range(RUNS):
            ours.append(timed([GRADE, "right", "-a", "task", "--fail-under", "20"], folder))
            plain.append(sum(timed(pytest, folder / place) for place in versions))
    one, other = map(statistics.median, (ours, plain))
    print(f"grade: {one:.2f} s; {len(versions)} runs of pytest: {other:.2f} s; {one / other:.2f}")


if __name__ == "__main__":
    main()
