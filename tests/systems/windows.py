"""Windows' own Python gives the scores that Linux gives. `.ci/wine` sets it up, and runs this.

The author's files lie on another drive than the temporary ones, in a folder with a space and an
accent. GRADE_EVERY_SAMPLE=1 adds the other formats of tests, the other commands and the example
course.
"""

import json
import os
import shutil
import subprocess

import pytest

from tests.helpers import ROOT, TWO_SLIPS, failures, run, scores, table, text

EVERYTHING = bool(os.environ.get("GRADE_EVERY_SAMPLE"))
MORE_FORMATS = """
    gradescope_utils doctest pairs student_tests solution modules package
"""
FORMATS = ["subprocess", *(MORE_FORMATS.split() if EVERYTHING else ())]
# Wine does not tell another process's CPU time, so only the clock ends a loop. This shortens it.
IMPATIENT = (
    "-c",
    "from grader.apps import cli; from grader.sandbox.runner import limits;"
    " limits.TEST_WALL = 2; cli.main()",
)


@pytest.fixture
def folder(tmp_path):
    """What the last release stored, with the files that it was made from."""
    shutil.unpack_archive(ROOT / "tests/released/0d8b792.zip", tmp_path / "Zoë's course")
    return tmp_path / "Zoë's course"


def on_windows(*arguments, cwd, status=0, start=("-m", "grader")):
    ran = subprocess.run(
        ["wine", os.environ["WINDOWS_PYTHON"], "-P", *start, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "", "LC_ALL": "C.UTF-8"},
        input="",
        capture_output=True,
        encoding="cp1252",
        timeout=600,
    )
    assert ran.returncode == status, ran.stdout + ran.stderr
    return ran.stdout + ran.stderr


def record_on_windows(*arguments, **options):
    record = json.loads(on_windows(*arguments, "--json", **options))
    assert record["faults"] == []
    return record


def class_scores(out):
    records = {path.stem: json.loads(text(path)) for path in out.glob("students/*.json")}
    assert [record["faults"] for record in records.values() if record["faults"]] == []
    return {student: scores(record) for student, record in records.items()}


def test_battleship_gets_the_report_that_it_gets_on_linux(folder):
    record = record_on_windows("records\\two_slips.py", cwd=folder)
    on_linux = json.loads(run(TWO_SLIPS, "--json").stdout)
    assert (record["score"], failures(record)) == (92, failures(on_linux))


def test_a_loop_and_a_crash_cost_only_their_own_test_in_an_assignment_from_linux(folder):
    course = folder / "formats" / "pytest"
    on_linux = json.loads(text(course / "made.json"))["scores"]
    looping, exiting = (
        record_on_windows(f"class\\{student}", "-a", "assignment", cwd=course, start=IMPATIENT)
        for student in ("loops", "exits")
    )
    assert (scores(looping), scores(exiting)) == (on_linux["loops"], on_linux["exits"])
    assert failures(looping)[0]["traceback"][-1]["line"] in (6, 7)


def test_a_class_is_graded_once_that_is_allowed(folder):
    course = folder / "formats" / "gradescope_utils"
    arguments = ("class", "class", "-a", "assignment", "--out", "out")
    assert "WSL" in on_windows(*arguments, cwd=course, status=2)
    on_windows(*arguments, "--allow-unconfined", cwd=course)
    assert class_scores(course / "out") == json.loads(text(course / "made.json"))["scores"]


@pytest.mark.parametrize("name", FORMATS)
def test_an_assignment_that_is_made_on_windows_scores_alike_on_both(folder, name):
    course = folder / "formats" / name
    made = json.loads(text(course / "made.json"))
    on_windows("new", "..\\again", *made["new"], cwd=course / "course")
    arguments = ("class", "class", "-a", "again", "--allow-unconfined", "--out")
    assert run(*arguments, "linux", cwd=course).returncode == 0
    assert class_scores(course / "linux") == made["scores"]
    if EVERYTHING:
        on_windows(*arguments, "windows", cwd=course)
        assert class_scores(course / "windows") == made["scores"]
        assert "up to date" in on_windows("new", "again", "--update", cwd=course)


def test_check50_is_named_as_the_cause(folder):
    course = folder / "formats" / "check50"
    said = on_windows("class\\right", "-a", "assignment", cwd=course, status=2)
    assert "check50, which does not run on Windows" in said


if EVERYTHING:

    def test_a_term_has_the_totals_of_linux(folder):
        term = folder / "term"
        before = table(term / "out" / "term.csv")
        on_windows("course", "course.toml", "--out", "out", "--allow-unconfined", cwd=term)
        assert table(term / "out" / "term.csv") == before

    def test_the_commands_of_a_student_and_of_an_author_by_hand(folder):
        on_windows("start", "mine", cwd=folder)
        on_windows("diff", "mine\\course_project.py", cwd=folder, status=1)
        on_windows("diff", "records\\reference.py", cwd=folder)
        assert record_on_windows("records\\syntax_error.py", cwd=folder)["problem"]["line"]
        assert "Part VI" in on_windows("rules", cwd=folder)
        assert "ccopycat" in on_windows("similar", "download", cwd=folder)
        on_windows("new", "homework", cwd=folder)
        on_windows("audit", "homework\\reference\\homework.py", "-a", "homework", cwd=folder)
        on_windows("gradescope", "autograder.zip", "-a", "homework", cwd=folder)

    @pytest.mark.parametrize("name", ["scores", "triangle", "birthday", "dice", "degrees"])
    def test_files_printing_the_clock_chance_and_notebooks_score_alike(tmp_path, name):
        exercise = shutil.copytree(ROOT / "examples/course" / name, tmp_path / name)
        on_windows("new", "made", "--from", next(exercise.glob(f"{name}.*py*")).name, cwd=exercise)
        for kind in ("right", "wrong"):
            arguments = ("class", kind, "-a", "made", "--allow-unconfined", "--out")
            on_windows(*arguments, f"windows-{kind}", cwd=exercise)
            assert run(*arguments, f"linux-{kind}", cwd=exercise).returncode == 0
            on_linux = class_scores(exercise / f"linux-{kind}")
            assert on_linux and class_scores(exercise / f"windows-{kind}") == on_linux
