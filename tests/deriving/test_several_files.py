"""An assignment of several files, and files that are handed out."""

import io
import json
import re
import zipfile

import pytest

from grader.feedback.reports.findings import findings
from grader.feedback.reports.html import report_page
from grader.feedback.reports.text import render
from grader.grading.output import compare_output
from grader.submission.intake import uploaded
from tests import course
from tests.deriving.helpers import derived
from tests.helpers import failures, graded, run, scores, started, suite, table, text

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


@pytest.mark.slow
def test_a_zip_and_loose_files_are_the_same(rectangle, runner):
    renamed = {"Shapes (1).py": RIGHT["shapes.py"], "mine.py": RIGHT["rectangle.py"]}
    for handed_in in (zipped(RIGHT), RIGHT, renamed):
        assert scores(graded(handed_in, rectangle, runner=runner)) == [10, 10, 10]


def test_a_line_names_its_file(rectangle, runner):
    record = graded(SLIP, rectangle, runner=runner)
    places = {(it["where"][0]["file"], it["where"][0]["line"]) for it in failures(record)}
    assert places == {("shapes.py", 6)}
    assert "A small change on line 6 of shapes.py" in render(record)
    assert 'id="line-6" class="line marked" data-number="6"' in report_page(record)
    broken = graded(RIGHT | {"rectangle.py": "import shapes\nif"}, rectangle, runner=runner)
    assert scores(broken) == [10, 10, 0]
    assert "Look at:    line 2 of rectangle.py" in render(broken)
    both = graded({"shapes.py": "\n\nif", "rectangle.py": "if"}, rectangle, runner=runner)
    assert (both["problem"]["file"], both["problem"]["line"]) == ("shapes.py", 3)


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


def test_a_helper_in_one_file_does_not_hide_a_part_in_the_other(rectangle, runner):
    main = f"def area(w, h): return 0\n{RIGHT['rectangle.py']}"
    main = main.replace("import area,", "import area as inside,").replace("{area(", "{inside(")
    assert scores(graded(RIGHT | {"rectangle.py": main}, rectangle, runner=runner)) == [10, 10, 10]


def test_a_function_in_the_wrong_file_is_missing(rectangle):
    own = RIGHT["shapes.py"].partition("if __name__")[0] + re.sub(
        r"from shapes import .*", "around = perimeter", RIGHT["rectangle.py"]
    )
    record = graded({"shapes.py": "# --- file rectangle.py ---", "rectangle.py": own}, rectangle)
    assert scores(record) == [0, 0, 10]
    assert (
        "area was found in rectangle.py. It belongs in shapes.py"
        in failures(record)[0]["hint"]["text"]
    )


def test_a_file_that_does_not_load_costs_only_what_needs_it(rectangle, runner):
    broken = RIGHT | {"shapes.py": RIGHT["shapes.py"] + "if"}
    record = graded(broken, rectangle, runner=runner)
    assert (record["status"], scores(record)) == ("graded", [0, 0, 0])
    assert "needs shapes.py, which does not load" in (said := " ".join(render(record).split()))
    assert "NameError" not in said and "own computer" not in said
    (finding,) = findings(record)
    (place,) = finding.shown.failure["where"]
    assert (place["file"], place["code"], finding.points) == ("shapes.py", "if", 30)
    assignment = suite(rectangle).assignment
    handed = uploaded([(name, code.encode()) for name, code in broken.items()], *assignment.wanted)
    printing = compare_output(assignment, handed, runner(assignment.setup)).problem
    assert (printing["file"], printing["line"]) == ("shapes.py", place["line"])
    alone = (
        RIGHT["rectangle.py"].replace("area(w, h)", "w * h").replace("around(w, h)", "2 * (w + h)")
    )
    assert scores(graded(broken | {"rectangle.py": alone}, rectangle, runner=runner)) == [0, 0, 10]


def test_a_second_file_that_is_too_large_names_the_limit(rectangle):
    record = graded(RIGHT | {"shapes.py": RIGHT["shapes.py"] + "#" * 300_000}, rectangle)
    assert "shapes.py is larger than 256 KB" in record["warnings"][0]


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
    derived(tmp_path, main, tests=tests, given=[tmp_path / "geometry.py"])
    folder = str(tmp_path / "out")
    assert text(tmp_path / "out" / "student_template" / "geometry.py") == point
    files = {"task.py": main, "walking.py": steps, "geometry.py": "raise SystemExit"}
    assert scores(graded(files, folder)) == [20]
    slip = graded(files | {"walking.py": steps.replace("abs(a.y - b.y)", "(a.y - b.y)")}, folder)
    assert max(scores(slip)) < 10
    assert started("freeze", f"{folder}/reference/task.py", "-a", folder).stdout.startswith(
        "Everything"
    )
