"""Make an assignment of a solution's text, and score other texts with it."""

from grader.authoring.deriving.sources.solution import read_solution
from grader.authoring.deriving.task import Material
from grader.core.sources import Sources
from tests.helpers import unexplained
from tests.making import made_once


def derived(tmp_path, source, typed=(), tests="", **options):
    """Returns what the author is told. With tests, the added check has as many points as they."""
    (tmp_path / "test_task.py").write_text(tests)
    (tmp_path / "task.py").write_text(source)
    for number, lines in enumerate(typed):
        (tmp_path / f"{number}.txt").write_text(lines)
    samples = [tmp_path / f"{number}.txt" for number in range(len(typed))]
    given = [tmp_path / "test_task.py"] if tests else []
    options = {"typed": samples, "added_points": 10 * len(given)} | options
    said = made_once(tmp_path / "out", tmp_path / "task.py", given, **options)
    return "\n".join([*said.lines, *said.ending])


def unit_of(source):
    (unit,) = read_solution(Sources.of({"f.py": source}), Material("f.py"))
    return unit


def share(tmp_path, source):
    """Of all points."""
    record = unexplained(source, str(tmp_path / "out"))
    return record["score"] / record["max_score"]


def shares(tmp_path, source, changes):
    """By each change to the source, as (old, new)."""
    assert [old for old, _ in changes if old not in source] == []
    return [share(tmp_path, source.replace(old, new)) for old, new in changes]
