"""Excused work, extensions, drops and renamed assignments. The values were worked out by hand."""

from datetime import datetime, timedelta

import pytest

from grader.core.errors import InputError
from tests.helpers import ROOT, run, table, text
from tests.term.helpers import FULL, HALF, Blackboard, Moodle

pytestmark = pytest.mark.slow
AGAIN = "must be run again"


def decide(course, name, *rows):
    course.write(f"out/{name}/decisions.csv", "\n".join(["student,due,score", *rows, ""]))


def edit(path, old, new):
    assert old in text(path)
    path.write_text(text(path).replace(old, new))


def behind(course):
    return {row.person.key: row.behind for row in course.run().term.rows if row.behind}


@pytest.fixture
def course(tmp_path, assignment):
    return Blackboard(tmp_path, assignment)


def test_the_later_of_an_extension_and_the_deadline_counts(course):
    course.hand_in("hw2", "sam", FULL)
    decide(course, "hw2", "sam,2026-01-10,")
    course.run()
    assert course.rows()["sam"] == ["", "20", "", "", "0", "100"]
    assert "your own" not in text(course.out / "hw2/students/sam.html")


@pytest.mark.parametrize(
    ("lms", "old", "new"),
    [(Blackboard, ",,,,", ",Exempt,,,"), (Moodle, ",-,-,-,-", ",excused,-,-,-")],
)
def test_the_gradebooks_mark_excuses_and_spends_no_day(tmp_path, assignment, lms, old, new):
    course = lms(tmp_path, assignment)
    edit(course.file, "drop_lowest = 1", "")
    edit(tmp_path / "book.csv", old, new)
    course.hand_in("hw1", "sam", HALF, 30)
    for login in ("sam", "pat"):
        course.hand_in("hw2", login, FULL, 30)
    assert list(behind(course)) == [course.run().term.rows[0].person.key]
    assert course.rows()["sam"] == course.rows()["pat"] == ["", "20", "", "", "2", "100"]
    assert {row["status"] for row in table(course.out / "hw1/grades.csv")} == {"excused"}
    assert [row[0] for row in course.filled()] == [new.split(",")[1]] * 3


def test_ex_excuses_and_is_not_the_score_that_is_dropped(course):
    course.hand_in("hw1", "pat", FULL)
    course.hand_in("hw2", "sam", HALF)
    course.hand_in("hw3", "sam", FULL)
    course.run()
    assert course.rows()["sam"][-1] == "75"
    decide(course, "hw1", "sam,,ex")
    report = course.run()
    assert course.rows()["sam"][-1] == "100" and "a decision: score EX" in report.changes[0].why
    assert "hw1: sam: excuse them in the LMS; no upload can." in report.notes
    decide(course, "hw1", "sam,,EX", "sam,,5")
    assert "disagrees with row 2" in course.run().term.classes[0].failure


def test_a_running_extension_is_not_in_the_total_and_one_that_has_ended_is(course):
    edit(course.file, "drop_lowest = 1", "")
    course.hand_in("hw1", "sam", FULL)
    course.hand_in("hw2", "pat", FULL)
    day = (datetime.now() + timedelta(days=400)).date()
    decide(course, "hw2", f"sam,{day},")
    assert "sam" not in behind(course) and course.rows()["sam"][-1] == "100"
    assert f"Extended to {day} 23:59" in text(course.out / "students/sam.html")
    decide(course, "hw2", "sam,2026-01-13,")
    assert "sam" in behind(course) and course.rows()["sam"][-1] == "50"


def test_the_term_is_said_to_be_old_exactly_while_it_is(course):
    course.hand_in("hw1", "sam", FULL, 30)
    course.run()

    def notices(*rows):
        decide(course, "hw1", *rows)
        said = run("class", "--out", course.out / "hw1").stdout
        return AGAIN in said, AGAIN in text(course.out / "index.html")

    assert notices("sam,2026-01-05 13:00,") == (False, False)
    assert notices("sam,2026-01-06,") == (True, True)  # the score stays, and the days come back
    assert notices() == (False, False)
    assert "Withdrawn" in text(course.out / "hw1/index.html")
    notices("sam,2026-01-05 14:00,")
    assert "Withdrawn" not in text(course.out / "hw1/index.html")


def test_an_extension_does_not_draw_free_days_from_where_they_are_worth_more(course):
    edit(course.file, "late = [10, 50]", "")
    course.hand_in("hw1", "sam", HALF, 60)
    course.hand_in("exam", "sam", FULL, 30)
    course.run()
    assert course.rows()["sam"] == ["", "", "", "20", "2", "40"]
    decide(course, "hw1", "sam,2026-01-06 12:00,")
    course.run()
    assert course.rows()["sam"] == ["", "", "", "20", "2", "40"]  # and not 60 * 10/20
    assert not (course.run().changes or course.said)
    course.hand_in("hw1", "sam", FULL, 61)
    course.run()
    assert course.rows()["sam"] == ["20", "", "", "", "2", "60"]


def test_a_renamed_assignment_stops_the_run_until_its_folder_follows(course):
    course.hand_in("hw1", "sam", HALF)
    decide(course, "hw1", "sam,,20")
    course.run()
    edit(course.file, 'name = "hw1"', 'name = "first"')
    with pytest.raises(InputError, match=r"rename that folder to .*first\."):
        course.run()
    (course.out / "hw1").rename(course.out / "first")
    assert course.run().term.rows[-1].total == 100


def test_no_points_are_behind_and_work_that_awaits_marks_is_not(course):
    course.hand_in("hw1", "dee", FULL)
    course.hand_in("hw2", "pat", "def double(n):\n    return None\n")
    course.hand_in("hw2", "sam", FULL)
    course.write("out/hw2/rubric.csv", "item,points\nStyle,5\n")
    course.write("out/hw2/marks/ann.csv", "student,item,points\npat,Style,0\n")
    assert behind(course) == {"dee": "No points for hw2.", "pat": "No points for hw1, hw2."}


def test_the_example_hands_out_pages_without_links_and_names_only_real_trouble(tmp_path, confined):
    assert run("course", ROOT / "examples/term/course.toml", "--out", tmp_path).returncode == 0
    pages = list(tmp_path.glob("students/*.html"))
    assert len(pages) == 9 and not any("<a " in text(page) for page in pages)
    attention = text(tmp_path / "hw1/index.html").split('id="attention"')[1].split("<h2")[0]
    assert "ssample" not in attention and "nnobody" in attention
