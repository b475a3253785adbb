"""`grade course`. The right values were worked out from docs/scoring.md, and not by a run."""

import contextlib
import csv
import os
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.core.errors import InputError
from tests.helpers import run, text
from tests.term.helpers import FULL, HALF, Blackboard, Moodle

pytestmark = pytest.mark.slow


def extend(course, name, login, day):
    row = f"{course.id_of(name, login)},2026-01-{day:02}"
    course.write(f"out/{name}/decisions.csv", f"student,due\n{row}\n")


@pytest.fixture
def course(tmp_path, assignment):
    course = Blackboard(tmp_path, assignment)
    course.hand_in("hw1", "sam", FULL, 30)
    course.hand_in("hw2", "sam", FULL, 5)
    return course


@pytest.mark.parametrize("lms", [Blackboard, Moodle])
def test_a_term_comes_out_the_same_in_the_table_the_pages_and_the_gradebook(
    lms, tmp_path, assignment
):
    course = lms(tmp_path, assignment)
    for work in (
        ("hw1", "sam", FULL, 30),
        ("hw2", "sam", FULL, 5),
        ("hw3", "sam", HALF),
        ("exam", "sam", FULL, 10 / 60),
        ("hw1", "pat", FULL),
        ("hw3", "pat", HALF, 60),
        ("exam", "pat", HALF),
    ):
        course.hand_in(*work)
    course.write("out/exam/rubric.csv", "item,points\nStyle,5\n")
    course.run()
    assert course.rows()["sam"] == ["20", "18", "10", "", "2", ""]

    marks = (f"{course.id_of('exam', it)},Style,{n}\n" for it, n in (("sam", 4), ("pat", 5)))
    course.write("out/exam/marks/ann.csv", f"student,item,points\n{''.join(marks)}")
    course.run()
    assert course.said == ["Running exam."]
    assert course.rows() == {
        "dee": ["", "", "", "", "0", "0"],
        "pat": ["20", "", "9", "15", "2", "67.5"],  # 60 * 29/40 + 40 * 15/25
        "sam": ["20", "18", "10", "24", "2", "95.4"],  # 60 * 38/40 + 40 * 24/25
    }

    extend(course, "hw1", "sam", 6)
    course.hand_in("hw3", "pat", FULL, 60)
    pat, sam = course.run().changes
    assert (pat[1:3], sam[1:3]) == (("67.5", "81"), ("95.4", "98.4"))
    assert (
        "a new file" in pat.why and "hw2 went from 18 of 20 to 20 of 20, by 1 free late" in sam.why
    )
    assert course.rows()["sam"] == ["20", "20", "10", "24", "1", "98.4"]
    (page,) = map(text, course.out.glob("students/sam*"))
    assert "98.4%" in page and "Pat" not in page and ">98.4<" in text(course.out / "index.html")
    if lms is Blackboard:
        assert course.filled() == [[""] * 4, ["10", "", "9", "15"], ["10", "10", "5", "24"]]
        assert "In the gradebook: 5 / 10." in page
        assert "your score is 5 / 10" in text(course.out / "hw3" / "students" / "sam.html")
    else:
        assert course.filled() == [["-"] * 4, ["20", "-", "18", "15"], ["20", "20", "10", "24"]]
    assert not (course.run().changes or course.said)


def test_free_days_are_spent_only_where_they_raise_a_score(course):
    course.hand_in("hw1", "sam", FULL)
    course.hand_in("hw1", "pat", "x = 1", 5)
    course.hand_in("hw2", "pat", FULL, 24 * 5)
    course.run()
    assert course.rows()["sam"] == ["20", "20", "", "", "1", "100"]
    assert course.rows()["pat"] == ["0", "", "", "", "0", "0"]


STEPS = [
    lambda it: it.hand_in("hw1", "sam", FULL, 30),
    lambda it: it.hand_in("hw1", "sam", HALF),
    lambda it: it.hand_in("hw2", "sam", FULL, 30),
    lambda it: it.hand_in("hw3", "sam", FULL, 5),
    lambda it: extend(it, "hw2", "sam", 13),
]


@pytest.fixture(scope="module")
def all_at_once(tmp_path_factory, assignment):
    course = Blackboard(tmp_path_factory.mktemp("once"), assignment)
    for step in STEPS:
        step(course)
    course.run()
    return course.rows(), course.filled()


@settings(max_examples=4, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.permutations(range(len(STEPS))), st.sets(st.integers(0, len(STEPS) - 1), min_size=2))
def test_the_order_of_the_runs_does_not_matter(
    all_at_once, tmp_path_factory, assignment, order, runs
):
    course = Blackboard(tmp_path_factory.mktemp("order"), assignment)
    for at in order:
        STEPS[at](course)
        if at in runs:
            course.run()
    course.run()
    assert (course.rows(), course.filled()) == all_at_once


def test_a_class_keeps_working_by_itself_and_the_term_says_so(course):
    course.run()
    grades = text(course.out / "hw2" / "grades.csv")
    assert "must be run again" not in run("class", "--out", course.out / "hw2").stdout
    assert text(course.out / "hw2" / "grades.csv") == grades
    assert "must be run again" not in text(course.out / "index.html")
    assert "must be run again" in run("class", "--out", course.out / "hw2", "--zero", "sam").stdout
    assert "must be run again" in text(course.out / "index.html")
    assert "option added: --zero sam" in course.run().changes[0].why
    assert "must be run again" not in text(course.out / "index.html")


def test_an_assignment_that_cannot_be_graded_leaves_the_others_current(course):
    course.write("in/hw3", "not a download")
    ran = run("course", course.file, "--out", course.out)
    assert ran.returncode == 2 and "hw3: " in ran.stderr
    assert course.rows()["sam"] == ["20", "18", "", "", "2", ""]


def test_whoever_cannot_be_matched_is_named_and_never_merged(tmp_path, assignment):
    course = Moodle(tmp_path, assignment)
    course.file.write_text(text(course.file).replace("worksheet =", "# "))
    course.write("book.csv", f"{course.gradebook()}Pat,Test,pat2@example.edu,-,-,-,-\n")
    for login in ("pat", "sam"):
        course.hand_in("hw1", login, FULL, 30)
    notes = " ".join(course.run().notes)
    assert "rows of their own: Pat Test (12)" in notes and "has no times" in notes
    scores = {name: (row[0], row[-1]) for name, row in course.rows().items() if row[0]}
    assert scores == {"sam": ("20", "100"), "Pat Test (12)": ("20", "")}


def test_a_kill_at_any_moment_loses_nothing(course, monkeypatch):
    course.run()
    extend(course, "hw1", "sam", 6)
    saved, replace = shutil.copytree(course.out, course.path / "saved"), os.replace
    moves = []
    monkeypatch.setattr(os, "replace", lambda *paths: (moves.append(paths), replace(*paths)))
    changes, rows = course.run().changes, course.rows()
    for count in range(0, len(moves), 5):
        shutil.rmtree(course.out)
        shutil.copytree(saved, course.out)
        allowed = iter(range(count))

        def dying(*paths, allowed=allowed):
            if next(allowed, None) is None:
                raise KeyboardInterrupt
            replace(*paths)

        monkeypatch.setattr(os, "replace", dying)
        with contextlib.suppress(KeyboardInterrupt):
            course.run()
        monkeypatch.setattr(os, "replace", replace)
        assert (course.run().changes, course.rows()) == (changes, rows)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("late_days", "latedays", "the key 'latedays' is unknown. Did you mean late_days?"),
        ('group = "exams"', 'group = "exam"', r"assignment exam: there is no \[groups.exam\]"),
        ('name = "hw2"', 'name = "HW3"', "another has the name HW3"),
        ('column = "HW2"', 'column = "3"', "assignment hw2: hw3 has the column HW3"),
        ('column = "HW2"', 'column = "HW9"', "assignment hw2: No grade column is called 'HW9'"),
        ('assignment = "task"', 'assignment = "tusk"', "assignment exam: .*tusk does not exist"),
        ("12:00:00", "12:00:00Z", "assignment exam: due names a time zone"),
        ("drop_lowest = 1", "drop_lowest = 3", "would drop every score"),
        ('name = "hw2"', 'name = "../up"', "a name has up to 60 letters"),
        ("weight = 40", "weight = 40\nlate = [5]", "late belongs at the top"),
        ("late_days = 2", "late_days = two", "line 4"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_anything_is_written(course, old, new, says):
    course.file.write_text(text(course.file).replace(old, new))
    with pytest.raises(InputError, match=says):
        course.run()
    assert not course.out.exists()


def test_a_class_has_one_assignment(tmp_path):
    ran = run("class", tmp_path, "--out", tmp_path / "out", "-a", "classic", "-a", "battleship")
    assert ran.returncode == 2 and "grade course" in ran.stderr


def test_moodles_files_may_be_reordered_but_a_worksheet_needs_its_times(tmp_path, assignment):
    course = Moodle(tmp_path, assignment)
    course.hand_in("hw1", "sam", FULL, 30)
    top, rest = course.gradebook().split("\n", 1)
    course.write("book.csv", f"{top.upper()}\n{rest}")
    rows = list(csv.reader(text(tmp_path / "in" / "hw1.csv").splitlines()))
    course.write("in/hw1.csv", "".join(";".join(row[::-1]) + "\n" for row in rows))
    course.run()
    assert course.rows()["sam"] == ["20", "", "", "", "2", "100"]
    course.write("in/hw1.csv", "".join(";".join(row[:-1]) + "\n" for row in rows))
    ran = run("course", course.file, "--out", course.out)
    assert ran.returncode == 2 and "nothing tells who is late" in ran.stderr
