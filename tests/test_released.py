"""What a released version wrote opens with this one. released/ has one zip for each release."""

import json
import shutil
from pathlib import Path

import pytest

from grader.assignment.suite import load_suite
from grader.authoring.freezing import freeze
from grader.feedback.reports.html import report_page
from grader.feedback.reports.text import render
from grader.grading import pipeline
from grader.sandbox.runner import limits
from grader.submission.intake import read_submission
from tests.helpers import REFERENCE, graded, run, sampled, scores, table, text, unexplained

pytestmark = pytest.mark.slow


@pytest.fixture(
    params=sorted(Path(__file__).with_name("released").glob("*.zip")), ids=lambda it: it.stem
)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def keys(value, path=""):
    """The path of every key, at any depth."""
    if isinstance(value, list):
        return {path} | {key for item in value for key in keys(item, path)}
    if isinstance(value, dict):
        return {path} | {key for name in value for key in keys(value[name], f"{path}.{name}")}
    return {path}


def test_records_open_and_their_files_score_the_same(stored):
    records = sorted(stored.glob("records/*.json"))
    assert len(records) > 15
    before, now = set(), set()
    for path in records:
        grade = graded if path in sampled(records, 4) or path.stem == "two_slips" else unexplained
        old, new = json.loads(text(path)), grade(path.with_suffix(".py").read_bytes())
        assert f"{old['score']} / 100" in render(old)
        assert f"{old['score']} / 100" in report_page(old)
        assert (new["status"], scores(new)) == (old["status"], scores(old))
        if grade is graded:
            before, now = before | keys(old), now | keys(new)
    assert now >= before


def test_a_class_folder_carries_on(stored, confined):
    names = ("grades.csv", "entries.csv", "similar.csv", "gradebook_filled.csv")
    before = [table(stored / "class" / name) for name in names]
    options = ("--due", "2026-01-05", "--gradebook", "gradebook.csv", "--zero", "ccopycat")
    assert run("class", "download", "--out", "class", *options, cwd=stored).returncode == 0
    assert table(stored / "class" / "changes.csv") == []
    for name, old in zip(names, before, strict=True):
        new = table(stored / "class" / name)
        assert list(new[0])[: len(old[0])] == list(old[0])
        if name == "entries.csv":
            assert [(it["entry"], it["fate"]) for it in new] == [
                (it["entry"], it["fate"]) for it in old
            ]
        elif name != "similar.csv":
            assert [{key: row[key] for key in old[0]} for row in new] == old


def test_an_assignment_works_unchanged(stored):
    folder = stored / "assignment"
    solution = folder / "reference" / "homework.py"
    assert scores(graded(text(solution), str(folder))) == [10, 10, 10]
    assert graded(text(folder / "student_template" / "homework.py"), str(folder))["score"] == 0
    assert "up to date" in run("freeze", solution, "-a", folder).stdout


def test_assignments_from_a_solution_score_as_they_did(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("released") / "306c864.zip", tmp_path)
    before = json.loads(text(tmp_path / "samples" / "scores.json"))
    assert len(before) > 50
    changed = {}
    for name, points in before.items():
        folder = tmp_path / "from_solution" / name.partition("/")[0]
        now = scores(unexplained(text(tmp_path / "samples" / f"{name}.py"), str(folder)))
        changed |= {name: now} if now != points else {}
    # Since 1.2, a function that always raises earns nothing for the constructs that it has.
    assert changed == {"digits/no_base_case": [0]}


@pytest.mark.parametrize("name", ["bank", "guess", "marks"])
def test_an_assignment_from_a_solution_can_be_frozen_again(tmp_path, name):
    shutil.unpack_archive(Path(__file__).with_name("released") / "306c864.zip", tmp_path)
    folder = tmp_path / "from_solution" / name
    freeze(str(folder), folder / "reference" / f"{name}.py", 0)
    before = json.loads(text(tmp_path / "samples" / "scores.json"))
    own = {it: points for it, points in before.items() if it.startswith(f"{name}/")}
    now = {
        it: unexplained(text(tmp_path / "samples" / f"{it}.py"), str(folder))["score"] for it in own
    }
    assert own and {it for it in now if now[it] == 10} == {it for it in own if own[it] == [10]}


def test_what_version_1_2_made_from_solutions_scores_as_it_did(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("released") / "b958e68.zip", tmp_path)
    before = json.loads(text(tmp_path / "samples" / "scores.json"))
    now = {}
    for name in sampled(before, 2):
        path = tmp_path / "samples" / name
        files = {it.name: it.read_bytes() for it in (path.iterdir() if path.is_dir() else [path])}
        now[name] = scores(unexplained(files, str(tmp_path / "from_solution" / path.parent.name)))
    assert len(before) > 80 and now == {name: before[name] for name in now}
    two_files = json.loads(text(tmp_path / "samples" / "two_files.json"))
    assert "line 6 of shapes.py" in render(two_files).lower() and "shapes.py" in report_page(
        two_files
    )


@pytest.mark.parametrize("release", ["b958e68", "0d8b792"])
def test_rulings_and_marks_still_count(tmp_path, release, confined):
    shutil.unpack_archive(Path(__file__).with_name("released") / f"{release}.zip", tmp_path)
    grades = tmp_path / "review" / "class" / "grades.csv"
    before = table(grades)
    ran = run("class", "download", "-a", "stats", "--out", "class", cwd=tmp_path / "review")
    assert (ran.returncode, table(grades)) == (0, before)


def test_a_bundles_assignment_and_settings_are_read(stored, confined):
    shutil.unpack_archive(stored / "bundle.zip", stored / "source")
    (stored / "results").mkdir()
    (stored / "submission").mkdir()
    for file, score in ((REFERENCE, 100), (stored / "records" / "two_slips.py", 92)):
        shutil.copy(file, stored / "submission" / "course_project.py")
        run(stored, module="grader.apps.gradescope.run")
        results = json.loads(text(stored / "results" / "results.json"))
        assert (results["score"], len(results["tests"])) == (score, 53)


@pytest.fixture(scope="module")
def version_1_3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).with_name("released") / "0d8b792.zip", folder)
    return folder


FORMATS = """
    gradescope_utils pytest subprocess doctest pairs check50 otter otter_files nbgrader
    student_tests solution modules package
"""


@pytest.mark.parametrize("name", FORMATS.split())
def test_an_assignment_of_each_format_from_version_1_3_scores_as_it_did(
    version_1_3, name, confined, monkeypatch
):
    monkeypatch.setattr(limits, "TEST_SECONDS", 1)
    course = version_1_3 / "formats" / name
    suite = load_suite(str(course / "assignment"))
    before = json.loads(text(course / "made.json"))["scores"]
    now = {
        student: scores(
            pipeline.grade(
                suite, read_submission(course / "class" / student, *suite.assignment.wanted)
            )
        )
        for student in before
    }
    assert before and now == before


@pytest.mark.parametrize("name", ["otter", "nbgrader"])
def test_a_notebooks_assignment_from_version_1_3_keeps_its_scores_through_an_update(
    version_1_3, name, confined, tmp_path
):
    course = shutil.copytree(version_1_3 / "formats" / name, tmp_path / name)
    assert run("new", "assignment", "--update", cwd=course).returncode == 0
    record = json.loads(run("class/wrong", "-a", "assignment", "--json", cwd=course).stdout)
    assert scores(record) == json.loads(text(course / "made.json"))["scores"]["wrong"]


def test_an_assignment_with_a_stand_in_stops_until_it_is_made_again(version_1_3, confined):
    course = version_1_3 / "stand_in"
    stopped = run("class/half", "-a", "assignment", cwd=course)
    assert stopped.returncode == 2 and "volume.py would stand in" in stopped.stderr
    both = ("--from", "area.py", "--from", "volume.py")
    assert run("new", "../assignment", "--update", *both, cwd=course / "course").returncode == 0
    # Its volume.py is empty, so that the tests cannot be imported.
    assert (
        json.loads(run("class/half", "-a", "assignment", "--json", cwd=course).stdout)["score"] == 0
    )
    assert not (course / "assignment/tests/volume.py").exists()


def test_an_update_of_a_package_from_version_1_3_keeps_its_checks(version_1_3, confined):
    course = version_1_3 / "formats" / "package"
    said = run("new", "assignment", "--update", cwd=course).stdout
    assert "Changed: file in assignment.toml" in said and "Gone: tests/" not in said
    assert (
        json.loads(run("class/wrong", "-a", "assignment", "--json", cwd=course).stdout)["score"]
        == 5
    )


def test_a_term_of_version_1_3_carries_on(version_1_3, confined):
    term = version_1_3 / "term"
    before = table(term / "out" / "term.csv")
    assert run("course", "course.toml", "--out", "out", cwd=term).returncode == 0
    assert table(term / "out" / "term.csv") == before
