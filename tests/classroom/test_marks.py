"""A rubric, and marks by hand."""

import pytest

from grader.errors import InputError
from tests.helpers import table, text

RUBRIC = "item,points,description\nStyle,3,Names and layout\nDesign,2,\n"
HEADER = "student,item,points,comment\n"


@pytest.fixture
def term(term):
    term.write("rubric.csv", RUBRIC)
    return term


def test_marks_add_to_the_score_and_half_marked_work_stays_out_of_the_gradebook(term):
    book = "Username,Last Name,Stats [Total Pts: 25 Score] |1\nddummy,D,\nssample,S,7\n"
    (term.path / "book.csv").write_text(book)
    term.write("marks/ann.csv", f"{HEADER}ddummy,style,2.5,<i>Tidy</i>\nssample,Style,3,\n")
    term.write("marks/bo.csv", "Student;Item;Points\nDDUMMY;Design;2\nddummy;Style;2,5\n")
    term.run(gradebook="book.csv")
    rows = {it["student"]: it for it in table(term.out / "grades.csv")}
    shown = ("status", "score", "autograded", "marked")
    assert [rows["ddummy"][it] for it in shown] == ["graded", "14.5", "10", "4.5"]
    assert [rows["ssample"][it] for it in shown[:2]] == ["needs_marks", ""]
    assert text(term.out / "gradebook_filled.csv").splitlines()[1:] == [
        "ddummy,D,14.5",
        "ssample,S,7",
    ]
    page = term.page("ddummy")
    assert "14.5 / 25" in page and "Style: 2.5 of 3" in page and "&lt;i&gt;Tidy" in page


def test_the_late_penalty_comes_after_the_marks_and_a_decision_after_that(term):
    source = text(term.path / "class" / "ddummy.py")
    for path in (term.path / "class").iterdir():
        path.unlink()
    (term.path / "class" / "Stats_ddummy_attempt_2026-01-06-09-00-00_stats.py").write_text(source)
    term.write("marks/ann.csv", f"{HEADER}ddummy,Style,3,\nddummy,Design,2,\n")
    term.write("decisions.csv", "student,points\nddummy,10\n")
    term.run(due="2026-01-05", late="20")
    assert term.column("score") == {"ddummy": "22"}


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        (
            "ssample,Style,2,",
            r"bo\.csv, row 2: it gives ssample 2 .* row 2 of marks/ann\.csv gives 3",
        ),
        ("ssample,Stlye,3,", "row 2: there is no item 'Stlye'. Did you mean Style"),
        ("nobody,Style,3,", "row 2: there is no student 'nobody'"),
        ("ddummy,Design,2.5,", r"row 2: Design has 0 to 2 points, not 2\.5"),
        ("ddummy,Design,-1,", "row 2: Design has 0 to 2 points, not -1"),
    ],
)
def test_a_bad_mark_stops_the_run_and_names_its_row(term, rows, says):
    term.write("marks/ann.csv", f"{HEADER}ssample,Style,3,\n")
    term.write("marks/bo.csv", HEADER + rows)
    before = text(term.out / "grades.csv")
    with pytest.raises(InputError, match=says):
        term.run()
    assert text(term.out / "grades.csv") == before


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("Tests,,", "row 4: Tests needs its most"),
        ("style,1,", "also in row 2"),
        ("Total,7,", "one more item"),
    ],
)
def test_a_bad_item_names_its_row(term, rows, says):
    term.write("rubric.csv", RUBRIC + rows)
    with pytest.raises(InputError, match=says):
        term.run()


def test_marks_that_are_gone_or_not_csv_are_never_passed_over(term):
    term.write("marks/ann.csv", f"{HEADER}ssample,Style,3,\n")
    term.write("marks/bo.xlsx", "PK")
    assert "Note: marks/bo.xlsx is not read. Save marks as CSV." in term.run().notes
    term.write("marks/ann.csv", "")
    with pytest.raises(InputError, match=r"ann\.csv is empty.*decisions_read/marks/ann\.csv"):
        term.run()
