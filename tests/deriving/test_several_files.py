"""An assignment of several files, and files that are handed out."""

import io
import json
import zipfile

import pytest

from grader.reports.html import report_page
from grader.reports.text import render
from grader.sections import joined, split
from tests import course
from tests.deriving.helpers import derived
from tests.helpers import failures, graded, run, scores, table, text

RIGHT = course.samples("rectangle", "right")["from_import"]
SLIP = RIGHT | {"shapes.py": RIGHT["shapes.py"].replace("w + h + w + h", "w + h + w - h")}


@pytest.fixture(scope="module")
def rectangle(tmp_path_factory):
    course.make("rectangle", folder := tmp_path_factory.mktemp("made") / "rectangle")
    return str(folder)


def zipped(files):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as writing:
        for name, content in files.items():
            writing.writestr(f"work/{name}", content)
    return archive.getvalue()


def test_a_zip_loose_files_and_one_text_are_the_same(rectangle, runner):
    renamed = {"Shapes (1).py": RIGHT["shapes.py"], "mine.py": RIGHT["rectangle.py"]}
    for handed_in in (zipped(RIGHT), RIGHT, renamed, joined(RIGHT)):
        assert scores(graded(handed_in, rectangle, runner=runner)) == [10, 10, 10]
    assert split(joined(RIGHT), "rectangle.py") == RIGHT


def test_a_line_names_its_file(rectangle, runner):
    record = graded(SLIP, rectangle, runner=runner)
    places = {(it["where"][0]["file"], it["where"][0]["line"]) for it in failures(record)}
    assert places == {("shapes.py", 6)}
    assert "A small change on line 6 of shapes.py" in render(record)
    assert 'id="line-7" class="line marked" data-number="6"' in report_page(record)
    broken = graded(RIGHT | {"rectangle.py": "import shapes\nif"}, rectangle, runner=runner)
    assert (broken["problem"]["file"], broken["problem"]["line"]) == ("rectangle.py", 2)


def test_a_missing_file_costs_only_what_needs_it(rectangle):
    record = graded({"shapes.py": RIGHT["shapes.py"]}, rectangle)
    assert (scores(record), record["warnings"]) == (
        [10, 10, 0],
        ["rectangle.py was not handed in."],
    )
    alone = (
        RIGHT["rectangle.py"].replace("area(w, h)", "w * h").replace("around(w, h)", "2 * (w + h)")
    )
    assert scores(graded(alone, rectangle)) == [0, 0, 10]


def test_late_annotations_work_in_any_file(rectangle, runner):
    files = {name: f"from __future__ import annotations\n{it}" for name, it in RIGHT.items()}
    files["shapes.py"] = files["shapes.py"].replace("area(w, h)", "area(w: Side, h)")
    assert scores(graded(files, rectangle, runner=runner)) == [10, 10, 10]


@pytest.mark.slow
def test_the_commands_take_all_files(rectangle, tmp_path, confined):
    for student, files in {"ssample": RIGHT, "eexample": SLIP}.items():
        (tmp_path / "class" / student).mkdir(parents=True)
        for name, content in files.items():
            (tmp_path / "class" / student / name).write_text(content)
    for name in RIGHT:
        assert "30 / 30" in run(tmp_path / "class" / "ssample" / name, "-a", rectangle).stdout
    run("class", tmp_path / "class", "-a", rectangle, "--out", tmp_path / "out")
    assert [it["part_2"] for it in table(tmp_path / "out" / "grades.csv")] == ["0", "10"]
    assert {it["fate"] for it in table(tmp_path / "out" / "entries.csv")} == {"graded"}
    record = json.loads(text(tmp_path / "out" / "students" / "ssample.json"))
    assert [it["name"] for it in record["files"]] == ["rectangle.py", "shapes.py"]
    run("start", tmp_path / "new", "-a", rectangle)
    assert "width * height" not in text(tmp_path / "new" / "shapes.py")
    assert run("audit", f"{rectangle}/reference/rectangle.py", "-a", rectangle).returncode == 0


@pytest.mark.slow
def test_tests_of_both_files_and_a_module_that_is_handed_out(tmp_path):
    point = "class Point:\n    def __init__(self, x, y):\n        self.x, self.y = x, y\n"
    steps = "def steps(a, b):\n    return abs(a.x - b.x) + abs(a.y - b.y)\n"
    main = "from geometry import Point\nimport walking\n"
    main += "def from_home(x, y):\n    return walking.steps(Point(0, 0), Point(x, y))\n"
    (tmp_path / "geometry.py").write_text(point)
    (tmp_path / "walking.py").write_text(steps)
    tests = """from geometry import Point
from task import from_home
from walking import steps
def test_them():
    assert steps(Point(1, 2), Point(4, 1)) == 4 and steps(Point(5, 3), Point(2, 8)) == 8
    assert from_home(3, -4) == from_home(2, 5) == 7
"""
    said = derived(tmp_path, main, tests=tests, given=[tmp_path / "geometry.py"])
    folder = str(tmp_path / "out")
    assert "Students hand in task.py and walking.py." in said
    assert text(tmp_path / "out" / "student_template" / "geometry.py") == point
    files = {"task.py": main, "walking.py": steps, "geometry.py": "raise SystemExit"}
    assert scores(graded(files, folder)) == [10, 10]
    slip = graded(files | {"walking.py": steps.replace("abs(a.y - b.y)", "(a.y - b.y)")}, folder)
    assert max(scores(slip)) < 10
    assert run("freeze", f"{folder}/reference/task.py", "-a", folder).stdout.startswith(
        "Everything"
    )
