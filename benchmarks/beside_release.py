"""This version's speed beside that of another, which is installed elsewhere.

Run from the project's folder: python -m benchmarks.beside_release PATH/TO/OTHER/bin/grade [--short]
With --short it times only a class of Battleship files, of which half are faulty.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import GRADE, ROOT, invented_class, timed
from tests.corpus import BASE

COURSE = ROOT / "examples" / "course"
CLASS_SIZE = 100


def compare(title: str, other: str, run: Callable[[str, int], float], rounds: int) -> None:
    times = [[run(grade, number) for grade in (GRADE, other)] for number in range(rounds)]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    print(f"{title}: {ours:.3f} s beside {theirs:.3f} s, ratio {ours / theirs:.2f}", flush=True)


def a_class(folder: Path, files: dict[str, str], *options: str) -> Callable[[str, int], float]:
    folder.mkdir()
    for login, source in files.items():
        (folder / f"{login}.py").write_text(source, encoding="utf-8")

    def run(grade: str, number: int) -> float:
        out = folder.with_name(f"{folder.name}-{number}-{grade == GRADE}")
        return timed([grade, "class", str(folder), "--out", str(out), *options]) / len(files)

    return run


def exercise(name: str, other: str, scratch: Path) -> None:
    """The other version makes it, so both grade the same cases."""
    made = str(scratch / name)
    timed([other, "new", made, "--from", str(COURSE / name / f"{name}.py")])
    samples = [it.read_text(encoding="utf-8") for it in sorted((COURSE / name).glob("*/*.py"))]
    files = {f"s{at}": f"# {at}\n{samples[at % len(samples)]}" for at in range(CLASS_SIZE // 2)}
    compare(
        f"{name}, for each of a class", other, a_class(scratch / f"{name}s", files, "-a", made), 3
    )
    file = str(COURSE / name / f"{name}.py")
    compare(f"{name}, one file", other, lambda grade, _: timed([grade, file, "-a", made]), 9)


def main(other: str, scratch: Path) -> None:
    battleship = a_class(scratch / "battleship", invented_class(CLASS_SIZE))
    compare("Battleship, for each of a class", other, battleship, 3)
    if "--short" in sys.argv:
        return
    reference = str(ROOT / "reference" / "course_project.py")
    compare("Battleship, one file", other, lambda grade, _: timed([grade, reference]), 15)
    for name in ("scores", "lists"):
        exercise(name, other, scratch)
    for count in (1200, 2400):
        calls = "".join(f"print(is_valid_location(Board(2, 2), {it}, 1))\n" for it in range(count))
        (path := scratch / "long.py").write_text(BASE + calls, encoding="utf-8")
        print(f"{count} lines of test code: {timed([GRADE, str(path)]):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(sys.argv[1], Path(name))
