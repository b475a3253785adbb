"""Make an assignment of a solution's text, and score other texts with it."""

from grader.tools.from_solution import from_solution
from tests.helpers import graded


def derived(tmp_path, source, typed=()):
    """Returns what the author is told."""
    (tmp_path / "task.py").write_text(source)
    for number, lines in enumerate(typed):
        (tmp_path / f"{number}.txt").write_text(lines)
    said = from_solution(tmp_path / "out", tmp_path / "task.py", sorted(tmp_path.glob("*.txt")))
    return "\n".join(said)


def share(tmp_path, source):
    """Of all points."""
    record = graded(source, str(tmp_path / "out"))
    return record["score"] / record["max_score"]
