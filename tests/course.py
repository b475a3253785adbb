"""The example course: each exercise as an assignment, and its model-written sample files."""

from tests.helpers import ROOT, text
from tests.making import made_once

COURSE = ROOT / "examples" / "course"
EXERCISES = sorted(path.name for path in COURSE.iterdir() if path.is_dir())


def make(name, folder):
    """As examples/course/README.md says. Returns what the author is told."""
    source = COURSE / name
    (solution,) = source.glob(f"{name}.*py*")
    args = [line for path in source.glob("args.txt") for line in text(path).splitlines()]
    said = made_once(folder, solution, typed=sorted(source.glob("typed_*.txt")), args=args).lines
    for more in source.glob("more_rules.txt"):
        (folder / "rules.py").write_text(text(folder / "rules.py") + text(more), encoding="utf-8")
    return said


def samples(name, kind):
    """Each is a file's text; or, for a folder, the texts of its files by name."""
    return {
        path.stem: {it.name: text(it) for it in path.glob("*.py")} if path.is_dir() else text(path)
        for path in sorted((COURSE / name / kind).glob("[a-z]*"))
    }
