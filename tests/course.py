"""The example course: each exercise as an assignment, and its model-written sample files."""

from grader.tools.from_solution import from_solution
from tests.helpers import ROOT, text

COURSE = ROOT / "examples" / "course"
EXERCISES = sorted(path.name for path in COURSE.iterdir() if path.is_dir())


def make(name, folder):
    """As examples/course/README.md says. Returns what the author is told."""
    source = COURSE / name
    said = from_solution(folder, source / f"{name}.py", sorted(source.glob("typed_*.txt")))
    for more in source.glob("more_rules.txt"):
        (folder / "rules.py").write_text(text(folder / "rules.py") + text(more), encoding="utf-8")
    return said


def samples(name, kind):
    return {path.stem: text(path) for path in sorted((COURSE / name / kind).glob("*.py"))}
