"""A rubric, and marks by hand."""

import pytest

from grader.classroom.outputs.student_page import in_words
from grader.core.errors import InputError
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


ON_LINES = "student,item,points,comment,on_lines\n"


def test_comments_on_lines_take_points_off_and_stay_with_their_file(term):
    rows = [
        "ddummy,Style,-1,<b>Long</b>,2-3",
        "ddummy,style,-0.5,Name,Line 1 of ddummy.py",
        "ddummy,Design,-2,Twice,1",
        "ddummy,Design,1,,",
        "ddummy,,,Good\xa0name,line 2",
    ]
    term.write("marks/ann.csv", ON_LINES + "\n".join(rows))
    grade = next(own for own in term.run().results.grades if own.student.id == "ddummy")
    assert in_words(grade, 25)[-4:] == [
        "On line 1 (Design): Twice",
        "On lines 2-3 (Style -1): <b>Long</b>",
        "On line 2: Good name",
        "On line 1 of ddummy.py (Style -0.5): Name",
    ]
    assert term.column("score")["ddummy"] == "12.5" and "&lt;b&gt;Long" in term.page("ddummy")

    own = term.path / "class" / "ddummy.py"
    own.write_text("# handed in again\n" + text(own))
    assert any("Style 1.5, Design 1" in note for note in term.run().notes)
    assert term.column("status")["ddummy"] == "needs_marks" and "Long" not in term.page("ddummy")


@pytest.mark.parametrize(
    ("row", "says"),
    [
        (",,Hm,03-May", "'03-May' under on_lines is not like line 3"),
        (",,Hm,5-3", "'5-3' under on_lines"),
        (",,Hm,line 900", "this student's work has no line 900. It has lines 1-"),
        (",,Hm,line 1 of other.py", "this student's work has no line 1 of other.py"),
        (",,,line 1", "the comment on line 1 is empty"),
        (",-1,Hm,line 1", "name the rubric's item"),
        ("Style,1,Hm,line 1", "a comment on lines takes points off Style: from -3 to 0, not 1"),
        (",,Good,2", "the same comment is in row 2"),
    ],
)
def test_a_bad_comment_on_lines_names_its_row(term, row, says):
    term.write("marks/ann.csv", f"{ON_LINES}ddummy,,,Good,line 2\nddummy,{row}\n")
    with pytest.raises(InputError, match=f"ann.csv, row 3: {says}"):
        term.run()


def test_a_misspelt_column_of_lines_is_named_and_a_markers_own_is_not(term):
    term.write("marks/ann.csv", "student,item,points,lines\nddummy,Style,3,120\n")
    term.write("marks/bo.csv", "student,item,comment,On lines\nddummy,Style,Hm,3\n")
    with pytest.raises(InputError, match=r"bo\.csv, row 1: .* Did you mean on_lines"):
        term.run()
